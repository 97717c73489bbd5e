"""The columns that raise each row's score."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pu_core.data.columns import NODE, TEXT
from pu_core.errors import listing
from pu_core.explain.importance import Score, importance_by, score_each
from pu_core.explain.reasons.values import describe
from pu_core.explain.reasons.words import raising_words
from pu_core.features.table import TablePreprocessor
from pu_core.scorers.combined import safe_logit

_MOST_COLUMNS = 40
_BATCH_ROWS = 20_000
_SMALLEST_PUSH = 0.01  # in logits


@dataclass(frozen=True)
class ColumnReasons:
    preprocessor: TablePreprocessor
    score: Score
    # On a graph a row's score depends on its place: given the rows, this scores stacked variants of them.
    score_in_place: Callable[[pd.Index, np.ndarray], np.ndarray] | None = None

    def sentences(self, rows: pd.DataFrame, count: int) -> list[list[str]]:
        """For each row, the columns that raise its score most, in words."""
        preprocessor = self.preprocessor
        cells = preprocessor.select(rows)
        typed = preprocessor.typed(rows).set_axis(rows.index)
        places = self._candidates(typed)
        if not places:
            return [[] for _ in range(len(rows))]
        batches = (typed.iloc[start : start + _BATCH_ROWS] for start in range(0, len(typed), _BATCH_ROWS))
        pushes = np.vstack([self._pushes(batch, places) for batch in batches])
        order = np.argsort(-pushes, axis=1, kind="stable")[:, :count]
        texts = np.full(order.shape, "", dtype=object)
        for number, place in enumerate(places):
            at, ranks = np.nonzero((order == number) & (pushes[:, [number]] > _SMALLEST_PUSH))
            if len(at):
                texts[at, ranks] = self._in_words(place, cells.iloc[at, place])
        return [list(filter(None, own)) for own in texts.tolist()]

    def marked_words(self, row: pd.DataFrame) -> dict[str, list[str]]:
        """For each text column of one row, the words that raise its score."""
        preprocessor = self.preprocessor
        typed = self.preprocessor.typed(row).set_axis(row.index)
        places = [place for place, kind in enumerate(preprocessor.kinds.values()) if kind == TEXT]
        pushes = self._pushes(typed, places)[0] if places else []
        return {
            preprocessor.names[place]: self._words(place, typed.iloc[:, place])[0]
            if push > _SMALLEST_PUSH
            else []
            for place, push in zip(places, pushes, strict=True)
        }

    def _candidates(self, typed: pd.DataFrame) -> list[int]:
        names = self.preprocessor.names
        kinds = self.preprocessor.kinds
        strongest = names
        if len(names) > _MOST_COLUMNS:
            strongest = importance_by(self.score, self.preprocessor, typed).index[:_MOST_COLUMNS].tolist()
        return [names.index(name) for name in strongest if kinds[name] != NODE]

    def _pushes(self, typed: pd.DataFrame, places: list[int]) -> np.ndarray:
        """How much each row's logit would fall if one of these columns were typical instead."""
        score = partial(self.score_in_place, typed.index) if self.score_in_place else self.score
        prepared = self.preprocessor.transform(typed)
        typical = self.preprocessor.typical_prepared()
        variants = (np.where(self.preprocessor.sources == place, typical, prepared) for place in places)
        return safe_logit(score(prepared))[:, None] - safe_logit(np.column_stack(score_each(score, variants)))

    def _words(self, place: int, cells: pd.Series) -> list[list[str]]:
        return raising_words(self.score, self.preprocessor, self.preprocessor.columns[place], cells)

    def _in_words(self, place: int, cells: pd.Series) -> list[str]:
        column = self.preprocessor.columns[place]
        if self.preprocessor.kinds[column.name] != TEXT:
            return describe(column, cells)
        return [
            f"{column.name} has {listing(words)}" if words else f"{column.name} as a whole"
            for words in self._words(place, cells)
        ]
