#!/usr/bin/env python3
"""Rewrites crates/skillwire/startup-code.txt: the functions that a server runs until it is idle.

Run it before a release, on Linux on x86-64 with valgrind installed. It makes one release build.
"""

import bisect
import json
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from scripted_server import Server, environment

ROOT = Path(__file__).resolve().parent.parent
LIST = ROOT / "crates/skillwire/startup-code.txt"
# A new home, the same again, and one that is configured.
CONFIGS = [None, None, "offline: true\nmodel: a:b\nproviders:\n  a: { base_url: 'http://127.0.0.1:9/v1' }\n"]


def build(link_map: Path) -> str:
    """valgrind knows only the usual place for code, so nothing may be moved out of it."""
    LIST.write_text("")
    command = "cargo rustc --release --locked -p skillwire --bin skillwire --message-format json-render-diagnostics"
    flags = ["--", f"-Clink-arg=-Wl,-Map={link_map}"]
    printed = subprocess.run(command.split() + flags, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    return next(path for line in printed.splitlines() if (path := json.loads(line).get("executable")))


def executed(binary: str, home: Path) -> set[int]:
    """The addresses in the binary that one start runs."""
    trace = home.parent / "trace"
    options = "-q --tool=callgrind --dump-instr=yes --dump-line=no --compress-pos=no --compress-strings=no"
    valgrind = [shutil.which("valgrind") or "valgrind", *options.split(), f"--callgrind-out-file={trace}"]
    command = [*valgrind, binary, "serve", "--no-open", "--port", "0"]
    with subprocess.Popen(command, env=environment(home), cwd=home.parent, stdout=subprocess.PIPE, text=True) as process:
        link = next(line.strip() for line in process.stdout or [] if "/login?" in line)
        server = Server(link.split("/login")[0], (home / "token").read_text().strip())
        for path in ["/api/health", "/api/skills"]:
            server.send("GET", path)
        time.sleep(3)
        # It has no handler for this, so the code for shutting down stays out.
        process.send_signal(signal.SIGUSR1)
    addresses, is_ours = set(), False
    for line in trace.read_text().splitlines():
        if line.startswith("ob="):
            is_ours = Path(line[3:]) == Path(binary).resolve()
        elif is_ours and line.startswith("0x"):
            addresses.add(int(line.split()[0], 16))
    return addresses


def functions(link_map: Path, addresses: set[int]) -> set[str]:
    """Their names, with a `*` for the number that the optimiser may add to one."""
    rows = re.findall(r"^ *([0-9a-f]+) .*:\(\.text\.?(.*)\)$", link_map.read_text(), re.MULTILINE)
    starts = [int(start, 16) for start, _ in rows]
    names = {rows[bisect.bisect(starts, address) - 1][1] for address in addresses}
    return {re.sub(r"(17h[0-9a-f]{16}E).*|(\.llvm)?\.\d+$", r"\1*", name) for name in names if name}


def write_list(binary: str, link_map: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home, addresses = Path(folder, "home"), set()
        for config in CONFIGS:
            if config:
                (home / "config.yaml").write_text(config)
            addresses |= executed(binary, home)
    LIST.write_text("".join(f"{name}\n" for name in sorted(functions(link_map, addresses))))


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile() as link_map:
        write_list(build(Path(link_map.name)), Path(link_map.name))
