#!/usr/bin/env python3
"""Runs schemathesis against the OpenAPI document, and fails on any answer of 500 or above.

    .ci/fuzz-api.py BINARY SCHEMATHESIS [ITS OPTIONS]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "scripts"))
from scripted_server import serving

# These can make the server contact another address.
LEFT_OUT = r"^/api/(setup|config|install)"
# No generated run gets a tool that reaches past the home.
CONFIG = "disabled_tools: [web, code_execution]\n"


def main(binary: Path, schemathesis: list[str], folder: Path) -> int:
    with serving(binary, folder / "home", CONFIG) as server:
        options = f"--checks not_a_server_error --max-examples 25 --seed 1 --exclude-path-regex {LEFT_OUT}".split()
        command = [schemathesis[0], "run", f"{server.url}/api/openapi.json", *options, *schemathesis[1:]]
        command += ["--header", f"Authorization: Bearer {server.token}"]
        return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, check=False).returncode


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:], Path(temporary)))
