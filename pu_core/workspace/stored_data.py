"""The tables that a workspace holds, and deleting them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pu_core.errors import InputError, counted
from pu_core.workspace.run import Run
from pu_core.workspace.spec import spec_of
from pu_core.workspace.store import Workspace


@dataclass(frozen=True)
class StoredTable:
    path: Path
    name: str
    runs: list[Run]  # those that use it

    @property
    def digest(self) -> str:
        return self.path.stem

    def delete(self, with_runs: bool = False) -> None:
        if self.runs and not with_runs:
            raise InputError(
                f"{self.name} is used by {counted(len(self.runs), 'run')}. Delete those with it, or keep it."
            )
        for run in self.runs:
            run.delete()
        for path in (self.path, self.path.with_suffix(".txt")):
            path.unlink(missing_ok=True)


def stored_tables(workspace: Workspace) -> list[StoredTable]:
    """The latest first."""
    users: dict[str | None, list[Run]] = {}
    names = {}
    for run in workspace.runs():
        with suppress(InputError):
            data = spec_of(run).data
            for digest, name in ((data.table, data.name), (data.edges, f"Edges of {data.name}")):
                users.setdefault(digest, []).append(run)
                names[digest] = name
    for path in (workspace.root / "tables").glob("*.txt"):
        names.setdefault(path.stem, path.read_text(encoding="utf-8", errors="replace"))
    paths = sorted((workspace.root / "tables").glob("*.parquet"), key=lambda path: -path.stat().st_mtime)
    return [StoredTable(path, names.get(path.stem, "Unnamed"), users.get(path.stem, [])) for path in paths]
