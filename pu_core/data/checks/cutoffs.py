"""Whether each row's own cut-off gives its label away."""

import numpy as np
import pandas as pd

from pu_core.data.checks.leaks import tells_label
from pu_core.errors import InputError, counted, listing
from pu_core.preparing.dates import as_dates

_MOST_GAP = 0.2  # between the shares of known positives and of other rows that have a cut-off


def check_cutoffs(column: pd.Series, labeled: np.ndarray) -> list[str]:
    """Refuse a column of cut-offs that would pass the label on to every summary. Warn of blanks."""
    dates = pd.Series(as_dates(column), name=column.name)
    filled = dates.notna().to_numpy()
    of_known, of_others = filled[labeled].mean(), filled[~labeled].mean()
    fault = f"is filled for {of_known:.0%} of the known positives, but {of_others:.0%} of the other rows"
    if abs(of_known - of_others) <= _MOST_GAP:
        fault = "tells the known positives from the other rows" if _tells(dates, labeled) else ""
    if fault:
        raise InputError(
            f"The cut-off {listing([column.name])} {fault}. That is a leak: the summaries would give "
            "the label away. Choose one date for all rows, or a kind of date that every row has."
        )
    blank = counted(int((~filled).sum()), "row")
    return [] if filled.all() else [f"{listing([column.name])} is blank in {blank}, which so have no events."]


def _tells(dates: pd.Series, labeled: np.ndarray) -> bool:
    """Such as the day of buying for the buyers, and today for everyone else."""
    shares = dates[~labeled].value_counts(normalize=True)
    is_filler = len(shares) > 0 and shares.iloc[0] > 0.8 and (dates[labeled] == shares.index[0]).mean() < 0.5
    return bool(is_filler or tells_label(dates, labeled))
