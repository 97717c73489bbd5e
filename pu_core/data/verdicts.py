"""What a reviewer can say of a row, and how the row came to be reviewed."""

import pandas as pd

from pu_core.data.roles import VERDICT

POSITIVE, NEGATIVE, UNSURE = VERDICTS = ("positive", "negative", "unsure")
CLEARED = "cleared"  # takes an earlier verdict back

QUEUE = "queue"  # the model picked the row, for a list or for the queue


def verdicts_for(cells: pd.DataFrame, given: pd.DataFrame | None) -> pd.DataFrame:
    """`verdict` and `picked` by position: those given, or else any that the table holds itself."""
    if given is not None:
        return given
    held = cells.get(VERDICT, pd.Series(dtype="str")).reset_index(drop=True)
    return held[held.isin(VERDICTS)].to_frame("verdict").assign(picked=QUEUE)
