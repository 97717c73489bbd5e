"""What reviewers found out about the rows of a list, and the table for the next run."""

import json

import pandas as pd
from filelock import FileLock

from pu_core.data.roles import VERDICT
from pu_core.errors import InputError, listing
from pu_core.files import write_json
from pu_core.io.tables.cells import NO, YES, as_keys
from pu_core.io.tables.ids import places_of
from pu_core.io.tables.names import find_column
from pu_core.io.tables.reader import Table
from pu_core.ranking.ranked import RankedRows
from pu_core.workspace.results import Results

POSITIVE, NEGATIVE, UNSURE = VERDICTS = ("positive", "negative", "unsure")
_SPELLINGS = {
    **dict.fromkeys([POSITIVE, "confirmed", *YES], POSITIVE),
    **dict.fromkeys([NEGATIVE, "confirmed negative", *NO], NEGATIVE),
    **dict.fromkeys([UNSURE, "unknown", "maybe"], UNSURE),
}


def verdicts_of(results: Results) -> pd.Series:
    """Indexed like `Results.rows`."""
    path = results.run.verdicts_path
    try:
        stored = json.loads(path.read_bytes()) if path.exists() else {}
        return pd.Series({int(row): verdict for row, verdict in stored.items()}, dtype="str", name="verdict")
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(
            f"The verdicts in {path} are damaged. Delete that file, and add them again."
        ) from error


def record(results: Results, verdicts: pd.Series) -> None:
    """A later verdict on a row replaces the earlier one."""
    if results.spec.data.hiding:
        raise InputError("In benchmark mode every class is known already, so there is nothing to review.")
    with FileLock(results.run.verdicts_path.with_suffix(".lock")):
        write_json(results.run.verdicts_path, verdicts_of(results).to_dict() | verdicts.to_dict())


def read_verdicts(results: Results, table: Table) -> pd.Series:
    """From a downloaded list to which a column "verdict" was added. A blank means not reviewed."""
    names = RankedRows(results).ranking.iloc[:, 0]
    ids, cells = (table.cells[find_column(name, table.cells)] for name in (str(names.name), "verdict"))
    keys = as_keys(cells)
    if odd := cells[~keys.isin([*_SPELLINGS, ""])].unique().tolist():
        raise InputError(f"{table.name} has the verdict {listing(odd)}. Write {listing(VERDICTS)} instead.")
    ids, given = ids[keys != ""], keys[keys != ""].map(_SPELLINGS)
    places = places_of(ids, names)
    if (places < 0).any():
        raise InputError(
            f"{table.name} has verdicts for {listing(ids[places < 0], 3)}, which this run's list lacks. "
            "Choose the run that made the list, or remove those rows."
        )
    if (split := given.groupby(places).transform("nunique") > 1).any():
        raise InputError(f"{table.name} has different verdicts for {listing(ids[split].unique())}. Keep one.")
    return given.set_axis(names.index[places])


def reviewed_table(results: Results) -> pd.DataFrame:
    """The run's table with its verdicts, in which the confirmed rows are known positives.

    Negatives stay unlabeled: without them, the unlabeled rows would no longer be a fair sample.
    """
    cells, verdicts, label = results.table, verdicts_of(results), results.spec.data.label
    places, labels = results.rows["row"].to_numpy(), cells[label].copy()
    reviewed = places[verdicts.index.to_numpy(dtype=int)]
    labels.iloc[reviewed[verdicts == POSITIVE]] = labels.iloc[places[results.rows["labeled"].argmax()]]
    column = cells.get(VERDICT, pd.Series("", cells.index, dtype="str")).copy()
    column.iloc[reviewed] = verdicts.to_numpy()
    return cells.assign(**{label: labels, VERDICT: column})
