"""What runs and data sets have in common: a folder, a name, and a place in the trash."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from pu_core.errors import InputError
from pu_core.files import write_bytes


@dataclass(frozen=True)
class NamedFolder:
    noun: ClassVar[str]

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    def exists(self) -> bool:
        """Whether it is on the disk, if only in the trash."""
        raise NotImplementedError

    @property
    def trash_mark(self) -> Path:
        """It holds the ID of what was deleted (this, or the data set that took it along), and by whom."""
        return self.folder / "trashed"

    def is_present(self) -> bool:
        return self.exists() and not self.trash_mark.exists()

    def check_present(self) -> None:
        if not self.is_present():
            raise InputError(f"This {self.noun} was deleted.")

    def name(self) -> str:
        try:
            return (self.folder / "name.txt").read_text(encoding="utf-8", errors="replace")
        except OSError:
            return self.id

    def rename(self, name: str) -> None:
        self.check_present()
        self.set_name(name)

    def set_name(self, name: str) -> None:
        if name.strip():
            write_bytes(self.folder / "name.txt", tidy_name(name).encode(errors="replace"))


def tidy_name(name: str) -> str:
    return " ".join(name.split())[:120]
