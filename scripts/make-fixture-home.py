#!/usr/bin/env python3
"""Makes the home and the backup that every later version must open. Run it once for each released format.

    scripts/make-fixture-home.py BINARY NAME

A database holds the path of its home, so the home is made at /srv/skillwire, in a mount namespace of its own.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from scripted_server import Server, environment, serving

HOME = Path("/srv/skillwire")
FIXTURES = Path(__file__).resolve().parent.parent / "crates/skillwire/tests/homes"
FILES = {
    "pipelines/two-stages.yaml": """stages:
  - { id: first, skill: parrot }
  - { id: second, skill: parrot, after: [first], input: fail }
""",
    "pipelines/reviewed.yaml": """# A person reads the list before it is saved.
stages:
  - { id: each, skill: parrot, for_each: {} } # One line at a time
  - { id: review, approval: Keep it?, after: [each] }
  - { id: keep, tool: write_file, after: [review], args: { path: kept.json, content: "{{review}}" } }
""",
    "pipelines/lists.yaml": "stages: [{ id: each, skill: parrot, for_each: { field: a, concurrency: 1 } }]\n",
    "../source/tides/SKILL.md": "---\nname: tides\ndescription: Tells the tides\n---\nRun scripts/tide.py.\n",
    "../source/tides/scripts/tide.py": "print('high')\n",
}


def fill(server: Server) -> str:
    """Gives a named token."""
    for manner in ["Repeat.", "Repeat, kindly."]:
        content = f"name: parrot\ndescription: Repeats a message\ntrigger: /parrot\npersonality: {manner}\n"
        server.send("PUT", "/api/skills/parrot", {"content": content})
    runs = [
        server.run("/parrot one", conversation="first"),
        server.run("/parrot två 語", conversation="first"),
        server.run("/code write", conversation="second"),
        server.run("start", pipeline="two-stages"),
        server.run("red\ngreen", pipeline="reviewed"),
        server.run('{"a": ["a1", "fail"], "b": ["b1", "b2"]}', pipeline="lists"),
        server.run("/skill parrot", conversation="pinned"),
    ]
    assert [run["status"] for run in runs] == ["done", "done", "waiting", "failed", "waiting", "failed", "done"], runs
    server.send("PUT", "/api/skills/gone", {"content": "name: gone\ndescription: Was deleted\npersonality: Wave.\n"})
    server.send("DELETE", "/api/skills/gone")
    server.send("POST", "/api/skills/brainstorm/disable")
    return json.loads(server.send("POST", "/api/tokens", {"name": "reader", "scopes": ["read"]}))["token"]


def main(binary: Path, name: str) -> None:
    subprocess.run(["mount", "-t", "tmpfs", "fixture", HOME.parent], check=True)
    for path, text in FILES.items():
        (HOME / path).parent.mkdir(parents=True, exist_ok=True)
        (HOME / path).write_text(text)
    with serving(binary, HOME) as server:
        token = fill(server)
    subprocess.run([binary, "skills", "add", "--yes", HOME.parent / "source"], env=environment(HOME), check=True)
    # The home's own token stays out of the repository, and the first start makes a new one.
    for file in ["token", "db/lock", "db/server.json", "db/server.lock"]:
        (HOME / file).unlink(missing_ok=True)
    fixture = FIXTURES / name
    shutil.rmtree(fixture, ignore_errors=True)
    shutil.copytree(HOME, fixture / "home", ignore=shutil.ignore_patterns("logs", "cache", "*-shm", ".*.lock"))
    subprocess.run([binary, "backup", fixture / "backup.tar.gz"], env=environment(HOME), check=True)
    (fixture / "reader-token").write_text(token)


if __name__ == "__main__":
    if sys.argv[-1] != "--inside":
        os.execvp("unshare", ["unshare", "--map-root-user", "--mount", sys.executable, *sys.argv, "--inside"])
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
