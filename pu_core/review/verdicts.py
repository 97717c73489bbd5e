"""Giving verdicts on a run's rows, by hand or from a file, and taking them away as a table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pu_core.data.identity import RowIdentity
from pu_core.data.verdicts import AUDIT, CLEARED, NEGATIVE, POSITIVE, QUEUE, UNSURE, VERDICTS
from pu_core.errors import InputError, listing
from pu_core.export.score_file import with_columns
from pu_core.io.tables.reader import Table
from pu_core.preparing.cells import NO, YES, as_keys
from pu_core.preparing.ids import places_of
from pu_core.preparing.names import find_column, match_columns
from pu_core.review.auditing import drawn_rows
from pu_core.workspace.datasets.lists import StoredList
from pu_core.workspace.datasets.verdict_log import entries_for
from pu_core.workspace.results import Results

_SPELLINGS = {
    **dict.fromkeys([POSITIVE, "confirmed", "confirmed positive", *YES], POSITIVE),
    **dict.fromkeys([NEGATIVE, "confirmed negative", *NO], NEGATIVE),
    **dict.fromkeys([UNSURE, "unknown", "maybe"], UNSURE),
    **dict.fromkeys([CLEARED, "clear"], CLEARED),
}


def record(results: Results, verdicts: pd.DataFrame) -> int:
    """Log those that say something new, and count them. They are indexed like `Results.rows`."""
    results.dataset.check_present()
    before = results.verdicts().reindex(verdicts.index)
    is_new = verdicts["verdict"] != before["verdict"].fillna(CLEARED)
    if "note" in verdicts:
        is_new |= (
            (verdicts["note"] != "") & (verdicts["note"] != before["note"]) & (verdicts["verdict"] != CLEARED)
        )
    new = verdicts[is_new]
    if len(new):
        picked = np.where(new.index.isin(drawn_rows(results)), AUDIT, QUEUE)
        by_position = new.assign(picked=before["picked"][is_new].fillna(pd.Series(picked, new.index)))
        by_position = by_position.set_axis(results.positions[new.index])
        results.dataset.verdicts.append(entries_for(results.identity, by_position))
    return len(new)


def read_verdicts(results: Results, table: Table) -> pd.DataFrame:
    """From a downloaded list with a column "verdict", and perhaps "note". A blank means not reviewed."""
    if not has_verdicts(table):
        raise InputError(
            f'{table.name} has no column "verdict", only {listing(table.cells)}. Add one that says '
            f"{listing(VERDICTS)}, or give that name to its column of outcomes."
        )
    cells = table.cells[find_column("verdict", table.cells)]
    keys = as_keys(cells)
    if (odd := ~keys.isin([*_SPELLINGS, ""])).any():
        raise InputError(
            f"{table.name} has the verdict {listing(cells[odd].unique())}, in {_rows(odd)}. "
            f"Write {listing(VERDICTS)} instead."
        )
    rows, given = table.cells[keys != ""], keys[keys != ""].map(_SPELLINGS)
    names, positions = _find_rows(results.identity, rows, table.name)
    numbers = pd.Index(results.positions).get_indexer(positions)
    if (lost := pd.Series(numbers < 0, rows.index)).any():
        raise InputError(
            f"{table.name} has verdicts for {listing(names[lost], 3)}, in {_rows(lost)}, which this run's "
            "data lacks. Choose the run that made the list, or remove those rows."
        )
    if (split := given.groupby(numbers).transform("nunique") > 1).any():
        raise InputError(
            f"{table.name} has different verdicts for {listing(names[split].unique())}, in {_rows(split)}. "
            "Keep one."
        )
    verdicts = given.to_frame("verdict")
    for column in match_columns(["note"], rows).values():
        verdicts["note"] = rows[column]
    labels = results.labels_now()
    is_known = pd.Series(labels.labeled[numbers], rows.index)
    if (contradicted := is_known & (given == NEGATIVE)).any():
        raise InputError(
            f"{table.name} calls {listing(names[contradicted], 3)} negative, in {_rows(contradicted)}, but "
            "your data marks them as known positives. Mend the one that is wrong."
        )
    verdicts = verdicts.set_axis(numbers)[~is_known.to_numpy()]
    return verdicts[~verdicts.index.duplicated(keep="last")]


def has_verdicts(table: Table) -> bool:
    return bool(match_columns(["verdict"], table.cells))


def outcome_columns(table: Table) -> list[str]:
    """The columns that could be read as verdicts. A list's own column of decisions is no outcome."""
    keys = {name: set(as_keys(column).unique()) - {""} for name, column in table.cells.items()}
    own = match_columns(["predicted"], table.cells).values()
    return [name for name, values in keys.items() if values and values <= {*_SPELLINGS} and name not in own]


