"""Whatever gives the label away.

Positives hide among the unlabeled rows, so nothing honest can pick out just the known ones.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from pu_core.data.columns import CATEGORY, DATE, NUMBER, kind_by_type
from pu_core.data.sampling import CASE_CONTROL
from pu_core.data.subsample import stratified_subsample
from pu_core.io.columnwise import each_column

_ROWS_OF_EACH = 20_000
_BINS = 20
_NEARLY_ALL = 0.93
_NEXT_TO_NONE = 0.05  # unlabeled rows for each known positive; a true predictor has the hidden ones there
_FEWEST_KNOWN = 6  # fewer may well lie side by side, with no hidden positive between them
_KNOWN_IN_A_BIN = 10


def leaks_in(
    inputs: pd.DataFrame, labeled: np.ndarray, sampling: str, groups: np.ndarray | None = None
) -> dict[str, str]:
    """The typed columns in which next to no unlabeled row resembles the known positives, and how so.

    The rows of one of `groups`, such as a patient's, resemble each other for another reason.
    """
    halves = _halves(labeled, groups)
    found = each_column(lambda column: _leak_in(column, labeled, sampling, halves), inputs)
    return {name: how for name, how in found.items() if how}


def to_leave_out(
    leaks: dict[str, str], features: Collection[str], trusted: Collection[str]
) -> dict[str, str]:
    """If every column sets the known positives apart, it is likelier that next to all are known."""
    untrusted = {name: how for name, how in leaks.items() if name not in trusted}
    return {} if len(untrusted) == len(features) else untrusted


def _halves(labeled: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Mark every other row or group, of those with known positives and of the rest."""
    numbers = np.arange(len(labeled)) if groups is None else pd.factorize(groups)[0]
    has_known = np.bincount(numbers, labeled) > 0
    return (np.where(has_known, has_known.cumsum(), (~has_known).cumsum()) % 2 == 1)[numbers]


def _leak_in(column: pd.Series, labeled: np.ndarray, sampling: str, halves: np.ndarray) -> str:
    """How a column gives the label away; empty if it does not."""
    missing = _missing(column)
    n_known = labeled.sum()

    def counts(rows: np.ndarray) -> tuple[int, int]:
        return int((rows & labeled).sum()), int((rows & ~labeled).sum())

    # Leaving out a column that no other row fills costs nothing. Any other must mislead on many rows.
    if _only_known(*counts(~missing), labeled) or _only_known(*counts(missing), labeled, n_known / 3):
        return how_filled(column, labeled)
    if kind_by_type(column) not in (NUMBER, DATE, CATEGORY) or n_known < _FEWEST_KNOWN:
        return ""
    known, rest = _in_pure_bins(_bins_of_known(column, labeled), labeled, halves)
    # A sample of a population with rare positives may hold very few, however many were collected apart.
    is_explained = sampling == CASE_CONTROL and (rest > 0 or known < 0.9 * n_known)
    if _only_known(known, rest, labeled, n_known / 3) and not is_explained:
        return f"{known / n_known:.0%} of the known positives have values in it that next to no other row has"
    return ""


def how_filled(column: pd.Series, labeled: np.ndarray) -> str:
    filled = ~_missing(column)
    return (
        f"it is filled for {filled[labeled].mean():.0%} of the known positives and "
        f"{filled[~labeled].mean():.0%} of the other rows"
    )


def is_filled_by_label(column: pd.Series, labeled: np.ndarray) -> bool:
    """A leak would be, but so would a column that only positives fill, known or hidden."""
    missing = _missing(column)
    return bool(abs(missing[labeled].mean() - missing[~labeled].mean()) > 0.8)


def _only_known(known: int, rest: int, labeled: np.ndarray, fewest: float = 0) -> bool:
    """Whether these are nearly all known positives and nobody else, or too pure a part of them for chance."""
    n_known, n_rest = labeled.sum(), (~labeled).sum()
    if known < fewest or rest > _NEXT_TO_NONE * known * min(1, n_rest / n_known):
        return False
    # Not even knowing four positives in five would explain it.
    return bool(known >= 0.9 * n_known or (n_known <= n_rest and binom.cdf(rest, known + rest, 0.2) < 0.025))


