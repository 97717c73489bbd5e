"""Where the product's own files are, in a checkout and in an installed wheel, and where the user's are."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath

from pu_core.errors import InputError, listing

PACKAGE = Path(__file__).resolve().parent
LOOPBACK = ("127.0.0.1", "localhost", "::1")
FOLDERS_VARIABLE, LOGIN_VARIABLE = "PU_STUDIO_FOLDERS", "PU_STUDIO_LOGIN"


def home() -> Path:
    """The workspace's folder."""
    if not (folder := os.environ.get("PU_STUDIO_HOME")):
        from platformdirs import user_data_dir

        folder = user_data_dir("pu-studio", appauthor=False)
    return Path(folder).expanduser().resolve()


def dashboard_folder() -> Path:
    """The folder that holds app.py, pages/ and sample_data/."""
    bundled = PACKAGE / "_bundled"
    return bundled if bundled.is_dir() else PACKAGE.parent


def _network_share(path: Path) -> str:
    """The server and share that a path names, by its spelling alone."""
    drive = PureWindowsPath(path).drive
    return drive.lower() if drive.startswith("\\\\") else ""


@dataclass(frozen=True)
class PathAllowlist:
    """The folders that a visitor may name paths in; None for someone at the computer itself."""

    folders: tuple[Path, ...] | None = None

    @classmethod
    def for_server(cls, address: str | None) -> "PathAllowlist":
        """No address means every interface. A log-in on loopback means a proxy in front."""
        if address in LOOPBACK and not os.environ.get(LOGIN_VARIABLE):
            return cls()
        named = os.environ.get(FOLDERS_VARIABLE, "").split(os.pathsep)
        return cls(tuple(Path(folder).expanduser().resolve() for folder in named if folder))

    def holds(self, path: Path) -> bool:
        if self.folders is None:
            return True
        # Merely to resolve \\host\share, Windows would contact that host and offer it the user's credentials.
        if (share := _network_share(path)) and share not in map(_network_share, self.folders):
            return False
        return any(map(Path(os.path.realpath(path)).is_relative_to, self.folders))

    def check_folders(self, names: Iterable[str]) -> None:
        """For names that are folders only if such a folder exists, as an encoder's is."""
        for name in names:
            if _network_share(Path(name)) or os.path.isdir(os.path.expanduser(name)):  # noqa: PTH111, PTH112
                self.checked(Path(name))

    def checked(self, path: Path) -> Path:
        path = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own fails on an unknown user)
        if "\0" in str(path):
            raise InputError("The path holds a character that no path can. Type it again.")
        if not self.holds(path):
            allowed = f"only paths in {listing(self.folders)}" if self.folders else "no paths on its disk"
            raise InputError(
                f"This dashboard is served to other computers, and reads {allowed}. Upload the file, or ask "
                "its operator to allow the folder with --allow-folder."
            )
        return path


ALL_PATHS = PathAllowlist()


@cache
def code_stamp() -> int:
    """It changes with every update of this package, and so outdates whatever that has cached."""
    return max(path.stat().st_mtime_ns for path in PACKAGE.rglob("*.py"))
