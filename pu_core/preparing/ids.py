"""Finding rows by their IDs."""

import re
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd

from .cells import as_keys

_ID_WORDS = {"id", "uuid", "guid", "key", "no", "nr", "number", "ref"}
_ID_ENDINGS = ("nummer", "nr", "numero")  # as in Kundennummer
_GROUPED = r"[1-9]\d{0,2}(?:[.,]\d{3})+"
_DATE_LIKE = r"\d+[-/.]\d+[-/.]\d+"
_FEWEST_ROWS = 20


def words_of(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())


def is_named_id(name: str) -> bool:
    """Whether the name alone leaves no doubt, as "number" or "index" would.

    >>> [is_named_id(name) for name in ("CustomerID", "order uuid", "paid", "price index")]
    [True, True, False, False]
    """
    return words_of(name)[-1:] in (["id"], ["uuid"], ["guid"])


def is_named_like_id(name: str) -> bool:
    words = words_of(name)
    return bool(words) and (words[-1] in _ID_WORDS or words[-1].endswith(_ID_ENDINGS) or words[0] == "id")


def is_disguised_id(column: pd.Series, is_first: bool) -> bool:
    """Whether IDs are spelled as numbers or dates would be. They differ in every row, but not in length.

    >>> ids = pd.Series([f"110.{number}" for number in range(200, 230)], name="account")
    >>> is_disguised_id(ids, is_first=True), is_disguised_id(ids[::-1], is_first=True)
    (True, False)
    """
    is_named = is_named_like_id(str(column.name))
    if column.dtype != "str" or len(column) < _FEWEST_ROWS or not (is_named or is_first):
        return False
    shape = f"{_GROUPED}|{_DATE_LIKE}" if is_named else _GROUPED
    if not all(cells.str.fullmatch(shape).all() for cells in (column.head(), column)):
        return False
    is_regular = column.is_unique and column.str.len().nunique() == 1
    return is_regular and (is_named or column.is_monotonic_increasing)


def in_full(numbers: pd.Series) -> pd.Series:
    """Whole numbers as digits alone, where a program wrote them as floating point.

    >>> in_full(pd.Series(["4.00000000001001e+14", "7.0", "2.5", "1.5e+300"])).tolist()
    ['400000000001001', '7', '2.5', '1.5e+300']
    """
    if (short := numbers.str.contains("e+", regex=False)).any():
        short &= numbers.str.fullmatch(r"-?\d(?:\.\d+)?e\+[012]?\d")
        numbers = numbers.mask(short, numbers[short].map(lambda text: f"{Decimal(text):f}"))
    if numbers.str.endswith(".0").any() or numbers.str.endswith("00").any():
        numbers = numbers.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    return numbers


class IdIndex:
    """Finds the first row that has an ID.

    An ID that is not there as it stands may differ in letter case or in leading zeros, which spreadsheets
    drop, as long as only one ID fits.
    """

    def __init__(self, ids: pd.Series) -> None:
        ids = _as_text(ids)
        self._firsts = ids[ids != ""].drop_duplicates()
        self._exact = pd.Index(self._firsts)

    @cached_property
    def _loose(self) -> tuple[pd.Index, pd.Index]:
        keys = as_keys(in_full(self._firsts)).drop_duplicates(keep=False)
        return pd.Index(keys[keys != ""]), keys.index[keys != ""]

    def places_of(self, wanted: pd.Series) -> np.ndarray:
        """-1 for an ID that no row has."""
        wanted = _as_text(wanted)
        places = np.append(self._firsts.index, -1)[self._exact.get_indexer(wanted)]
        if (lost := places < 0).any():
            keys, rows = self._loose
            places[lost] = np.append(rows, -1)[keys.get_indexer(as_keys(in_full(wanted[lost])))]
        return places


def places_of(wanted: pd.Series, ids: pd.Series) -> np.ndarray:
    return IdIndex(ids).places_of(wanted)


def _as_text(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").reset_index(drop=True)
