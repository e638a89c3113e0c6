"""Makes a skill's venv. It runs inside the sandbox, on the machine's Python, perhaps twice at once."""

import os
import site
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path
from typing import List

# Unlike `python -m pip`, this does not import from the working directory.
PIP = "import runpy\nrunpy.run_module('pip', run_name='__main__')\n"
# A line of a .pth file runs at each start. This one lets `-m scripts.x` and `from scripts import x` find the skill.
SKILL_MODULES = "import os, sys; 'SKILL_DIR' in os.environ and sys.path.append(os.environ['SKILL_DIR'])"


def inherited(user_base: str) -> List[str]:
    """The folders that this Python has outside the sandbox, apart from the system's."""
    folders = site.getsitepackages([sys.prefix]) if sys.prefix != sys.base_prefix else []
    if user_base:
        folders.append(sysconfig.get_path("purelib", "posix_user", {"userbase": user_base}))
    return folders


def build(draft: Path, target: Path, user_base: str) -> None:
    venv.EnvBuilder(system_site_packages=True, symlinks=True, prompt="skill").create(str(draft))
    for script in (draft / "bin").glob("activate*"):
        script.write_bytes(script.read_bytes().replace(bytes(draft), bytes(target)))
    (draft / "bin/pip").write_text(f"#!/usr/bin/env python3\n{PIP}", encoding="utf-8")
    (draft / "bin/pip").chmod(0o755)
    lines = [f"import site; site.addsitedir({folder!a})" for folder in inherited(user_base)]
    packages = next(draft.glob("lib/*/site-packages"))
    (packages / "skillwire.pth").write_text("\n".join([*lines, SKILL_MODULES, ""]), encoding="ascii")


def move(source: Path, target: Path) -> None:
    """File by file, since the folder may hold packages already. No reader sees half a file."""
    if source.is_dir() and not source.is_symlink():
        target.mkdir(exist_ok=True)
        for entry in source.iterdir():
            move(entry, target / entry.name)
    else:
        os.replace(source, target)


def main() -> None:
    target = Path(sys.argv[1])
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=target.parent) as draft:
        build(Path(draft), target, sys.argv[2])
        move(Path(draft), target)
    (target / ".ready").touch()


main()
