"""Make the environment if need be, then open the dashboard.

python start.py [--port N]     open the dashboard
python start.py test [ARGS]    run the tests; ARGS go to pytest
python start.py install        only make the environment, with the tools for development
"""

import hashlib
import os
import platform
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 14)
OLDEST_MACOS = 14
TORCH_INDEX = "https://download.pytorch.org/whl/"
# For each CUDA build of torch: its oldest and newest compute capability, and its oldest driver.
CUDA_BUILDS = {"cu130": (7.5, 99.0, 580), "cu126": (5.0, 9.0, 528)}


def unsupported() -> str:
    """Why the libraries cannot be installed here; empty if they can."""
    if not OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON:
        return f"PU Studio needs Python 3.11 to 3.14, and this is {platform.python_version()}."
    if sys.platform == "darwin" and platform.machine() != "arm64":
        return "On a Mac, PU Studio needs Apple silicon and a Python that was built for it."
    if sys.platform == "darwin" and int(platform.mac_ver()[0].partition(".")[0]) < OLDEST_MACOS:
        return f"PU Studio needs macOS {OLDEST_MACOS} or later."
    if sys.platform == "win32" and sysconfig.get_platform() != "win-amd64":
        return "On Windows, PU Studio needs the 64-bit (x86-64) installer of Python. It runs on ARM PCs too."
    return ""


def nvidia_card() -> str:
    """The first card's name, compute capability and driver, as the driver reports them; empty without one."""
    command = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    try:
        output = subprocess.run(command, capture_output=True, text=True, timeout=20, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
    return output.strip().partition("\n")[0]


def choose_build(card: str) -> "tuple[str, str]":
    """The CUDA build of torch that fits a card, or none, and the choice in words."""
    if not (facts := re.fullmatch(r"(.+), (\d+\.\d+), (\d+)[.\d]*", card.strip())):
        return "", "No NVIDIA card was found, so torch is installed in its usual build."
    name, capability, driver = facts[1], float(facts[2]), int(facts[3])
    fitting = {
        build: oldest for build, (low, high, oldest) in CUDA_BUILDS.items() if low <= capability <= high
    }
    for build, oldest_driver in fitting.items():
        if driver >= oldest_driver:
            return build, f"Found an {name}, so torch is installed in its build {build}."
    why = f"needs driver {min(fitting.values())} or later" if fitting else "is too old for torch"
    return "", f"The {name} {why}, so networks will train on the CPU."


def pinned_torch() -> str:
    marker = "==" if sys.platform == "linux" else "!="
    pins = re.findall(
        rf"^torch==(\S+); sys_platform {marker} ", (ROOT / "requirements.txt").read_text(), re.MULTILINE
    )
    return pins[0]


def install(requirements: str) -> None:
    """Install a requirements file and the package, unless neither has changed since the last time."""
    inputs = [ROOT / "pyproject.toml", *sorted(ROOT.glob("requirements*.txt"))]
    build, choice = choose_build(nvidia_card())
    wanted = hashlib.sha256(
        b"".join([bytes(ROOT), build.encode(), *(path.read_bytes() for path in inputs)])
    ).hexdigest()
    stamp = ENVIRONMENT / f"{requirements}.installed"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(
        "Installing the libraries into .venv. The first time takes a few minutes.",
        choice,
        sep="\n",
        flush=True,
    )
    try:
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError, SystemExit):
        sys.exit(f"Cannot make {ENVIRONMENT}. On Debian or Ubuntu, install python3-venv first.")
    pip = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check"]
    # It goes first, so that the pinned requirements then settle the versions of all that torch depends on.
    has_failed = bool(build) and bool(
        subprocess.call([*pip, "--upgrade", "pip"])  # that of Python 3.11 cannot read torch's index
        or subprocess.call([*pip, f"torch=={pinned_torch()}+{build}", "--index-url", TORCH_INDEX + build])
    )
    if has_failed:
        print(f"The build {build} could not be installed. The next start tries again.", flush=True)
    if subprocess.call([*pip, "-r", requirements, "-e", "."], cwd=ROOT) != 0:
        sys.exit("The installation failed; pip gave the reason above. Run this again to go on from there.")
    if build:
        # Both builds of XGBoost install the same files, so the one for the CPU must go first.
        pin = re.findall(r"^xgboost-cpu(==[\d.]+)", (ROOT / "requirements.txt").read_text(), re.MULTILINE)[0]
        subprocess.call([*pip[:3], "uninstall", "--yes", "xgboost-cpu", "xgboost"])
        if subprocess.call([*pip, "--no-deps", f"xgboost{pin}"]):  # its NCCL would replace torch's
            subprocess.call([*pip, f"xgboost-cpu{pin}"])
            has_failed = True
    if not has_failed:
        stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    if why := unsupported():
        sys.exit(why)
    action = arguments[0] if arguments else ""
    if action in ("-h", "--help"):
        print(__doc__)
        return 0
    install("requirements-dev.txt" if action in ("test", "install") else "requirements.txt")
    if action == "install":
        return 0
    if action == "test":
        # Three even on two cores, since many tests wait for a browser or another process.
        return subprocess.call(
            [str(PYTHON), "-m", "pytest", "-n", "3", "--dist", "worksteal", *arguments[1:]], cwd=ROOT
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
