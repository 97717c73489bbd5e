"""Dates, however they were spelled."""

import re

import numpy as np
import pandas as pd

from .cells import MISSING, distinct_cells, in_bulk, plain_numbers, tidy
from .errors import InputError, OpenQuestion, listing

DAY_FIRST = "day-first"
MONTH_FIRST = "month-first"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:,?[ t](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?P<utc>z|utc|gmt)?(?P<zone>[+-]\d\d(?::?\d\d)?)?)?"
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
_ZONED_DATE = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d[+-]\d\d:\d\d"
_CLOCK_LENGTH = len("2026-01-31 14:30:00")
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


def _day_month_order(parts: list[Parts], name: object, order: str | None) -> str:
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
    raise OpenQuestion(
        f"In the column {listing([name])}, the date {listing([example])} could have the day or the month "
        "first. Say which (--dates), or spell it like 2026-01-31.",
        "dates",
        {"The day comes first": DAY_FIRST, "The month comes first": MONTH_FIRST},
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
    clock = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}"
    return f"{year:04}-{int(month):02}-{int(day):02} {clock}"


def _offset(parts: Parts) -> float:
    if not (zone := parts.get("zone")):
        return 0.0 if parts.get("utc") else np.nan
    return int(zone[0] + "60") * (60 * int(zone[1:3]) + int(zone[3:].lstrip(":") or 0))


def plain_dates(column: pd.Series) -> np.ndarray | None:
    """The dates, if every cell is blank or written like 2026-01-31 14:30:00."""
    return in_bulk(column, _PLAIN_DATE, "timestamp[s]")


def is_zoned(column: pd.Series) -> bool:
    """Whether every cell is blank or written like 2026-01-31 14:30:00+10:00, which is quick to read."""
    if column.dtype != "str":
        return False
    zoned = column.str.fullmatch(_ZONED_DATE)
    return bool(zoned.any() and (zoned | (column == "")).all())


def as_dates(column: pd.Series, order: str | None = None) -> np.ndarray:
    """Whole seconds, in UTC if a zone is given; NaT for the missing and the unreadable.

    `order` counts only where the column itself does not prove one.

    >>> as_dates(pd.Series(["31/01/26", "Feb 1, 2026 2:30 PM", "soon"])).astype(str).tolist()
    ['2026-01-31T00:00:00', '2026-02-01T14:30:00', 'NaT']
    """
    if (quick := plain_dates(column)) is not None:
        return quick
    clocks, offsets = clock_times(column, order)
    return clocks - np.nan_to_num(offsets).astype("timedelta64[s]")


def clock_times(column: pd.Series, order: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """What each cell's own clock showed, and how many seconds that is ahead of UTC; NaN without a zone.

    >>> [each.astype(str).tolist() for each in clock_times(pd.Series(["2026-01-01T07:30+10"]))]
    [['2026-01-01T07:30:00'], ['36000.0']]
    """
    no_zone = np.full(len(column), np.nan)
    if (quick := plain_dates(column)) is not None:
        return quick, no_zone
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        clocks, moments = (
            _seconds(each) for each in (column.dt.tz_localize(None), column.dt.tz_convert(None))
        )
        return clocks, (clocks - moments) / np.timedelta64(1, "s")
    if column.dtype.kind == "M":
        return _seconds(column), no_zone
    if is_zoned(column):
        zones, names = pd.factorize(column.str[_CLOCK_LENGTH:], use_na_sentinel=False)
        offsets = np.array([_offset({"zone": name}) for name in names.fillna("")], dtype=float)
        return clock_times(column.str[:_CLOCK_LENGTH].str.replace("T", " "))[0], offsets[zones]
    places, values, other, parts = _unusual(column)
    settled = _day_month_order(parts, column.name, order)
    texts = values.to_numpy(dtype=object, copy=True)
    texts[other] = [_iso(each, settled) for each in parts]
    offsets = np.full(len(values), np.nan)
    offsets[other] = list(map(_offset, parts))
    return _seconds(pd.to_datetime(pd.Index(texts), format="ISO8601", errors="coerce"))[places], offsets[
        places
    ]


def _seconds(dates: pd.Series | pd.Index) -> np.ndarray:
    return dates.to_numpy().astype("datetime64[s]")


def spelled_plainly(clocks: np.ndarray, offsets: np.ndarray) -> pd.Series:
    """The inverse of `clock_times`, with a blank for no date.

    >>> spelled_plainly(*clock_times(pd.Series(["1 Feb 2026", "1 Feb 2026 7:30 -0330", "?"]))).tolist()
    ['2026-02-01', '2026-02-01 07:30:00-03:30', '']
    """
    places, distinct = pd.factorize(clocks, use_na_sentinel=False)
    texts = pd.Series(np.datetime_as_string(distinct), dtype="str").str.replace("T", " ")
    plain = pd.Series(texts.str.removesuffix(" 00:00:00").array.take(places))
    if (has_zone := ~np.isnan(offsets)).any():
        zones, seconds = pd.factorize(np.nan_to_num(offsets).astype(int))
        names = [
            f"{'-' if each < 0 else '+'}{abs(each) // 3600:02}:{abs(each) // 60 % 60:02}" for each in seconds
        ]
        plain = plain.mask(has_zone, texts.array.take(places) + pd.array(names, "str").take(zones))
    return plain.mask(np.isnat(clocks), "")
