#!/usr/bin/env python3
"""Has an installed binary do the main job, in a new folder and with nothing on its PATH.

    scripts/try-binary.py BINARY
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from scripted_server import environment, serving


def main(binary: Path, home: Path) -> None:
    with serving(binary, home) as server:
        script = re.search(r'<script[^>]* src="([^"]+)"', server.send("GET", "/").decode())
        assert script and server.send("GET", script[1]), "the page is not in the binary"
        server.send("PUT", "/api/skills/parrot", {"content": "name: parrot\ntrigger: /parrot\npersonality: Repeat."})
        assert server.run("/parrot hello")["output"] == "echo: hello"
        printed = subprocess.check_output([binary, "run", "/parrot again"], env=environment(home), cwd=home.parent)
        assert printed.strip() == b"echo: again", printed
    print(f"{binary} works")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder, "home"))
