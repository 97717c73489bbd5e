"""The moment up to which a row's events count."""

import numpy as np
import pandas as pd

from pu_core.errors import InputError, OpenQuestion, listing
from pu_core.preparing.dates import as_dates, clock_times, holds_dates
from pu_core.preparing.names import match_columns


def cutoffs_of(cells: pd.DataFrame, cutoff: str | None, order: str | None = None) -> tuple[np.ndarray, bool]:
    """Each row's, from a date or from the name of a column of dates, and whether they have a time zone.

    They are in seconds, with the lowest integer for a blank.
    """
    if not cutoff:
        raise OpenQuestion(
            "Choose a cut-off (--cutoff): a date, or a column of dates. Only the events before it become "
            "features."
        )
    column = cutoff_column(cells, cutoff)
    if column and not holds_dates(cells[column]):
        raise InputError(f"The cut-off {listing([column])} holds no dates. Choose a column that does.")
    given = cells[column] if column else pd.Series([cutoff], name="cut-off")
    dates = as_dates(given, order)
    if np.isnat(dates).all():
        raise InputError(
            f"The cut-off {listing([cutoff])} is no date and no column. Write it like 2026-01-31."
        )
    has_zone = not np.isnan(clock_times(given, order)[1]).all()
    return np.resize(dates, len(cells)).astype(np.int64), has_zone


def cutoff_column(cells: pd.DataFrame, cutoff: str | None) -> str | None:
    return match_columns([cutoff], cells.columns).get(cutoff) if cutoff else None