def _bins_of_known(column: pd.Series, labeled: np.ndarray) -> np.ndarray:
    """Each category, or bands with equally many known positives. A value that many share stands alone."""
    if column.dtype.kind not in "fM":
        return pd.factorize(column, use_na_sentinel=False)[0]
    missing = _missing(column)
    values = column.to_numpy() if column.dtype.kind == "f" else column.to_numpy().view("i8")
    known = np.sort(values[labeled & ~missing][:: 1 + labeled.sum() // _ROWS_OF_EACH])
    if not len(known):
        return missing.astype(int)
    n_bins = min(max(len(known) // _KNOWN_IN_A_BIN, 1), _BINS)
    cuts = np.unique(known[np.arange(n_bins + 1) * (len(known) - 1) // n_bins])
    is_repeated = np.searchsorted(known, cuts, "right") - np.searchsorted(known, cuts) > max(
        2, len(known) / 4
    )
    ends = np.union1d(cuts[is_repeated], cuts[-1:])
    starts = cuts if is_repeated[-1] or len(cuts) == 1 else cuts[:-1]
    return np.where(missing, 0, 1 + np.searchsorted(starts, values, "right") + np.searchsorted(ends, values))


def _counts_by_bin(bins: np.ndarray, labeled: np.ndarray, rows: Any = slice(None)) -> list[np.ndarray]:
    """Of the known positives among `rows`, and of the rest."""
    counts = np.bincount((2 * bins + labeled)[rows], minlength=2 * bins.max() + 2)
    return [counts[1::2], counts[::2]]


def _in_pure_bins(bins: np.ndarray, labeled: np.ndarray, first_half: np.ndarray) -> tuple[int, int]:
    """The known and the other rows in bins of known positives alone. Each half picks the other's bins."""
    halves = [_counts_by_bin(bins, labeled, half) for half in (first_half, ~first_half)]
    counts = np.zeros(2, dtype=int)
    for (known, rest), others in zip(halves, halves[::-1], strict=True):
        counts += np.sum(others, axis=1, where=(known > 0) & (rest <= _NEXT_TO_NONE * known))
    return int(counts[0]), int(counts[1])


def telling_looks(looks: pd.DataFrame, labeled: np.ndarray) -> list[str]:
    """A warning for each property of images that sets the known positives apart by itself."""
    return [
        f"Their {name} alone tells most known positives from the unlabeled images, so unless that is what "
        "makes them positive, prepare both sets the same way."
        for name, column in looks.items()
        if tells_label(column, labeled)
    ]


def _missing(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "fM":
        return pd.isna(column.to_numpy())
    return (column.isna() | (column == "")).to_numpy()


def tells_label(column: pd.Series, labeled: np.ndarray) -> bool:
    """For what has no honest reason to predict anything, such as a file's size or a row's cut-off."""
    ordered = column.dtype.kind in "fM"
    bins = _quantile_bins(column, labeled) if ordered else pd.factorize(column)[0]
    if _gives_away(bins, labeled):
        return True
    return labeled.sum() >= 20 and (
        _separates(bins, labeled) or (ordered and _one_cut_separates(bins, labeled))
    )


def _quantile_bins(column: pd.Series, labeled: np.ndarray) -> np.ndarray:
    """A value at a cut has a bin of its own, and so have the missing."""
    missing = _missing(column)
    values = column.to_numpy().astype(float) if column.dtype.kind == "f" else column.to_numpy().view("i8")
    samples = (values[rows & ~missing][:: 1 + rows.sum() // _ROWS_OF_EACH] for rows in (labeled, ~labeled))
    shares = np.linspace(0, 1, _BINS + 1)
    cuts = np.unique([np.quantile(sample, shares, method="lower") for sample in samples if len(sample)])
    return np.where(missing, 0, 1 + np.searchsorted(cuts, values) + np.searchsorted(cuts, values, "right"))


def _gives_away(bins: np.ndarray, labeled: np.ndarray) -> bool:
    """Whether many known positives lie in bins that hold hardly anything else."""
    known, rest = _counts_by_bin(bins, labeled)
    if labeled.mean() > 0.5:
        return False
    pure = (known >= 3) & (rest <= 0.02 * known)
    return bool(known[pure].sum() >= max(10, 0.4 * labeled.sum()))


def _separates(bins: np.ndarray, labeled: np.ndarray) -> bool:
    """Whether the bins that are rich in known positives in half the rows hold nearly all in the other."""
    rows = stratified_subsample(labeled, _ROWS_OF_EACH, 0)
    halves = [_counts_by_bin(bins, labeled, half) for half in (rows[::2], rows[1::2])]
    (known, rest), (other_known, other_rest) = ([n / max(n.sum(), 1) for n in half] for half in halves)
    rich = known > rest
    return bool(other_known[rich].sum() - other_rest[rich].sum() > _NEARLY_ALL)


def _one_cut_separates(bins: np.ndarray, labeled: np.ndarray) -> bool:
    """With few known positives, each bin holds too little for the other two tests."""
    known, rest = (counts / counts.sum() for counts in _counts_by_bin(bins, labeled))
    return bool(np.abs(np.cumsum(known - rest)).max() > _NEARLY_ALL)
