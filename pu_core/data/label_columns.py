"""From a label column, however it is coded, to known positives and true classes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pu_core.errors import InputError, counted, listing
from pu_core.preparing.cells import NO, YES, as_key, as_keys, distinct_cells

# One row each to test and to choose on, and two to cross-fit.
MIN_ROWS_OF_EACH = 4
FEW_POSITIVES = 100

YES_WORDS = frozenset({*YES, "t", "x", "pos", "positive"})
NO_WORDS = frozenset({*NO, "f", "neg", "negative"})
_POSITIVE_WORDS = {*YES_WORDS, "+1", "p", "positives", "known"}
_OTHER_WORDS = {*NO_WORDS, "-1", "u", "unknown", "unlabeled", "unlabelled", "unsorted"}

Positive = str | Sequence[str] | None  # the value or values that mark a positive; None if it is obvious


def positive_values(positive: Positive) -> list[str]:
    return [positive] if isinstance(positive, str) else list(positive or [])


def with_synonyms(values: Sequence[str]) -> set[str]:
    """The keys of some values. One spelling of yes stands for all."""
    keys = set(map(as_key, values))
    return keys | set(YES) if keys & set(YES) else keys


def label_values(column: pd.Series) -> dict[str, int]:
    """Each value of a column in its first spelling, with its count, the commonest first."""
    places, spellings = distinct_cells(column)
    cells = pd.DataFrame({"spelling": spellings[:-1], "count": np.bincount(places[places >= 0])})
    keys = as_keys(cells["spelling"])
    groups = cells[keys != ""].groupby(keys).agg({"spelling": "first", "count": "sum"})
    groups = groups.sort_values("count", ascending=False, kind="stable")
    return dict(zip(groups["spelling"], groups["count"].tolist(), strict=True))


def obvious_positive(column: pd.Series) -> str | None:
    """The value that marks a positive, if nobody could doubt it.

    >>> obvious_positive(pd.Series(["Yes", "", "No"])), obvious_positive(pd.Series([1, 0, -1]))
    ('yes', None)
    """
    values = set(map(as_key, distinct_cells(column)[1].tolist()))
    candidates = values - _OTHER_WORDS - {""}
    if len(candidates) != 1 or len(values - {""}) > 2:
        return None
    only_against_blanks = len(values - {""}) == 1
    return candidates.pop() if only_against_blanks or candidates <= _POSITIVE_WORDS else None


def find_positives(column: pd.Series, positive: Positive = None, unlabeled: Sequence[str] = ()) -> np.ndarray:
    """Mark the rows that hold `positive`, or anything but `unlabeled`, or else the obvious value."""
    keys = as_keys(column)
    name = listing([column.name])
    if unlabeled:
        marks = ~keys.isin([*map(as_key, unlabeled), ""]).to_numpy()
        if marks.all():
            raise InputError(
                f"No row of {name} holds {listing(unlabeled)}, which leaves no unlabeled rows. Choose among "
                f"its values: {listing(label_values(column), most=20)}."
            )
        return marks
    if values := positive_values(positive):
        if absent := [value for value in values if not (keys == as_key(value)).any()]:
            raise InputError(
                f"No row of {name} holds {listing(absent)}, which gives 0 known positives. "
                f"Choose among its values: {listing(label_values(column), most=20) or 'it has none'}."
            )
        return keys.isin(with_synonyms(values)).to_numpy()
    if set(keys.unique()) <= _OTHER_WORDS | {""}:
        return np.zeros(len(keys), dtype=bool)
    if (obvious := obvious_positive(column)) is None:
        raise InputError(
            f"Which value of {name} marks a known positive? It holds {listing(label_values(column))}. "
            "Name one (--positive), or code the column as 1 and 0."
        )
    return (keys == obvious).to_numpy()


def check_counts(labeled: np.ndarray) -> None:
    positives, unlabeled = int(labeled.sum()), int((~labeled).sum())
    if min(positives, unlabeled) < MIN_ROWS_OF_EACH:
        remedy = "Mark more rows as positive" if positives < unlabeled else "Add rows whose class is unknown"
        raise InputError(
            f"Found {counted(positives, 'known positive')} and {counted(unlabeled, 'unlabeled row')}; at "
            f"least {MIN_ROWS_OF_EACH} of each class are needed. {remedy}, or check the label column "
            "and its positive value."
        )


def as_marks(marks: object, n_rows: int, name: str) -> np.ndarray:
    values = np.asarray(marks, dtype=object)
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"X has {n_rows:,} rows, but {name} has the shape {values.shape}. Give one label a row."
        )
    return find_positives(pd.Series(values.ravel(), name=name))


def as_labels(s: object, n_rows: int) -> np.ndarray:
    """Check an estimator's `s`, and return it as a mask of the known positives."""
    if s is None:
        raise InputError("fit requires y to be passed, but the target y is None. Pass the labels s.")
    labeled = as_marks(s, n_rows, "s")
    check_counts(labeled)
    return labeled


def true_classes(column: pd.Series, positive: Positive) -> np.ndarray:
    """Read a column of true classes that is coded like the label, or in an obvious way such as 1 and 0."""
    keys = as_keys(column)
    values = set(keys.unique())
    positives = values & set(map(as_key, positive_values(positive))) or {obvious_positive(column)}
    if None in positives or values <= positives:
        raise InputError(
            f"The true classes in {listing([column.name])} are {listing(label_values(column)) or 'blank'}. "
            "They need both classes, coded 1 and 0 or like the label column."
        )
    if "" in values and len(values) > 2:
        raise InputError(
            f"The true class in {listing([column.name])} is blank in "
            f"{counted(int((keys == '').sum()), 'row')}. Fill it in, or remove those rows."
        )
    return keys.isin(positives).to_numpy()


def loyal_rows(column: pd.Series, positive: Positive = None, values: Sequence[str] = ()) -> np.ndarray:
    """Mark the rows that hold `values`. Without any, the column is coded obviously or like the label."""
    if not values:
        obvious = obvious_positive(column)
        values = [obvious] if obvious else positive_values(positive)
    return holding(column, values)


def background_rows(column: pd.Series) -> np.ndarray:
    """Mark the rows that say anything but no, as a date of contact does.

    >>> background_rows(pd.Series(["yes", "No", "", "2026-03-01", "0", "2"])).tolist()
    [True, False, False, True, False, True]
    """
    return ~holding(column, [*NO_WORDS, ""])


def find_loyal(column: pd.Series, positive: Positive = None, values: Sequence[str] = ()) -> np.ndarray:
    marked = loyal_rows(column, positive, values)
    if not marked.any():
        raise InputError(
            f"No row of {listing([column.name])} is marked as loyal; it holds "
            f"{listing(label_values(column)) or 'only blanks'}. Say which values mean loyal "
            "(--loyal-value), or code the loyal as 1 or yes."
        )
    return marked


def holding(column: pd.Series, values: Sequence[str]) -> np.ndarray:
    """Mark the rows that hold one of these values, however it is spelled."""
    return as_keys(column).isin([as_key(value) for value in values]).to_numpy()
