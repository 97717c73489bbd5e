"""Warnings about the columns that were given a role."""

import numpy as np
import pandas as pd

from pu_core.data.columns import DATE, NUMBER, kind_of
from pu_core.data.spec import DataSpec
from pu_core.data.splitter import Splitter
from pu_core.errors import counted, listing
from pu_core.preparing.cells import YES, limits_in, stray_units

_FEWEST_VALUES = 10
_FAR = 10  # times the span of the other values


def code_warnings(cells: pd.DataFrame, kinds: dict[str, str]) -> list[str]:
    numbers = (name for name, kind in kinds.items() if kind == NUMBER and cells[name].dtype != float)
    padded = [
        name for name in numbers if cells[name].head(5000).astype("str").str.fullmatch(r"0\d{2,}").any()
    ]
    return [
        f"{listing([name])} has leading zeros, as codes do, but is read as a number. If it holds codes, read "
        "it as a category."
        for name in padded
    ]


def number_warnings(cells: pd.DataFrame, typed: pd.DataFrame) -> list[str]:
    """Of cells with a limit or a stray unit, and of values that may be codes for a missing one."""
    warnings = []
    for name in typed.select_dtypes(float):
        if cells[name].dtype == float:  # a summary of events
            continue
        if len(limits := limits_in(cells[name])):
            warnings.append(
                f"In {listing([name])}, {counted(len(limits), 'cell')} such as {listing(limits[:1])} gave "
                "only a limit, and counted as that number."
            )
        if len(units := stray_units(cells[name])):
            warnings.append(units_warning(name, len(units), units.iloc[0]))
        if far := _far_and_repeated(typed[name]):
            warnings.append(
                f"In {listing([name])}, {listing(far)} lies far from all other values, and repeats. If it "
                "stands for a missing value, say so (--missing)."
            )
    return warnings


def units_warning(name: str, count: int, example: str) -> str:
    return (
        f"In {listing([name])}, {counted(count, 'cell')} such as {listing([example])} had a unit that the "
        "others lack. The unit was ignored; check that it does not change the amount."
    )


def _far_and_repeated(numbers: pd.Series) -> list[str]:
    ends = [end for end in (numbers.min(), numbers.max()) if (numbers == end).sum() > 2]
    far = []
    for end in ends:
        others = numbers[numbers != end]
        low, high = others.min(), others.max()
        if end and max(low - end, end - high) > _FAR * (high - low) and others.nunique() >= _FEWEST_VALUES:
            far.append(f"{end:.15g}")
    return far


def time_warnings(cells: pd.DataFrame, spec: DataSpec, splitter: Splitter, labeled: np.ndarray) -> list[str]:
    if splitter.times is None:
        return []
    held = splitter.holdout(labeled, 0)[1]
    name = listing([spec.time])
    times = splitter.times[held]
    first = listing([cells[spec.time].iloc[held[times.argmin()]]])
    late = (times >= np.quantile(splitter.times, 1 - len(held) / len(labeled), method="lower")).mean()
    if late >= 0.8:
        warnings = [
            f"The latest rows by {name} are held out, from {first} on. Their positives may not all have "
            "become known yet, which makes the estimated figures less sure."
        ]
    else:
        warnings = [
            f"Keeping each {listing([spec.group])} together, only {late:.0%} of the held-out rows are among "
            f"the latest by {name}, so the figures say little about the future. For that, split by time "
            "alone."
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
