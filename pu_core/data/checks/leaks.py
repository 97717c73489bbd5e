"""Whatever gives the label away.

Positives hide among the unlabeled rows, so nothing honest can pick out just the known ones.
"""

import numpy as np
import pandas as pd
from scipy.stats import binom

from pu_core.data.subsample import stratified_subsample

_ROWS_OF_EACH = 20_000
_BINS = 20
_NEARLY_ALL = 0.93
_ADVICE = "If it was recorded after, or because, a row became a known positive, it must be left out."


def leak_in(column: pd.Series, labeled: np.ndarray) -> str:
    """What to say of a typed column, after its name; empty if there is nothing."""
    missing = _missing(column)
    of_known, of_rest = missing[labeled].mean(), missing[~labeled].mean()
    is_exclusive = _only_known(missing, labeled) or _only_known(~missing, labeled)
    if abs(of_known - of_rest) > 0.8 or is_exclusive or _gives_away(missing.astype(int), labeled):
        return (
            f"gives the label away: it is filled for {1 - of_known:.0%} of the known positives and "
            f"{1 - of_rest:.0%} of the other rows. {_ADVICE}"
        )
    if _tells_label(column, labeled):
        return f"may give the label away: alone, it tells most known positives from the other rows. {_ADVICE}"
    return ""


def telling_looks(looks: pd.DataFrame, labeled: np.ndarray) -> list[str]:
    """A warning for each property of images that sets the known positives apart by itself."""
    return [
        f"Their {name} alone tells most known positives from the unlabeled images. Unless that is what makes "
        "them positive, the model may learn where images came from. Prepare both sets the same way."
        for name, column in looks.items()
        if _tells_label(column, labeled)
    ]


def _missing(column: pd.Series) -> np.ndarray:
    return (column.isna() | (column == "")).to_numpy()


def _only_known(rows: np.ndarray, labeled: np.ndarray) -> bool:
    """Whether so few of these rows are unlabeled that not even knowing four positives in five explains it."""
    known, rest = int((rows & labeled).sum()), int((rows & ~labeled).sum())
    return bool(labeled.mean() <= 0.5 and rest <= 0.05 * known and binom.cdf(rest, known + rest, 0.2) < 0.025)


def _tells_label(column: pd.Series, labeled: np.ndarray) -> bool:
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
    known, rest = (np.bincount(bins[rows], minlength=bins.max() + 1) for rows in (labeled, ~labeled))
    if labeled.mean() > 0.5:
        return False
    pure = (known >= 3) & (rest <= 0.02 * known)
    return bool(known[pure].sum() >= max(10, 0.4 * labeled.sum()))


def _separates(bins: np.ndarray, labeled: np.ndarray) -> bool:
    """Whether the bins that are rich in known positives in half the rows hold nearly all in the other."""
    rows = stratified_subsample(labeled, _ROWS_OF_EACH, 0)
    halves = [
        [np.bincount(bins[half[labeled[half] == kind]], minlength=bins.max() + 1) for kind in (True, False)]
        for half in (rows[::2], rows[1::2])
    ]
    (known, rest), (other_known, other_rest) = ([n / max(n.sum(), 1) for n in half] for half in halves)
    rich = known > rest
    return bool(other_known[rich].sum() - other_rest[rich].sum() > _NEARLY_ALL)


def _one_cut_separates(bins: np.ndarray, labeled: np.ndarray) -> bool:
    """With few known positives, each bin holds too little for the other two tests."""
    known, rest = (
        np.bincount(bins[rows], minlength=bins.max() + 1) / rows.sum() for rows in (labeled, ~labeled)
    )
    return bool(np.abs(np.cumsum(known - rest)).max() > _NEARLY_ALL)
