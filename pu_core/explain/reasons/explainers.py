"""One explainer for each kind of preprocessor. None knows the method, or the kind of scorer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core.data.subsample import at_most
from pu_core.errors import InputError
from pu_core.explain.reasons import pictures
from pu_core.explain.reasons.columns import ColumnReasons
from pu_core.explain.reasons.links import Links, Node
from pu_core.features.graph import GraphPreprocessor
from pu_core.features.table import TablePreprocessor
from pu_core.preparing.pictures import PICTURE
from pu_core.preparing.smoothing import FROM_NEIGHBOURS, projected, spread
from pu_core.scorers.model import Model

MOST_REASONS = 10
_LOOK_ALIKES = 3
_MOST_EXAMPLES = 2000
_BATCH_IMAGES = 2000


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The rows among which some are explained. All are indexed alike."""

    names: pd.Series
    cells: Callable[[pd.Index], pd.DataFrame]
    positive: np.ndarray  # marks those that a row may be likened to
    noun: str = "known positive"
    graph: sparse.csr_array | None = None

    @classmethod
    def of(cls, cells: pd.DataFrame) -> "Surroundings":
        """New rows, of which none is known."""
        return cls(cells.index.to_series(), cells.loc.__getitem__, np.zeros(len(cells), dtype=bool))


