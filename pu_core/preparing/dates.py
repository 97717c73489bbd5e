"""Dates, however they were spelled."""

import re

import numpy as np
import pandas as pd

from .cells import MISSING, distinct_cells, in_bulk, plain_numbers, tidy
from .errors import InputError, listing

DAY_FIRST = "day-first"
MONTH_FIRST = "month-first"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:,?[ t](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?P<zone>[+-]\d\d(?::?\d\d)?)?)?"
)
_SPELLINGS = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{date}{_TIME}")
    for date in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?!\d\.\d\d?\.\d\d$)(?P<one>\d\d?)(?P<mark>[-/.])(?P<two>\d\d?)(?P=mark)" + _YEAR,  # 1.2.10 is none
        rf"{_DAY}\.?[- /]?{_NAME}[- ,/]*{_YEAR}",
        rf"{_NAME}[- /]{_DAY}[- ,/]+{_YEAR}",
        rf"(?P<year>\d{{4}})[- /]{_NAME}[- /]{_DAY}",
    )
]
_PLAIN_DATE = r"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?"
_ISO = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d(?:\.\d+)?)?"

Parts = dict[str, str]  # the groups of a spelling; "one" and "two" are day and month, in either order


def _parts(cell: str) -> Parts:
    text = tidy(cell)
    return next((found.groupdict() for spelling in _SPELLINGS if (found := spelling.fullmatch(text))), {})


def holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind in "Mbiuf":
        return bool(column.dtype.kind == "M")
    if plain_numbers(column) is not None:
        return False
    for part in (column.head(1000), column):  # the top will do, unless the column is nearly empty there
        texts = [text for text in distinct_cells(part)[1][:100].tolist() if tidy(text) not in MISSING]
        if len(texts) > 1:
            break
    dates = sum(bool(_parts(text)) for text in texts)
    return dates > 0.8 * len(texts) or dates >= max(2, len(texts) - 1)


def _orders(parts: list[Parts]) -> set[str]:
    open_ones = [(int(each["one"]), int(each["two"])) for each in parts if "one" in each]
    return {DAY_FIRST if one > 12 else MONTH_FIRST for one, two in open_ones if (one > 12) != (two > 12)}


def _unusual(column: pd.Series) -> tuple[np.ndarray, pd.Index, np.ndarray, list[Parts]]:
    """The rows' places, the distinct cells, which of those are not in ISO form, and their parts."""
    places, values = distinct_cells(column)
    other = ~values.str.fullmatch(_ISO)
    return places, values, other, [_parts(text) for text in values[other].tolist()]


def proven_orders(column: pd.Series) -> set[str]:
    return _orders(_unusual(column)[3])


def _settle(parts: list[Parts], name: object, order: str | None) -> str:
    proven = _orders(parts)
    if len(proven) == 2:
        raise InputError(
            f"In the column {listing([name])}, some dates have the day first and others the month. "
            "Spell them all alike, best as 2026-01-31."
        )
    doubtful = [each for each in parts if "one" in each and int(each["one"]) != int(each["two"])]
    if proven or order or all(each["mark"] == "." for each in doubtful):
        return next(iter(proven), order) or DAY_FIRST
    example = doubtful[0]["mark"].join(doubtful[0][key] for key in ("one", "two", "year"))
    raise InputError(
        f"In the column {listing([name])}, the date {listing([example])} could have the day or the month "
        "first. Say which (--dates), or spell it like 2026-01-31."
    )


def _iso(parts: Parts, order: str) -> str:
    if not parts:
        return ""
    year = int(parts["year"])
    hour = int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    if "one" not in parts:
        day, month = parts["day"], parts.get("month") or str(_MONTHS.index(parts["name"]) + 1)
    elif order == DAY_FIRST:
        day, month = parts["one"], parts["two"]
    else:
        month, day = parts["one"], parts["two"]
    clock = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{parts['zone'] or ''}"
    return f"{year:04}-{int(month):02}-{int(day):02} {clock}"


def plain_dates(column: pd.Series) -> np.ndarray | None:
    """The dates, if every cell is blank or written like 2026-01-31 14:30:00."""
    return in_bulk(column, _PLAIN_DATE, "timestamp[s]")


def as_dates(column: pd.Series, order: str | None = None) -> np.ndarray:
    """Whole seconds, in UTC if a zone is given; NaT for the missing and the unreadable.

    `order` counts only where the column itself does not prove one.

    >>> as_dates(pd.Series(["31/01/26", "Feb 1, 2026 2:30 PM", "soon"])).astype(str).tolist()
    ['2026-01-31T00:00:00', '2026-02-01T14:30:00', 'NaT']
    """
    if (quick := plain_dates(column)) is not None:
        return quick
    places: np.ndarray | slice = slice(None)
    texts = column
    if column.dtype.kind != "M":
        places, values, other, parts = _unusual(column)
        settled = _settle(parts, column.name, order)
        texts = values.to_numpy(dtype=object, copy=True)
        texts[other] = [_iso(each, settled) for each in parts]
    dates = pd.to_datetime(pd.Index(texts), format="ISO8601", errors="coerce", utc=True)
    return dates.tz_localize(None).to_numpy().astype("datetime64[s]")[places]
