"""Is last month's model still good? It meets its successor on the positives that have become known since."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pu_core.comparison.judging import PairedAucs, feature_hashes
from pu_core.datasets.lists import StoredLists
from pu_core.errors import InputError, counted
from pu_core.export.scoring import score_rows
from pu_core.preparing.ids import places_of
from pu_core.review.verdicts import Verdicts
from pu_core.runs.results import Results

KEEP, SWITCH = "keep", "switch"
_FEWEST = 10  # new positives
_WORTH_A_SWITCH = 0.005  # AUC


@dataclass(frozen=True, repr=False)
class Succession:
    advice: str
    why: str
    n_rows: int = 0
    n_positives: int = 0
    paired: PairedAucs | None = None  # the old model first

    def __repr__(self) -> str:
        return self.in_words()

    @classmethod
    def of(cls, old: Results, new: Results) -> Self:
        """Rows that the old model put on a list or into a review are left out: it chose them."""
        try:
            earlier, scores = _earlier_rows(old, new), score_rows(old.model, new.table, _edges(old, new))[0]
        except InputError as error:
            return cls(SWITCH, f"The old model cannot score this version. {error.message}")
        by_old = scores["score"].to_numpy(float)[new.positions]
        was_there = earlier >= 0
        by_old[was_there] = _unseen_scores(old)[earlier[was_there]]
        by_new = _unseen_scores(new)
        was_known = was_there & old.labels.labeled[earlier]
        was_picked = StoredLists.of(new.dataset).listed(new.identity)[new.positions]
        was_picked |= Verdicts.now(new).labels.reviews.answered
        fair = ~(was_known | was_picked | np.isnan(by_old) | np.isnan(by_new))
        positive = (new.labels.labeled & ~new.labels.marked_loyal)[fair]
        n_rows, n_positives = len(positive), int(positive.sum())
        if min(n_positives, n_rows - n_positives) < _FEWEST:
            why = (
                "Nothing shows that it has aged, but there are only "
                f"{counted(n_positives, 'new positive')} to "
                "judge by, apart from those that it picked itself."
            )
            return cls(KEEP, why, n_rows, n_positives)
        paired = PairedAucs.on_classes([by_old[fair], by_new[fair]], positive)
        is_better = paired.best == 1 and paired.aucs[1] - paired.aucs[0] >= _WORTH_A_SWITCH
        why = (
            f"On the {n_positives:,} positives that have become known since, it has an AUC of "
            f"{paired.aucs[0]:.3f}, "
            f"and the new one {paired.aucs[1]:.3f}. "
            + ("That is beyond chance." if is_better else "The new one is not clearly better.")
        )
        return cls(SWITCH if is_better else KEEP, why, n_rows, n_positives, paired)

    @property
    def gap(self) -> tuple[float, float, float] | None:
        """How far the new model is ahead, with a 95% interval."""
        if (paired := self.paired) is None:
            return None
        low, high = paired.gaps[1 - paired.leader]
        return paired.aucs[1] - paired.aucs[0], *((low, high) if paired.leader else (-high, -low))

    def in_words(self) -> str:
        lead = "Keep the old model." if self.advice == KEEP else "Switch from the old model to the new one."
        return f"{lead} {self.why}"


def _edges(old: Results, new: Results) -> pd.DataFrame | None:
    return new.storage.content.optional_table(new.spec.data.edges) if old.model.needs_edges else None


def _unseen_scores(results: Results) -> np.ndarray:
    """By models that did not train on the row; NaN where there is none."""
    return results.rows["unseen_score" if results.is_out_of_fold else "test_score"].to_numpy(float)


def _earlier_rows(old: Results, new: Results) -> np.ndarray:
    """For each of the new run's rows, the same case among the old run's, or -1."""
    before, after = old.identity, new.identity
    if after.content_column:
        return old.rows_for(places_of(after.fingerprints, before.fingerprints)[new.positions])
    if before.ids is not None and after.ids is not None:
        return old.rows_for(places_of(after.ids, before.ids)[new.positions])
    known, wanted = (feature_hashes(old.model, each.table).astype(str) for each in (old, new))
    return old.rows_for(places_of(pd.Series(wanted), pd.Series(known))[new.positions])
