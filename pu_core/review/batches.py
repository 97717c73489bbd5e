"""Rows to check elsewhere, as a table that `read_verdicts` takes back once it is filled in."""

import numpy as np
import pandas as pd

from pu_core.data.roles import KNOWN_NEGATIVE, VERDICT
from pu_core.data.verdicts import NEGATIVE, POSITIVE
from pu_core.export.score_file import with_columns
from pu_core.preparing.pictures import PICTURE
from pu_core.review.verdicts import verdict_table
from pu_core.workspace.results import Results


def batch_table(results: Results, rows: np.ndarray) -> pd.DataFrame:
    """Each row's name, an empty verdict, any note, and its own cells. It has no scores or true classes."""
    notes = results.latest_entries()["note"].reindex(rows, fill_value="").astype("str")
    blank = pd.DataFrame({"verdict": "", "note": notes}, rows)
    cells = readable_cells(results, rows).drop(columns=PICTURE if results.spec.data.is_images else [])
    return with_columns(verdict_table(results, blank), cells)


def readable_cells(results: Results, rows: np.ndarray) -> pd.DataFrame:
    """What a reviewer may see of some rows, beside their names."""
    data, cells = results.spec.data, results.cells(pd.Index(rows))
    withheld = [data.id, data.label, data.truth, VERDICT, KNOWN_NEGATIVE, *[data.loyal] * bool(data.hiding)]
    return cells.drop(columns=[name for name in withheld if name in cells])


def true_verdicts(results: Results, rows: np.ndarray) -> pd.DataFrame:
    """What a faultless reviewer would say, where the true classes are known."""
    verdicts = np.where(results.rows["truth"].to_numpy()[rows], POSITIVE, NEGATIVE)
    return pd.DataFrame({"verdict": verdicts, "note": "answered from the true classes"}, rows)
