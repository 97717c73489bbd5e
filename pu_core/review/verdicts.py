"""Giving verdicts on a run's rows, by hand or from a file, and taking them away as a table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pu_core.data.identity import RowIdentity
from pu_core.data.verdicts import (
    AUDIT,
    CLEARED,
    LISTED,
    NEGATIVE,
    NOTED,
    POSITIVE,
    QUEUE,
    UNCHANGED,
    UNSURE,
    VERDICTS,
)
from pu_core.errors import InputError, counted, listing
from pu_core.export.score_file import with_columns
from pu_core.io.sources import Given, read_given
from pu_core.io.tables.reader import Table
from pu_core.locations import ALL_PATHS, PathAllowlist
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
    UNCHANGED: UNCHANGED,
}


def record(results: Results, verdicts: pd.DataFrame) -> int:
    """Log those that say something new, and count them. They are indexed like `Results.rows`.

    A blank verdict or note leaves the row's own as it is.
    """
    results.dataset.check_present()
    before = results.latest_entries().reindex(verdicts.index)
    earlier, earlier_note = before["verdict"].fillna(NOTED).replace(CLEARED, NOTED), before["note"].fillna("")
    verdict = verdicts["verdict"].mask(verdicts["verdict"] == NOTED, earlier)
    note = verdicts["note"].mask(verdicts["note"] == "", earlier_note) if "note" in verdicts else earlier_note
    is_new = (verdict.replace(CLEARED, NOTED) != earlier) | (note != earlier_note)
    if is_new.any():
        picked = pd.Series(np.where(verdicts.index.isin(drawn_rows(results)), AUDIT, QUEUE), verdicts.index)
        if "picked" in verdicts:
            picked = verdicts["picked"].where(verdicts["picked"] == LISTED, picked)
        picked = before["picked"].where(earlier.isin(VERDICTS), picked)
        new = pd.DataFrame({"verdict": verdict, "note": note, "picked": picked})[is_new]
        results.dataset.verdicts.append(
            entries_for(results.identity, new.set_axis(results.positions[new.index]))
        )
    return int(is_new.sum())


def read_answers(given: Given, allowlist: PathAllowlist = ALL_PATHS) -> Table:
    """Only IDs, verdicts and notes are taken from it, and those are text."""
    return read_given(given, allowlist, verbatim=True)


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
    notes = _notes_in(table.cells)
    is_filled = (keys != "") | (notes != "")
    rows, given = table.cells[is_filled], keys[is_filled].map(_SPELLINGS).fillna(NOTED)
    names, positions = _find_rows(results.identity, rows, table.name)
    numbers = pd.Index(results.positions).get_indexer(positions)
    if (lost := pd.Series(numbers < 0, rows.index)).any():
        raise InputError(
            f"{table.name} has verdicts for {listing(names[lost], 3)}, in {_rows(lost)}, which this run's "
            "data lacks. Choose the run that made the list, or remove those rows."
        )
    by_row = given.mask(given == NOTED).groupby(numbers)
    if (split := by_row.transform("nunique") > 1).any():
        raise InputError(
            f"{table.name} has different verdicts for {listing(names[split].unique())}, in {_rows(split)}. "
            "Keep one."
        )
    verdicts = pd.DataFrame({"verdict": by_row.transform("last").fillna(NOTED), "note": notes[is_filled]})
    labels = results.labels_now()
    is_known = pd.Series(labels.labeled[numbers], rows.index)
    if (contradicted := is_known & (given == NEGATIVE)).any():
        raise InputError(
            f"{table.name} calls {listing(names[contradicted], 3)} negative, in {_rows(contradicted)}, but "
            "your data marks them as known positives. Mend the one that is wrong."
        )
    verdicts = verdicts.set_axis(numbers)[~is_known.to_numpy()]
    verdicts = verdicts[~verdicts.index.duplicated(keep="last")]
    is_batch = match_columns(["note"], table.cells) and not match_columns(["group"], table.cells)
    return verdicts if is_batch else _with_controls_undecided(results, verdicts)


def _notes_in(cells: pd.DataFrame) -> pd.Series:
    """Without the apostrophe that keeps a spreadsheet from taking one for a formula."""
    for column in match_columns(["note"], cells).values():
        return cells[column].str.replace(r"^'([=+\-@])", r"\1", regex=True)
    return pd.Series("", cells.index, "str")


def _with_controls_undecided(results: Results, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Nobody acted on a control group, so that one of them did not convert says nothing of its class."""
    controls = [each.positions_in(results.identity, control=True) for each in results.dataset.lists.all()]
    is_control = np.isin(results.positions[outcomes.index], np.concatenate([np.empty(0, int), *controls]))
    is_control &= ~outcomes.index.isin(drawn_rows(results))
    if not is_control.any():
        return outcomes
    no_verdict = np.where(outcomes.index.isin(results.verdicts().index), NOTED, UNCHANGED)
    return outcomes.assign(
        verdict=outcomes["verdict"].mask(is_control & (outcomes["verdict"] == NEGATIVE), no_verdict),
        picked=np.where(is_control, LISTED, ""),
    )


def recorded_in_words(verdicts: pd.DataFrame, n_new: int) -> str:
    """What `record` made of a file's verdicts."""
    words = counted(n_new, "new or changed verdict")
    if n_noted := int((verdicts["verdict"] == NOTED).sum()):
        words += f" or notes, since {counted(n_noted, 'row')} had only a note"
    if n_controls := int((verdicts["verdict"] == UNCHANGED).sum()):
        words += f"; the {n_controls:,} of a control group who did not convert stay unlabeled"
    return words


def is_recorded(results: Results, verdicts: pd.DataFrame) -> bool:
    before = results.latest_entries().reindex(verdicts.index).fillna({"verdict": CLEARED, "note": ""})
    return all(
        ((verdicts[name] == "") | (verdicts[name] == before[name])).all() for name in ("verdict", "note")
    )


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

    The rows of `of_list` that were acted on, are no finds and have no verdict yet are then negative.
    """
    cells = table.cells.assign(verdict=table.cells[column] if column else POSITIVE)
    verdicts = read_verdicts(results, replace(table, cells=cells))
    if of_list is None:
        return _with_controls_undecided(results, verdicts)
    listed = results.on_rows(
        pd.DataFrame(index=results.identity.positions_of(pd.Series(of_list.places)))
    ).index
    labels = results.labels_now()
    rest = listed[(labels.unlabeled & ~labels.reviews.decided)[listed]].difference(verdicts.index)
    outcomes = pd.concat([verdicts, pd.DataFrame({"verdict": NEGATIVE}, rest)]).fillna("")
    return _with_controls_undecided(results, outcomes)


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
    before = results.latest_entries()[["verdict", "note"]].reindex(rows).fillna("")
    return before.assign(verdict=before["verdict"].replace(NOTED, CLEARED))
