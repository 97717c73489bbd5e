"""Checks before training. Each finding names its column, and comes with a remedy."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pu_core.data.dataset import Dataset
from pu_core.data.roles import FEATURE, ColumnProfile
from pu_core.data.spec import DROPPED, DataSpec
from pu_core.data.splits import thinned
from pu_core.errors import counted, listing

FEW_POSITIVES = 100
_ROWS_OF_EACH = 20_000
_BINS = 20


@dataclass(frozen=True)
class Finding:
    message: str
    remedy: str  # a button's label
    mended: DataSpec | None = None
    method: str | None = None  # to train with, where the data cannot be mended
    flag: str = ""  # the remedy on the command line

    def __str__(self) -> str:
        return f"{self.message} {self.flag}".strip()


def check_data(
    dataset: Dataset, spec: DataSpec, profiles: dict[str, ColumnProfile] | None = None
) -> list[Finding]:
    """With `profiles`, it also names IDs and constants that were made features."""
    findings = []
    for name in [] if spec.is_images else spec.features:
        if profiles and profiles[name].role != FEATURE:
            fault = f"is a poor feature: {profiles[name].reason}."
        elif not (fault := _leak(dataset.inputs[name], dataset.labeled)):
            continue
        rest = {other: kind for other, kind in spec.features.items() if other != name}
        message = f"The column {listing([name])} {fault}"
        findings.append(
            Finding(message, "Leave it out", replace(spec, features=rest), flag="--ignore leaves it out.")
        )
    if dataset.copies and not spec.group and not spec.time and 2 * dataset.copies < len(dataset.labeled):
        message = (
            f"There are duplicates: {counted(dataset.copies, spec.noun)} the same as another in every "
            "feature. Copies stay on one side of each split, but each counts in training and in your list."
        )
        findings.append(
            Finding(
                message,
                "Keep one of each",
                replace(spec, copies=DROPPED),
                flag="--drop-duplicates keeps one of each.",
            )
        )
    if (known := int(dataset.labeled.sum())) < FEW_POSITIVES:
        message = (
            f"With only {known} known positives in {listing([spec.label])}, and a fifth of them held out to "
            "measure on, every figure is uncertain. More known positives would help most."
        )
        findings.append(Finding(message, "Use a method for few", method="bagging"))
    return findings


def _leak(column: pd.Series, labeled: np.ndarray) -> str:
    """Positives hide among the unlabeled rows, so an honest column cannot pick out just the known ones."""
    advice = "If it was recorded after, or because, a row became a known positive, it must be left out."
    missing = (column.isna() | (column == "")).to_numpy()
    of_known, of_rest = missing[labeled].mean(), missing[~labeled].mean()
    if abs(of_known - of_rest) > 0.8 or _gives_away(missing.astype(int), labeled):
        return (
            f"gives the label away: it is filled for {1 - of_known:.0%} of the known positives and "
            f"{1 - of_rest:.0%} of the other rows. {advice}"
        )
    if column.dtype.kind in "fM":
        values = column.to_numpy().astype(float) if column.dtype.kind == "f" else column.to_numpy().view("i8")
        samples = (
            values[rows & ~missing][:: 1 + rows.sum() // _ROWS_OF_EACH] for rows in (labeled, ~labeled)
        )
        cuts = np.unique(
            [np.quantile(s, np.linspace(0, 1, _BINS + 1), method="lower") for s in samples if len(s)]
        )
        bins = np.where(
            missing, 0, 1 + np.searchsorted(cuts, values) + np.searchsorted(cuts, values, "right")
        )
    else:
        bins = pd.factorize(column)[0]
    if _gives_away(bins, labeled) or _separates(bins, labeled):
        return f"may give the label away: alone, it tells most known positives from the other rows. {advice}"
    return ""


def _gives_away(bins: np.ndarray, labeled: np.ndarray) -> bool:
    """Whether many known positives lie in bins that hold hardly anything else."""
    known, rest = (np.bincount(bins[rows], minlength=bins.max() + 1) for rows in (labeled, ~labeled))
    if labeled.mean() > 0.5:
        return False
    pure = (known >= 3) & (rest <= 0.02 * known)
    return bool(known[pure].sum() >= max(10, 0.4 * labeled.sum()))


def _separates(bins: np.ndarray, labeled: np.ndarray) -> bool:
    """Whether the bins that are rich in known positives in half the rows hold nearly all in the other."""
    rows = thinned(labeled, _ROWS_OF_EACH, 0)
    halves = [
        [np.bincount(bins[half[labeled[half] == kind]], minlength=bins.max() + 1) for kind in (True, False)]
        for half in (rows[::2], rows[1::2])
    ]
    (known, rest), (other_known, other_rest) = ([n / max(n.sum(), 1) for n in half] for half in halves)
    rich = known > rest
    return bool(labeled.sum() >= 20 and other_known[rich].sum() - other_rest[rich].sum() > 0.93)
