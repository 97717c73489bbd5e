"""Suggesting what each column is for. A suggestion comes with its reason, and the user can overrule it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pu_core.data.columns import CATEGORY, DATE, IMAGE, NUMBER, TEXT, as_kind, kind_of
from pu_core.data.label_columns import obvious_positive
from pu_core.errors import InputError, listing
from pu_core.io.columnwise import each_column
from pu_core.io.file_sets import FILE, FOLDER
from pu_core.io.tables.parts import SOURCE_FILE
from pu_core.io.tables.references import RIS_RECORD
from pu_core.io.text_sets import TEXT_COLUMN, holds_texts
from pu_core.preparing.cells import as_keys
from pu_core.preparing.ids import is_disguised_id, is_named_id, is_named_like_id, words_of
from pu_core.preparing.pictures import PICTURE, holds_pictures

FEATURE = "feature"
ID = "ID"
IGNORE = "ignore"
TRUTH = "true class"
LOYALTY = "loyal"

# The columns in which separate files of positives, loyal rows and negatives are kept.
KNOWN = "known positive"
LOYAL = "known loyal"
KNOWN_NEGATIVE = "from a file of negatives"
BACKGROUND = "from a file of the background"
VERDICT = "review verdict"  # where tables of workspace format 2 keep verdicts
COPY_GROUP = "group of copies"  # its cell is the same for near copies of one text, and blank for the rest
MARKS = [
    KNOWN,
    LOYAL,
    KNOWN_NEGATIVE,
    BACKGROUND,
    VERDICT,
    COPY_GROUP,
    RIS_RECORD,
]  # none is a column of the user's
UNSEEN = [BACKGROUND, COPY_GROUP, RIS_RECORD]  # those that have no role, and are shown nowhere

_INDEX_WORDS = (["index"], ["unnamed"])  # by which the name of a saved index ends
_TOP_ROWS = 5000
_NAMES_ROWS = "it names rows rather than describing them"
_TRUTH_NAME = r"\b(truth|(true|actual) (class|label|y)|y true)\b"
_LABEL_WORDS = {
    *("label", "labeled", "labelled", "target", "class", "s", "y"),
    *("positive", "known", "confirmed", "interested"),
}


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    kind: str
    distinct: int
    missing: int
    obvious_positive: str | None = None
    role: str = FEATURE
    reason: str = ""  # empty for an ordinary feature
    is_summary: bool = False  # of events
    is_retyped: bool = False  # whether it is a category although it looks like numbers or dates


def profile_columns(
    cells: pd.DataFrame, codes: Collection[str] = (), has_summaries: bool = True
) -> dict[str, ColumnProfile]:
    """`codes` are the columns that their source declared as text.

    Whatever was read from a file is text, so with `has_summaries` a column of floats sums up events.
    """
    cells = cells.drop(columns=UNSEEN, errors="ignore")
    if not holds_pictures(cells):

        def profile(column: pd.Series) -> ColumnProfile:
            if has_summaries and column.dtype == float:
                return _of_summary(column)
            return _profile(column, column.name in codes, is_first=column.name == cells.columns[0])

        profiles = each_column(profile, cells)
        return profiles | _of_text_files(profiles) if holds_texts(cells) else profiles
    others = {name: _profile(cells[name]) for name in cells if name != PICTURE}
    return {**others, PICTURE: ColumnProfile(PICTURE, IMAGE, distinct=len(cells), missing=0)}


def suggest_label(profiles: dict[str, ColumnProfile]) -> str | None:
    """The likeliest label column: one of two values, named like a label or else the last such."""
    if KNOWN in profiles:
        return KNOWN
    if is_text_set(profiles):
        return FOLDER if profiles[FOLDER].distinct > 1 else None
    binary = [
        profile
        for profile in profiles.values()
        if profile.role == FEATURE
        and not profile.is_summary
        and profile.kind in (NUMBER, CATEGORY)
        and not is_named_loyal(profile.name)
        and (profile.distinct == 2 or profile.obvious_positive)
    ]
    named = [profile for profile in binary if is_named_label(profile.name)]
    if is_image_set(profiles) and not binary:
        return next((name for name in profiles if name not in (FILE, PICTURE)), None)
    return (named or binary)[-1].name if binary else None


def is_named_label(name: str) -> bool:
    return bool(_LABEL_WORDS & set(words_of(name)))


def is_named_loyal(name: str) -> bool:
    return bool({"loyal", "loyalty"} & set(words_of(name)))


def obvious_label(profiles: dict[str, ColumnProfile]) -> str:
    """Only a set of files can go without naming its label: often it has just one other column."""
    if is_text_set(profiles) and profiles[FOLDER].distinct > 1:
        return FOLDER
    others = [name for name in profiles if name not in (FILE, PICTURE)]
    if not is_image_set(profiles) or len(others) != 1:
        raise InputError(
            f"Which column marks the known positives? Name one of {listing(others, most=30)} (--label)."
        )
    return others[0]


def is_image_set(profiles: dict[str, ColumnProfile]) -> bool:
    return PICTURE in profiles and profiles[PICTURE].kind == IMAGE


def is_text_set(profiles: dict[str, ColumnProfile]) -> bool:
    return list(profiles) == [FILE, FOLDER, TEXT_COLUMN]


def _of_text_files(profiles: dict[str, ColumnProfile]) -> dict[str, ColumnProfile]:
    """However few or short the texts are, and whatever their files are called."""
    return {
        FILE: replace(profiles[FILE], kind=CATEGORY, role=ID, reason="it names the files"),
        FOLDER: replace(profiles[FOLDER], kind=CATEGORY, role=IGNORE, reason="it says where a file lies"),
        TEXT_COLUMN: replace(profiles[TEXT_COLUMN], kind=TEXT, role=FEATURE, reason=""),
    }


def _of_summary(column: pd.Series) -> ColumnProfile:
    return ColumnProfile(
        str(column.name), NUMBER, column.nunique(), int(column.isna().sum()), is_summary=True
    )


def _profile(column: pd.Series, is_code: bool = False, is_first: bool = False) -> ColumnProfile:
    name = str(column.name)
    if is_disguised_id(column, is_first):
        return ColumnProfile(name, CATEGORY, len(column), 0, role=ID, reason=_NAMES_ROWS)
    kind = kind_of(column)
    is_retyped = (is_code and kind in (NUMBER, DATE)) or (kind == NUMBER and _holds_padded_codes(column))
    if is_retyped:
        kind = CATEGORY
    values = as_kind(column, kind)
    if kind == NUMBER and values.hasnans and values.nunique() <= 2:
        values = as_keys(column)  # a label may be coded 1, 0 and "unknown"
    filled = values.dropna() if values.dtype == float else values[values.notna() & (values != "")]
    distinct = filled.nunique()
    missing = len(values) - len(filled)
    positive = obvious_positive(column) if distinct <= 2 else None
    role, reason = _suggested_role(column, kind, filled, distinct)
    return ColumnProfile(name, kind, distinct, missing, positive, role, reason, is_retyped=is_retyped)


def _holds_padded_codes(column: pd.Series) -> bool:
    """Such as postcodes: digits with leading zeros, which repeat."""
    if pd.api.types.is_numeric_dtype(column) or "." in str(column.iloc[0]):
        return False
    top = column.head(_TOP_ROWS).astype("str").fillna("")
    if not (top.str.fullmatch(r"0\d{2,}").any() and top.str.fullmatch(r"\d*").all()):
        return False
    return 2 * column.nunique() <= len(column)


def _suggested_role(column: pd.Series, kind: str, filled: pd.Series, distinct: int) -> tuple[str, str]:
    """The role, and the reason for it. `filled` has the typed values that are not missing."""
    name = str(column.name)
    if distinct == 0 or (distinct == 1 and len(filled) == len(column)):
        return IGNORE, "it is the same in every row"
    if name == VERDICT:
        return IGNORE, "it holds the verdicts on an earlier list"
    if name == KNOWN_NEGATIVE:
        return IGNORE, "it marks your confirmed negatives"
    if name == SOURCE_FILE:
        return IGNORE, "it says which file a row came from"
    if name == LOYAL:
        return LOYALTY, "it marks your list of the loyal"
    if distinct <= 2 and re.search(_TRUTH_NAME, " ".join(words_of(name))):
        return TRUTH, "its name says that it holds the true classes"
    if distinct > 2 and (
        (is_named_id(name) and distinct > 0.98 * len(column))
        or (kind in (NUMBER, CATEGORY) and _identifies(column, filled, distinct / len(column)))
    ):
        return ID, _NAMES_ROWS
    if is_named_id(name) and distinct > max(20, 0.9 * len(filled)):
        return IGNORE, _NAMES_ROWS
    if kind == CATEGORY and distinct > max(20, len(filled) / 2):
        return IGNORE, "it holds short text that hardly ever repeats, such as names"
    return FEATURE, ""


def _identifies(column: pd.Series, filled: pd.Series, unique_share: float) -> bool:
    """Unique measurements are no IDs: numbers also need a telling name, or must count the rows."""
    name = str(column.name)
    named = is_named_like_id(name) or words_of(name)[-1:] in _INDEX_WORDS
    if filled.dtype != float:
        spaced = filled.head(1000).astype("str").str.contains(" ").mean()
        return unique_share > (0.5 if named else 0.98) and spaced < 0.5
    numbers = filled.to_numpy()
    if (numbers % 1 != 0).any():
        return False
    if named or name.lower().endswith("id"):
        return unique_share > (0.5 if named else 0.98)
    if unique_share < 1 or len(numbers) < 20:
        return False
    return bool(column.astype("str").str.match(r"0\d").any() or np.ptp(numbers) < 1.1 * len(numbers))