@dataclass(frozen=True)
class Exhibit:
    """What there is to show of one row, beyond sentences."""

    words: dict[str, list[str]] = field(default_factory=dict)  # for each text column
    heat_map: bytes | None = None
    look_alikes: dict[str, bytes] = field(default_factory=dict)  # pictures, by name
    paths: list[list[Node]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Explainer:
    """Reasons for a model's scores. The base class gives none, and serves where none can be computed."""

    model: Model
    among: Surroundings

    def sentences(self, rows: pd.Index, count: int) -> list[list[str]]:
        """Up to `count` for each row, the strongest first."""
        return [[] for _ in rows]

    def exhibit(self, row: int) -> Exhibit:
        return Exhibit()

    def reasons(self, rows: pd.Index, count: int) -> pd.DataFrame:
        check_count(count)
        headings = [f"reason {rank + 1}" for rank in range(count)]
        sentences = self.sentences(rows, count) if len(rows) else []
        padded = [own[:count] + [""] * (count - len(own)) for own in sentences]
        return pd.DataFrame(padded, index=rows, columns=headings, dtype="str")


def check_count(count: int) -> None:
    if not 1 <= count <= MOST_REASONS:
        raise InputError(f"{count} reasons a row were asked for. Ask for 1 to {MOST_REASONS}.")


def explainer_for(model: Model, among: Surroundings) -> Explainer:
    if model.download_notices():  # a run's list and report must open without its encoder
        return Explainer(model, among)
    if model.needs_edges:
        return GraphExplainer(model, among)
    if model.preprocessor.has_columns:
        return TableExplainer(model, among)
    return ImageExplainer(model, among)


class TableExplainer(Explainer):
    @property
    def _columns(self) -> ColumnReasons:
        assert isinstance(self.model.preprocessor, TablePreprocessor)
        return ColumnReasons(self.model.preprocessor, self.model.scorer.score)

    def sentences(self, rows: pd.Index, count: int) -> list[list[str]]:
        return self._columns.sentences(self.among.cells(rows), count)

    def exhibit(self, row: int) -> Exhibit:
        return Exhibit(self._columns.marked_words(self.among.cells(pd.Index([row]))))


class ImageExplainer(Explainer):
    @cached_property
    def _examples(self) -> tuple[pd.Index, np.ndarray]:
        rows = self.among.names.index[self.among.positive]
        rows = rows[at_most(_MOST_EXAMPLES, len(rows), 0)]
        return rows, pictures.directions(self.model, self.among.cells(rows))

    def _nearest(self, rows: pd.Index, count: int) -> list[pd.Index]:
        examples, known = self._examples
        similarity = pictures.directions(self.model, self.among.cells(rows)) @ known.T
        order = np.argsort(-similarity, axis=1, kind="stable")[:, : count + 1]
        return [
            examples[own].drop(row, errors="ignore")[:count] for row, own in zip(rows, order, strict=True)
        ]

    def sentences(self, rows: pd.Index, count: int) -> list[list[str]]:
        if not self.among.positive.any():  # a model file holds no examples
            falls = (pictures.heat(self.model, picture) for picture in self.among.cells(rows)[PICTURE])
            parts = map(pictures.hottest_part, falls)
            return [[f"its {part} raises the score most"] if part else [] for part in parts]
        batches = (rows[start : start + _BATCH_IMAGES] for start in range(0, len(rows), _BATCH_IMAGES))
        return [
            [f"looks like {name}" for name in self.among.names.loc[own]]
            for batch in batches
            for own in self._nearest(batch, count)
        ]

    def exhibit(self, row: int) -> Exhibit:
        (picture,) = self.among.cells(pd.Index([row]))[PICTURE]
        nearest = (
            self._nearest(pd.Index([row]), _LOOK_ALIKES)[0] if self.among.positive.any() else pd.Index([])
        )
        names = self.among.names.loc[nearest].astype(str)
        return Exhibit(
            heat_map=pictures.tinted(picture, pictures.heat(self.model, picture)),
            look_alikes=dict(zip(names, self.among.cells(nearest)[PICTURE], strict=True)),
        )


class GraphExplainer(Explainer):
    @property
    def _preprocessor(self) -> GraphPreprocessor:
        assert isinstance(self.model.preprocessor, GraphPreprocessor)
        return self.model.preprocessor

    @cached_property
    def _links(self) -> Links:
        among = self.among
        return Links(among.graph, among.names.astype(str).to_numpy(), among.positive, among.noun)

    @cached_property
    def _vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """Every node's own vector, and its smoothed one."""
        own = self._preprocessor.own_vectors(
            self._preprocessor.typed(self.among.cells(self.among.names.index))
        )
        return own, spread(own, self.among.graph)

    @property
    def _columns(self) -> ColumnReasons | None:
        nodes = self._preprocessor.nodes
        if not isinstance(nodes, TablePreprocessor):
            return None
        return ColumnReasons(nodes, self._score_among_equals, self._score_in_place)

    def _score_among_equals(self, prepared: np.ndarray) -> np.ndarray:
        """As nodes whose neighbours are just like them."""
        preprocessor = self._preprocessor
        return self.model.scorer.score(
            preprocessor.from_smoothed(projected([prepared], preprocessor.directions))
        )

    def _score_in_place(self, rows: pd.Index, prepared: np.ndarray) -> np.ndarray:
        """As if these nodes alone had other columns. It leaves out what returns by their links."""
        nodes = np.resize(self.among.names.index.get_indexer(rows), len(prepared))
        kept = 1 - FROM_NEIGHBOURS
        own_share = kept / (1 - FROM_NEIGHBOURS / (np.diff(self._links.graph.indptr)[nodes, None] + 1))
        own, smoothed = (vectors[nodes] for vectors in self._vectors)
        changed = smoothed + own_share * (projected([prepared], self._preprocessor.directions) - own)
        return self.model.scorer.score(self._preprocessor.from_smoothed(changed))

    def sentences(self, rows: pd.Index, count: int) -> list[list[str]]:
        nearby = map(self._links.sentence, self.among.names.index.get_indexer(rows))
        own = self._columns.sentences(self.among.cells(rows), count) if self._columns else [[]] * len(rows)
        return [[*filter(None, [first]), *others][:count] for first, others in zip(nearby, own, strict=True)]

    def exhibit(self, row: int) -> Exhibit:
        links = self._links
        node = self.among.names.index.get_loc(row)
        return Exhibit(
            self._columns.marked_words(self.among.cells(pd.Index([row]))) if self._columns else {},
            paths=[
                [(links.names[each], bool(links.positive[each])) for each in path]
                for path in links.paths(node)
            ],
        )
