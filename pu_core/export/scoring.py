"""Scoring new data with a saved model, a batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.explain.reasons import reasons, table_preprocessor
from pu_core.export.score_file import best_first, csv_bytes, excel_bytes, row_names, score_table, with_columns
from pu_core.features.drift import DriftReport
from pu_core.files import replacing
from pu_core.io.tables.names import match_columns
from pu_core.scorers.model import Model


@dataclass
class Scoring:
    model: Model
    n_reasons: int = 0
    _warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.drift = DriftReport(self.model.preprocessor.input_columns)
        if self.n_reasons:
            table_preprocessor(self.model)

    def scores(self, cells: pd.DataFrame, edges: pd.DataFrame | None = None) -> pd.DataFrame:
        typed, id_column, graph = self.model.preprocessor.typed(cells), self.model.id_column, None
        self.drift.add(self.model.preprocessor.select(cells), typed)
        if id_column and not match_columns([id_column], cells):
            if self.model.needs_edges and edges is not None:
                raise InputError(f"The edges name rows by {listing([id_column])}. Add that column.")
            self._warnings.append(f"There is no column {listing([id_column])}, so rows are numbered from 1.")
        if self.model.needs_edges:
            graph, report = self.model.graph(cells, edges)
            self._warnings += report[1:]
        elif edges is not None:
            self._warnings.append("This model was not trained with edges, so they were not used.")
        scores = self.model.score_typed(typed, graph)
        return score_table(row_names(cells, id_column), scores, scores >= self.model.threshold).set_axis(
            cells.index
        )

    def with_reasons(self, scored: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
        return with_columns(scored, reasons(self.model, cells, self.n_reasons)) if self.n_reasons else scored

    def finished(
        self, parts: Iterable[tuple[pd.DataFrame, pd.DataFrame]], top: int | None
    ) -> Iterator[pd.DataFrame]:
        """The score file's rows: all as they come, or the best once all have been seen."""
        if top is None:
            yield from (self.with_reasons(*part) for part in parts)
            return
        best, kept = None, None
        for scored, cells in parts:
            best = best_first(pd.concat([best, scored]), top)
            kept = pd.concat([kept, cells]).loc[best.index] if self.n_reasons else None
        yield self.with_reasons(best, kept)

    def warnings(self) -> list[str]:
        return [*self.drift.warnings(), *dict.fromkeys(self._warnings)]


def score_rows(
    model: Model, cells: pd.DataFrame, edges: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Score a new table in its own order, with warnings about whatever the model could not use."""
    scoring = Scoring(model)
    return scoring.scores(cells, edges), scoring.warnings()


def write_scores(tables: Iterable[pd.DataFrame], path: Path) -> tuple[int, int]:
    """Returns how many rows were written, and how many of them are flagged."""
    rows = flagged = 0
    with replacing(path) as file:
        as_excel = path.suffix.lower() == ".xlsx"
        for table in [pd.concat(tables)] if as_excel else tables:
            file.write(excel_bytes(table) if as_excel else csv_bytes(table, header=rows == 0))
            rows, flagged = rows + len(table), flagged + int(table["predicted"].sum())
    return rows, flagged
