"""The moment up to which a row's events count."""

import numpy as np
import pandas as pd

from pu_core.errors import InputError, OpenQuestion, listing
from pu_core.preparing.dates import as_dates, holds_dates
from pu_core.preparing.names import match_columns


def cutoffs_of(cells: pd.DataFrame, cutoff: str | None, order: str | None = None) -> np.ndarray:
    """Each row's, from a date or from the name of a column of dates. It is NaT where that is blank."""
    if not cutoff:
        raise OpenQuestion(
            "Choose a cut-off (--cutoff): a date, or a column of dates. Only the events before it become "
            "features."
        )
    if column := cutoff_column(cells, cutoff):
        if not holds_dates(cells[column]):
            raise InputError(f"The cut-off {listing([column])} holds no dates. Choose a column that does.")
        return as_dates(cells[column], order)
    (date,) = as_dates(pd.Series([cutoff], name="cut-off"), order)
    if np.isnat(date):
        raise InputError(
            f"The cut-off {listing([cutoff])} is no date and no column. Write it like 2026-01-31."
        )
    return np.full(len(cells), date)


def cutoff_column(cells: pd.DataFrame, cutoff: str | None) -> str | None:
    return match_columns([cutoff], cells.columns).get(cutoff) if cutoff else None
