"""Warnings about the columns that were given a role."""

import numpy as np
import pandas as pd

from pu_core.data.checks.leaks import tells_label
from pu_core.data.label_columns import with_synonyms
from pu_core.data.spec import DataSpec
from pu_core.data.splitter import Splitter
from pu_core.errors import InputError, counted, listing
from pu_core.preparing.cells import limits_in, plain_numbers, stray_units
from pu_core.preparing.dates import as_dates

_FEWEST_VALUES = 10
_FAR = 10  # times the span of the other values


def number_warnings(cells: pd.DataFrame, typed: pd.DataFrame) -> list[str]:
    """Of cells with a limit or a stray unit, and of values that may be codes for a missing one."""
    warnings = []
    for name in typed.select_dtypes(float):
        if cells[name].dtype == float:  # a summary of events
            continue
        if plain_numbers(cells[name]) is None:
            warnings += _spelling_warnings(name, cells[name])
        if far := _far_and_repeated(typed[name].to_numpy()):
            warnings.append(
                f"In {listing([name])}, {listing(far)} repeats far from all other values, so it may be a "
                "code for a missing one (--missing)."
            )
    return warnings


def _spelling_warnings(name: str, column: pd.Series) -> list[str]:
    warnings = []
    if len(limits := limits_in(column)):
        warnings.append(
            f"In {listing([name])}, {counted(len(limits), 'cell')} such as {listing(limits[:1])} gave "
            "only a limit, and counted as that number."
        )
    if len(units := stray_units(column)):
        warnings.append(units_warning(name, len(units), units.iloc[0]))
    return warnings


def units_warning(name: str, count: int, example: str) -> str:
    return (
        f"In {listing([name])}, {counted(count, 'cell')} such as {listing([example])} had a unit that the "
        "others lack, and counted as the bare number."
    )


def _far_and_repeated(numbers: np.ndarray) -> list[str]:
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) == 0 or numbers.min() == numbers.max():
        return []
    far = []
    for end in [end for end in (numbers.min(), numbers.max()) if end and (numbers == end).sum() > 2]:
        others = numbers[numbers != end]
        low, high = others.min(), others.max()
        if max(low - end, end - high) > _FAR * (high - low) and len(pd.unique(others)) >= _FEWEST_VALUES:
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
        return [f"The rows from {first} on by {name} are held out, and may have positives not known yet."]
    return [
        f"With each {listing([spec.group])} kept together, only {late:.0%} of the held-out rows are among "
        f"the latest by {name}, so the figures say little about the future."
    ]


def label_warnings(
    keys: pd.Series, positives: set[str], labeled: np.ndarray, truth: np.ndarray | None
) -> list[str]:
    warnings = []
    if synonyms := set(keys[labeled].unique()) & with_synonyms(list(positives)) - positives:
        warnings.append(
            f"In {listing([keys.name])}, {listing(sorted(synonyms))} also counts as positive, as another "
            "spelling of yes (--unlabeled names the other rows instead)."
        )
    if truth is not None and (contradicted := int((labeled & ~truth).sum())):
        warnings.append(
            f"The true class is negative for {counted(contradicted, 'known positive')}, so check how both "
            "columns are coded."
        )
    return warnings


def majority_warnings(labeled: np.ndarray, noun: str) -> list[str]:
    if labeled.mean() <= 0.5:
        return []
    return [
        f"Most {noun}s are known positives ({labeled.sum():,} of {len(labeled):,}), so check that the two "
        "sets are not swapped."
    ]


_MOST_GAP = 0.2  # between the shares of known positives and of other rows that have a cut-off


def check_cutoffs(column: pd.Series, labeled: np.ndarray) -> list[str]:
    """Refuse a column of cut-offs that would pass the label on to every summary. Warn of blanks."""
    dates = pd.Series(as_dates(column), name=column.name)
    filled = dates.notna().to_numpy()
    of_known, of_others = filled[labeled].mean(), filled[~labeled].mean()
    fault = f"is filled for {of_known:.0%} of the known positives, but {of_others:.0%} of the other rows"
    if abs(of_known - of_others) <= _MOST_GAP:
        fault = "tells the known positives from the other rows" if _tells(dates, labeled) else ""
    if fault:
        raise InputError(
            f"The cut-off {listing([column.name])} {fault}. That is a leak: the summaries would give "
            "the label away. Choose one date for all rows, or a kind of date that every row has."
        )
    blank = counted(int((~filled).sum()), "row")
    return [] if filled.all() else [f"{listing([column.name])} is blank in {blank}, which so have no events."]


def _tells(dates: pd.Series, labeled: np.ndarray) -> bool:
    """Such as the day of buying for the buyers, and today for everyone else."""
    shares = dates[~labeled].value_counts(normalize=True)
    is_filler = len(shares) > 0 and shares.iloc[0] > 0.8 and (dates[labeled] == shares.index[0]).mean() < 0.5
    return bool(is_filler or tells_label(dates, labeled))