def read_outcomes(
    results: Results, table: Table, column: str | None, of_list: StoredList | None = None
) -> pd.DataFrame:
    """From a file without a column "verdict": by another column or, without one, as a list of finds.

    The rows of `of_list` that are no finds, and have no verdict yet, are then negative.
    """
    cells = table.cells.assign(verdict=table.cells[column] if column else POSITIVE)
    verdicts = read_verdicts(results, replace(table, cells=cells))
    if of_list is None:
        return verdicts
    listed = results.on_rows(
        pd.DataFrame(index=results.identity.positions_of(pd.Series(of_list.places)))
    ).index
    labels = results.labels_now()
    rest = listed[(labels.unlabeled & ~labels.reviews.decided)[listed]].difference(verdicts.index)
    return pd.concat([verdicts, pd.DataFrame({"verdict": NEGATIVE}, rest)]).fillna("")


def latest_list(results: Results) -> StoredList | None:
    """The last one that was downloaded from this version of the data."""
    lists = reversed(results.dataset.lists.all())
    return next((listed for listed in lists if listed.version == results.identity.version), None)


def _find_rows(identity: RowIdentity, rows: pd.DataFrame, name: str) -> tuple[pd.Series, np.ndarray]:
    """What the file calls its rows, and their positions in the table, or -1."""
    heading = identity.place_heading
    if identity.ids is None or (identity.by_place and match_columns([heading], rows)):
        places = rows[find_column(heading, rows)]
        return places, identity.positions_of(places)
    ids = rows[find_column(str(identity.id_column), rows)]
    positions = places_of(ids, identity.ids)
    if (shared := pd.Series((positions >= 0) & ~identity.has_own_id[positions], rows.index)).any():
        raise InputError(
            f"{name} has verdicts for {listing(ids[shared].unique(), 3)}, in {_rows(shared)}, but several "
            f"rows have that ID. Keep the list's column {listing([heading])}, which tells them apart."
        )
    return ids, positions


def _rows(marked: pd.Series) -> str:
    """Rows of the user's file, counted below its header."""
    numbers = (marked.index[marked.to_numpy()] + 1).tolist()
    shown = ", ".join(map(str, numbers[:5])) + (f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else "")
    return f"data row {shown}" if len(numbers) == 1 else f"data rows {shown}"


def verdict_table(results: Results, verdicts: pd.DataFrame) -> pd.DataFrame:
    """Verdicts under their rows' names, in a form that `read_verdicts` takes back."""
    identity, positions = results.identity, results.positions[verdicts.index]
    names = identity.names.iloc[positions].to_frame().reset_index(drop=True)
    if identity.ids is not None and identity.by_place:
        names[identity.place_heading] = identity.places[positions]
    said = verdicts.filter(["verdict", "note", "picked", "time"]).reset_index(drop=True)
    return with_columns(names, said).set_axis(verdicts.index)


def log_table(results: Results) -> pd.DataFrame:
    """Every verdict that was ever given on the run's rows, the oldest first, changed and cleared ones too."""
    history = results.on_rows(results.dataset.verdicts.history(results.identity))
    return verdict_table(results, history)


def undoing(results: Results, rows: pd.Index) -> pd.DataFrame:
    """The verdicts that would put these rows back as they are now."""
    return results.verdicts()[["verdict", "note"]].reindex(rows).fillna({"verdict": CLEARED, "note": ""})
