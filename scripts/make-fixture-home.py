#!/usr/bin/env python3
"""Makes the home and the backup that every later version must open. Run it once for each release.

    scripts/make-fixture-home.py BINARY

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
PIPELINE = """stages:
  - { id: first, skill: parrot }
  - { id: second, skill: parrot, after: [first], input: fail }
"""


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
    ]
    assert [run["status"] for run in runs] == ["done", "done", "waiting", "failed"], runs
    return json.loads(server.send("POST", "/api/tokens", {"name": "reader", "scopes": ["read"]}))["token"]


def main(binary: Path) -> None:
    subprocess.run(["mount", "-t", "tmpfs", "fixture", HOME.parent], check=True)
    (HOME / "pipelines").mkdir(parents=True)
    (HOME / "pipelines/two-stages.yaml").write_text(PIPELINE)
    with serving(binary, HOME) as server:
        token = fill(server)
    # The home's own token stays out of the repository, and the first start makes a new one.
    for name in ["token", "db/lock", "db/server.json", "db/server.lock"]:
        (HOME / name).unlink()
    fixture = FIXTURES / subprocess.check_output([binary, "--version"], text=True).split()[1]
    shutil.rmtree(fixture, ignore_errors=True)
    shutil.copytree(HOME, fixture / "home", ignore=shutil.ignore_patterns("logs", "cache", "*-shm", ".*.lock"))
    subprocess.run([binary, "backup", fixture / "backup.tar.gz"], env=environment(HOME), check=True)
    (fixture / "reader-token").write_text(token)


if __name__ == "__main__":
    if sys.argv[-1] != "--inside":
        os.execvp("unshare", ["unshare", "--map-root-user", "--mount", sys.executable, *sys.argv, "--inside"])
    main(Path(sys.argv[1]).resolve())
