"""Double PU's second list: the interested who are loyal already."""

import numpy as np
import pandas as pd

from pu_core.data.label_columns import Positive, label_values, obvious_positive, positive_values
from pu_core.data.sampling import CASE_CONTROL, Loyalty
from pu_core.errors import InputError, counted, listing
from pu_core.io.tables.cells import as_key, as_keys


def find_loyal(column: pd.Series, positive: Positive = None) -> np.ndarray:
    """Read a column that is coded in an obvious way, such as 1 and 0, or else like the label."""
    keys, obvious = as_keys(column), obvious_positive(column)
    marked = keys.isin([obvious] if obvious else map(as_key, positive_values(positive))).to_numpy()
    if not marked.any():
        raise InputError(
            f"No row of {listing([column.name])} is marked as loyal; it holds "
            f"{listing(label_values(column)) or 'only blanks'}. Code the loyal as 1 or yes, and the rest as "
            "0, no or blank."
        )
    return marked


def reconcile(
    labeled: np.ndarray, loyal: np.ndarray | None, sampling: str
) -> tuple[np.ndarray, Loyalty | None, list[str]]:
    """Settle the loyal rows that the interested list lacks, and explain what became of them."""
    if loyal is None or not loyal.any():
        return labeled, None, []
    outside = loyal & ~labeled
    if not outside.any():
        loyalty, warnings = Loyalty(loyal), []
    elif (loyal & labeled).any():
        loyalty = Loyalty(loyal & labeled)
        warnings = [
            f"The interested list lacks {outside.sum():,} of the {counted(int(loyal.sum()), 'loyal row')}. "
            "They stay unlabeled and go to the end of the ranking, because the loyal list must hold only "
            f"people who are interested too; {loyalty.known.sum():,} count as loyal. If the others are "
            "interested, add them to that list."
        ]
    else:
        loyalty, labeled = Loyalty(loyal, apart=sampling == CASE_CONTROL), labeled | loyal
        reading = "a separate sample of the interested and loyal" if loyalty.apart else "interested as well"
        warnings = [
            f"None of the {counted(int(loyal.sum()), 'loyal row')} is in the interested list, so they count "
            f"as {reading}."
        ]
    if (loyalty.known == labeled).all():
        raise InputError("Every interested row is loyal too, which leaves no targets. Check the two lists.")
    return labeled, loyalty, warnings
