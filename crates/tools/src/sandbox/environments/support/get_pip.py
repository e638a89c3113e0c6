"""Gives a skill's venv a pip, if the machine's Python has none. It runs inside the sandbox, on that venv."""

import configparser
import glob
import hashlib
import importlib.util
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Optional

# The last release for Python 3.8.
WHEEL = "pip-25.0.1-py3-none-any.whl"
SHA256 = "c46efd13b6aa8279f33f2864459c8ce587ea6a1a59ee20de055868d8f7688f7f"


def on_disk() -> Optional[str]:
    folders = [f"{sysconfig.get_path('stdlib')}/ensurepip/_bundled", "/usr/share/python-wheels"]
    return next((wheel for folder in folders for wheel in glob.glob(f"{folder}/pip-*.whl")), None)


def setting(name: str) -> Optional[str]:
    file = configparser.RawConfigParser()
    file.read(Path(__file__).with_name("pip") / "pip.conf")
    from_file = file.get("install", name, fallback=file.get("global", name, fallback=None))
    return os.environ.get(f"PIP_{name.upper().replace('-', '_')}", from_file)


def download(folder: str) -> str:
    import ssl
    from urllib.parse import urljoin
    from urllib.request import urlopen

    context = ssl.create_default_context(cafile=setting("cert"))
    index = setting("index-url") or "https://pypi.org/simple"
    with urlopen(f"{index.rstrip('/')}/pip/", context=context) as page:
        link = re.search(f"href=[\"']([^\"'#]*{re.escape(WHEEL)})[\"'#]", page.read().decode())
        if link is None:
            raise OSError(f"the package index does not have {WHEEL}")
        with urlopen(urljoin(page.url, link[1]), context=context) as response:
            wheel = response.read()
    if hashlib.sha256(wheel).hexdigest() != SHA256:
        raise OSError(f"the package index gave another file for {WHEEL}")
    Path(folder, WHEEL).write_bytes(wheel)
    return os.path.join(folder, WHEEL)


def main() -> None:
    if importlib.util.find_spec("pip") is None:
        with tempfile.TemporaryDirectory() as folder:
            wheel = on_disk() or download(folder)
            subprocess.run([sys.executable, f"{wheel}/pip", "install", "--quiet", "--no-index", wheel], check=True)
    Path(sys.prefix, ".has-pip").touch()


try:
    main()
except (OSError, subprocess.CalledProcessError) as error:
    sys.exit(f"This Python has no pip, and it could not be added: {error}. Install pip on the machine, or use uv.")
