"""Finding rows by their IDs."""

import re
from functools import cached_property

import numpy as np
import pandas as pd

from .cells import as_keys


def words_of(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())


def is_named_id(name: str) -> bool:
    """Whether the name alone leaves no doubt, as "number" or "index" would.

    >>> [is_named_id(name) for name in ("CustomerID", "order uuid", "paid", "price index")]
    [True, True, False, False]
    """
    return words_of(name)[-1:] in (["id"], ["uuid"], ["guid"])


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
        keys = as_keys(self._firsts).drop_duplicates(keep=False)
        return pd.Index(keys[keys != ""]), keys.index[keys != ""]

    def places_of(self, wanted: pd.Series) -> np.ndarray:
        """-1 for an ID that no row has."""
        wanted = _as_text(wanted)
        places = np.append(self._firsts.index, -1)[self._exact.get_indexer(wanted)]
        if (lost := places < 0).any():
            keys, rows = self._loose
            places[lost] = np.append(rows, -1)[keys.get_indexer(as_keys(wanted[lost]))]
        return places


def places_of(wanted: pd.Series, ids: pd.Series) -> np.ndarray:
    return IdIndex(ids).places_of(wanted)


def _as_text(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").reset_index(drop=True)
