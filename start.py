"""Make the environment if need be, then open the dashboard.

python start.py [--port N]     open the dashboard
python start.py test [ARGS]    run the tests; ARGS go to pytest
python start.py install        only make the environment, with the tools for development
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)


def install(requirements: str) -> None:
    """Install a requirements file and the package, unless neither has changed since the last time."""
    inputs = [ROOT / "pyproject.toml", *sorted(ROOT.glob("requirements*.txt"))]
    wanted = hashlib.sha256(b"".join([bytes(ROOT), *(path.read_bytes() for path in inputs)])).hexdigest()
    stamp = ENVIRONMENT / f"{requirements}.installed"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing the libraries into .venv. The first time takes a few minutes.", flush=True)
    try:
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError, SystemExit):
        sys.exit(f"Cannot make {ENVIRONMENT}. On Debian or Ubuntu, install python3-venv first.")
    pip = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check"]
    if subprocess.call([*pip, "-r", requirements, "-e", "."], cwd=ROOT) != 0:
        sys.exit("The installation failed; pip gave the reason above. Run this again to go on from there.")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"PU Studio needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    action = arguments[0] if arguments else ""
    if action in ("-h", "--help"):
        print(__doc__)
        return 0
    install("requirements-dev.txt" if action in ("test", "install") else "requirements.txt")
    if action == "install":
        return 0
    if action == "test":
        return subprocess.call(
            [str(PYTHON), "-m", "pytest", "-n", "2", "--dist", "worksteal", *arguments[1:]], cwd=ROOT
        )
    command = [str(PYTHON), "-m", "pu_core.cli", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # so that a signal to this process reaches the server
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
