"""Benchmark mode: making a PU problem from rows whose classes are all known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pu_core.data.sampling import CASE_CONTROL, SINGLE_SAMPLE
from pu_core.errors import InputError


@dataclass(frozen=True)
class LabelMasking:
    """Either label each positive with `label_frequency`, or draw the two sets by their sizes."""

    label_frequency: float | None = None
    n_labeled: int = 0
    n_unlabeled: int = 0
    unlabeled_prior: float = 0.0
    seed: int = 0
    favoured: str | None = None  # a number column whose high values make a label likelier

    @property
    def sampling(self) -> str:
        return CASE_CONTROL if self.label_frequency is None else SINGLE_SAMPLE

    def mark_loyal(self, loyal: np.ndarray) -> np.ndarray:
        """Of the loyal among the known positives, as large a share is known to be so."""
        draws = np.random.default_rng(self.seed).spawn(2)[1].random(len(loyal))
        return loyal & (draws < (self.label_frequency or 0.5))

    def apply(self, truth: np.ndarray, favoured: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows that are kept, in order, and which of those are labeled."""
        # A stream of its own: synthetic classes are often drawn from the very same seed.
        rng = np.random.default_rng(self.seed).spawn(1)[0]
        if self.label_frequency is None:
            return self._draw_two_sets(truth, rng)
        chances = _label_chances(self.label_frequency, truth, favoured)
        return np.arange(len(truth)), truth & (rng.random(len(truth)) < chances)

    def _draw_two_sets(self, truth: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if not 0 < self.unlabeled_prior < 1:
            raise InputError(f"The positive share is {self.unlabeled_prior}. Give a share between 0 and 1.")
        hidden = round(self.unlabeled_prior * self.n_unlabeled)
        n_positives, n_negatives = self.n_labeled + hidden, self.n_unlabeled - hidden
        positives, negatives = (rng.permutation(np.flatnonzero(rows)) for rows in (truth, ~truth))
        if n_positives > len(positives) or n_negatives > len(negatives):
            raise InputError(
                f"These counts need {n_positives:,} positives and {n_negatives:,} negatives, but the table "
                f"has {len(positives):,} and {len(negatives):,}. Ask for fewer rows."
            )
        rows = np.sort(np.concatenate([positives[:n_positives], negatives[:n_negatives]]))
        return rows, np.isin(rows, positives[: self.n_labeled])


def _label_chances(label_frequency: float, truth: np.ndarray, favoured: np.ndarray | None) -> np.ndarray:
    if not 0 < label_frequency <= 1:
        raise InputError(f"The label frequency is {label_frequency}. Give a share from 0 to 1.")
    chances = np.full(len(truth), label_frequency)
    if favoured is not None:
        # From near 0 to twice the frequency (or as near as fits), by rank, so the mean stays.
        ranks = pd.Series(favoured[truth]).rank(pct=True).fillna(0.5).to_numpy()
        chances[truth] += 2 * min(label_frequency, 1 - label_frequency) * (ranks - ranks.mean())
    return chances
