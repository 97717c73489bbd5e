"""Scoring new data with a saved model, a batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from pu_core.data.attachments.exclusions import ExclusionFilter
from pu_core.data.attachments.links import links_of
from pu_core.data.identity import RowIdentity, place_heading_beside
from pu_core.data.label_columns import loyal_rows
from pu_core.errors import InputError, counted, listing
from pu_core.explain.reasons.explainers import Surroundings, check_count, explainer_for
from pu_core.export.score_file import (
    LOYAL_HEADING,
    best_first,
    score_table,
    with_columns,
    with_loyal,
    with_places,
    write_tables,
)
from pu_core.features.drift import DriftReport
from pu_core.preparing.ids import places_of
from pu_core.preparing.names import match_columns
from pu_core.scorers.model import Model


@dataclass
class Scoring:
    """One pass over new data. `scores` takes each batch, and `finished` makes the file's rows of them."""

    model: Model
    n_reasons: int = 0
    exclusions: list[ExclusionFilter] = field(default_factory=list)
    has_places: bool = False  # whether the file has a column that tells rows of one ID apart
    loyal_ids: pd.Series | None = None  # for rows that do not say themselves who is loyal
    input_warnings: list[str] = field(default_factory=list)  # of columns and edges, once for each batch
    _linked: Surroundings | None = None  # of a graph's nodes, for their reasons
    _id_hashes: list[np.ndarray] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.drift = DriftReport(self.model.preprocessor.input_columns)
        if self.n_reasons:
            check_count(self.n_reasons)

    def scores(self, cells: pd.DataFrame, edges: pd.DataFrame | None = None) -> pd.DataFrame:
        typed = self.model.preprocessor.typed(cells)
        id_column = self.model.id_column
        graph = None
        identity = RowIdentity(cells, id_column)
        self.drift.add(self.model.preprocessor.select(cells), typed)
        if id_column and identity.ids is None:
            if self.model.needs_edges and edges is not None:
                raise InputError(f"The edges name rows by {listing([id_column])}. Add that column.")
            self.input_warnings.append(
                f"There is no column {listing([id_column])}, so rows are numbered from 1."
            )
        if self.model.needs_edges:
            if edges is not None and identity.ids is not None:
                named = cells.assign(**{str(id_column): identity.ids})
                edges = links_of(named, identity.ids, edges, "The edge list", may_name_others=True).edges
            graph, report = self.model.graph(cells, edges)
            self.input_warnings += report[1:]
        elif edges is not None:
            self.input_warnings.append("This model was not trained with edges, so they were not used.")
        scores = self.model.score_typed(typed, graph)
        flagged = scores >= self.model.threshold
        if graph is not None:  # a graph comes in one batch
            names = identity.names.set_axis(cells.index)
            self._linked = Surroundings(names, cells.loc.__getitem__, flagged, "flagged row", graph)
        scored = score_table(identity.names, scores, flagged).set_axis(cells.index)
        if (loyal := self._loyal(identity)) is not None:
            scored = with_loyal(scored, loyal)
        marks = [exclusion.rows(identity) for exclusion in self.exclusions]
        return scored[~np.any(marks, axis=0)] if marks else scored

    def _loyal(self, identity: RowIdentity) -> np.ndarray | None:
        if not (column := loyal_column(self.model)):
            return None
        marks = [
            loyal_in(self.model, identity.cells[each])
            for each in match_columns([column], identity.cells).values()
        ]
        if self.loyal_ids is not None and identity.ids is not None:
            marks.append(places_of(identity.ids, self.loyal_ids) >= 0)
        if not marks:
            self.input_warnings.append(
                f"There is no column {listing([column])}, so the loyal are not marked unless you exclude "
                "them."
            )
        return np.any(marks, axis=0) if marks else None

    def reasons(self, cells: pd.DataFrame, rows: pd.Index, count: int) -> pd.DataFrame:
        """For some of the cells that were scored."""
        return explainer_for(self.model, self._linked or Surroundings.of(cells)).reasons(rows, count)

    def whole(self, cells: pd.DataFrame, edges: pd.DataFrame | None = None) -> pd.DataFrame:
        """The score file of a table that comes at once, in its own order."""
        (scored,) = self.finished([(self.scores(cells, edges), cells)], None)
        return scored

    def finished(
        self, parts: Iterable[tuple[pd.DataFrame, pd.DataFrame]], top: int | None
    ) -> Iterator[pd.DataFrame]:
        """The score file's rows: all as they come, or the best once all have been seen."""
        best, kept = None, None
        for scored, cells in parts:
            self._note_ids(scored)
            if top is None:
                yield self._completed(scored, cells)
                continue
            best = best_first(pd.concat([best, without_loyal(scored)]), top)
            kept = pd.concat([kept, cells]).loc[best.index] if self.n_reasons else None
        for exclusion in self.exclusions:
            exclusion.check()
        if top is not None:
            self.has_places |= self.n_repeats > 0
            yield self._completed(best, kept)

    def _completed(self, scored: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
        if self.n_reasons:
            scored = with_columns(scored, self.reasons(cells, scored.index, self.n_reasons))
        return with_places(scored, scored.index + 1, scored.columns[0]) if self.has_places else scored

    def _note_ids(self, scored: pd.DataFrame) -> None:
        names = scored.iloc[:, 0]
        if self.model.id_column and not pd.api.types.is_numeric_dtype(names):
            self._id_hashes.append(pd.util.hash_array(names.to_numpy(object), categorize=False))
            if len(self._id_hashes) == 1:  # later, the header has been written
                self.has_places |= self.n_repeats > 0

    @property
    def n_repeats(self) -> int:
        """The rows so far whose ID an earlier row has."""
        hashes = np.concatenate(self._id_hashes or [np.empty(0)])
        return len(hashes) - len(pd.unique(hashes))

    def warnings(self) -> list[str]:
        warnings = [*self.drift.warnings(), *dict.fromkeys(self.input_warnings)]
        if repeats := self.n_repeats:
            column = str(self.model.id_column)
            warnings.append(
                f"{listing([column])} repeats an earlier ID in {counted(repeats, 'row')}, so the column "
                f"{listing([place_heading_beside(column)])} has each row's place in your file."
            )
        return warnings


def loyal_column(model: Model) -> str | None:
    data = model.origin.get("data") or {}
    return data.get("loyal_column") or data.get("loyal")


def loyal_in(model: Model, cells: pd.Series) -> np.ndarray:
    data = model.origin["data"]
    return loyal_rows(cells, data["positive"], data.get("loyal_values", ()))


def score_rows(
    model: Model, cells: pd.DataFrame, edges: pd.DataFrame | None = None, loyal_ids: pd.Series | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Score a new table in its own order, with warnings about whatever the model could not use."""
    scoring = Scoring(model, loyal_ids=loyal_ids)
    return scoring.whole(cells, edges), scoring.warnings()


def without_loyal(scored: pd.DataFrame) -> pd.DataFrame:
    return scored[scored[LOYAL_HEADING] == 0] if LOYAL_HEADING in scored.columns[3:] else scored


def write_scores(tables: Iterable[pd.DataFrame], path: Path) -> tuple[int, int]:
    """Returns how many rows were written, and how many of them are flagged."""
    counts = np.zeros(2, dtype=int)

    def counting() -> Iterator[pd.DataFrame]:
        for table in tables:
            counts[:] += len(table), table["predicted"].sum()
            yield table

    write_tables(counting(), path)
    return int(counts[0]), int(counts[1])
