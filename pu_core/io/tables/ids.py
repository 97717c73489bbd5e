"""Finding rows by their IDs."""

import re

import numpy as np
import pandas as pd

from pu_core.io.tables.cells import as_keys


def words_of(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())


def is_named_id(name: str) -> bool:
    """Whether the name alone leaves no doubt, as "number" or "index" would.

    >>> [is_named_id(name) for name in ("CustomerID", "order uuid", "paid", "price index")]
    [True, True, False, False]
    """
    return words_of(name)[-1:] in (["id"], ["uuid"], ["guid"])


def places_of(wanted: pd.Series, ids: pd.Series) -> np.ndarray:
    """The first row that has each wanted ID, or -1.

    An ID that is not there as it stands may differ in letter case or in leading zeros, which spreadsheets
    drop, as long as only one ID fits.
    """
    wanted, ids = (column.astype("str").fillna("").reset_index(drop=True) for column in (wanted, ids))
    firsts = ids[ids != ""].drop_duplicates()
    places = np.append(firsts.index, -1)[pd.Index(firsts).get_indexer(wanted)]
    if (lost := places < 0).any():
        keys = as_keys(firsts).drop_duplicates(keep=False)
        keys = keys[keys != ""]
        places[lost] = np.append(keys.index, -1)[pd.Index(keys).get_indexer(as_keys(wanted[lost]))]
    return places
