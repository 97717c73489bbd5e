"""A user's own codes for a missing value, such as -9999."""

from collections.abc import Iterable

import pandas as pd

from .cells import as_key, as_keys
from .ids import is_named_id
from .names import match_columns


def without_codes(cells: pd.DataFrame, codes: Iterable[str], id_column: str | None = None) -> pd.DataFrame:
    """Blank the cells that hold a code for a missing value. IDs stay as they are.

    >>> without_codes(pd.DataFrame({"age": ["31", "-1.0"], "ID": ["1", "-1"]}), ["-1"]).to_numpy().tolist()
    [['31', '1'], ['', '-1']]
    """
    if not (keys := list(map(as_key, codes))):
        return cells
    blanked = cells.copy(deep=False)
    ids = match_columns([id_column] if id_column else [], map(str, cells.columns)).values()
    for place, (name, column) in enumerate(cells.items()):
        if (
            str(name) not in ids
            and not is_named_id(str(name))
            and (coded := as_keys(column).isin(keys)).any()
        ):
            blanked.isetitem(place, column.astype("str").mask(coded, ""))
    return blanked
