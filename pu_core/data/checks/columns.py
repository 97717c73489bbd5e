"""Warnings about the columns that were given a role."""

import numpy as np
import pandas as pd

from pu_core.data.columns import DATE, NUMBER, kind_of
from pu_core.data.spec import DataSpec
from pu_core.data.splitter import Splitter
from pu_core.errors import counted, listing
from pu_core.io.tables.cells import YES


def code_warnings(cells: pd.DataFrame, kinds: dict[str, str]) -> list[str]:
    numbers = (name for name, kind in kinds.items() if kind == NUMBER)
    padded = [
        name for name in numbers if cells[name].head(5000).astype("str").str.fullmatch(r"0\d{2,}").any()
    ]
    return [
        f"{listing([name])} has leading zeros, as codes do, but is read as a number. If it holds codes, read "
        "it as a category."
        for name in padded
    ]


def time_warnings(cells: pd.DataFrame, spec: DataSpec, splitter: Splitter, labeled: np.ndarray) -> list[str]:
    if splitter.times is None:
        return []
    held = splitter.holdout(labeled, 0)[1]
    name, times = listing([spec.time]), splitter.times[held]
    first = listing([cells[spec.time].iloc[held[times.argmin()]]])
    late = (times >= np.quantile(splitter.times, 1 - len(held) / len(labeled), method="lower")).mean()
    warnings = [
        f"The latest rows by {name} are held out, from {first} on. Their positives may not all have become "
        "known yet, which makes the estimated figures less sure."
        if late >= 0.8
        else f"Keeping each {listing([spec.group])} together, only {late:.0%} of the held-out rows are among "
        f"the latest by {name}, so the figures say little about the future. For that, split by time alone."
    ]
    if kind_of(cells[spec.time]) != DATE:
        warnings.append(f"{name} holds no dates, so its cells were sorted as they stand. Check that order.")
    return warnings


def label_warnings(
    keys: pd.Series, positives: set[str], labeled: np.ndarray, truth: np.ndarray | None
) -> list[str]:
    warnings = []
    if positives & set(YES) and (synonyms := set(keys.unique()) & set(YES) - positives):
        warnings.append(
            f"Only {listing(sorted(positives))} in {listing([keys.name])} counts as positive, but it "
            f"also holds {listing(sorted(synonyms))}. If they mean the same, spell them alike."
        )
    if truth is not None and (contradicted := int((labeled & ~truth).sum())):
        warnings.append(
            f"The true class is negative for {counted(contradicted, 'known positive')}. "
            "Check that both columns are coded as you intend."
        )
    return warnings


def majority_warnings(labeled: np.ndarray, noun: str) -> list[str]:
    if labeled.mean() <= 0.5:
        return []
    return [
        f"Most {noun}s are known positives: {labeled.sum():,} of {len(labeled):,}. Usually the known are "
        "the few. Check that the positive value is the right one, and that the two sets are not swapped."
    ]
