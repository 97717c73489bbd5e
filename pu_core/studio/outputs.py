"""The files that a command writes from a run, checked before the training starts."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pu_core.export.outputs import (
    MODEL,
    RECORDS,
    SCORES,
    SETTINGS,
    UNMATCHED,
    FileKind,
    check_outputs,
    is_ris,
)
from pu_core.records import Record


class RunOutputs(Record):
    """outputs.json: the files that a command has yet to write from a run."""

    model: str
    ranking: str | None = None
    settings: str | None = None

    @classmethod
    def of(
        cls,
        model: Path,
        ranking: Path | None,
        settings: Path | None = None,
        inputs: Iterable[Path | None] = (),
        unmatched: Path | None = None,
    ) -> Self:
        """It refuses now what would fail, or destroy a file, after the training."""
        ranked = RECORDS if is_ris(ranking) else SCORES
        check_outputs(
            [(model, MODEL), (ranking, ranked), (settings, SETTINGS), (unmatched, UNMATCHED)], inputs
        )
        paths = {"model": model, "ranking": ranking, "settings": settings}
        return cls(**{name: str(path.absolute()) for name, path in paths.items() if path})

    @property
    def is_ris(self) -> bool:
        return is_ris(Path(self.ranking or "."))

    @property
    def files(self) -> list[tuple[Path, FileKind]]:
        ranking = RECORDS if self.is_ris else SCORES
        named = ((self.model, MODEL), (self.ranking, ranking), (self.settings, SETTINGS))
        return [(Path(path), kind) for path, kind in named if path]
