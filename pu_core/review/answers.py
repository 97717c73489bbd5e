"""Rows to check elsewhere, and reading the file that comes back."""

import numpy as np
import pandas as pd

from pu_core.data.identity import RowIdentity
from pu_core.data.roles import KNOWN_NEGATIVE, VERDICT
from pu_core.data.verdicts import CLEARED, NEGATIVE, NOTED, POSITIVE, UNCHANGED, UNSURE, VERDICTS
from pu_core.errors import InputError, counted, listing
from pu_core.export.score_file import with_columns
from pu_core.io.sources import Given, read_given
from pu_core.io.tables.reader import Table
from pu_core.locations import ALL_PATHS, PathAllowlist
from pu_core.preparing.cells import NO, YES, as_keys
from pu_core.preparing.ids import places_of
from pu_core.preparing.names import find_column, match_columns
from pu_core.review.verdicts import Verdicts
from pu_core.runs.results import Results

SPELLINGS = {
    **dict.fromkeys([POSITIVE, "confirmed", "confirmed positive", *YES], POSITIVE),
    **dict.fromkeys([NEGATIVE, "confirmed negative", *NO], NEGATIVE),
    **dict.fromkeys([UNSURE, "unknown", "maybe"], UNSURE),
    **dict.fromkeys([CLEARED, "clear"], CLEARED),
    UNCHANGED: UNCHANGED,
}


def batch_table(results: Results, rows: np.ndarray) -> pd.DataFrame:
    """Each row's name, an empty verdict, any note, and its own cells. It has no scores or true classes."""
    notes = Verdicts.now(results).latest["note"].reindex(rows, fill_value="").astype("str")
    blank = pd.DataFrame({"verdict": "", "note": notes}, rows)
    cells = readable_cells(results, rows).drop(columns=results.model.preprocessor.picture_columns)
    return with_columns(verdict_table(results, blank), cells)


def readable_cells(results: Results, rows: np.ndarray) -> pd.DataFrame:
    """What a reviewer may see of some rows, beside their names."""
    data, cells = results.spec.data, results.cells(pd.Index(rows))
    withheld = [data.id, data.label, data.truth, VERDICT, KNOWN_NEGATIVE, *[data.loyal] * bool(data.hiding)]
    return cells.drop(columns=[name for name in withheld if name in cells])


def verdict_table(results: Results, verdicts: pd.DataFrame) -> pd.DataFrame:
    """Verdicts under their rows' names, in a form that `read_verdicts` takes back."""
    identity, positions = results.identity, results.positions[verdicts.index]
    names = results.names(verdicts.index).to_frame().reset_index(drop=True)
    if identity.ids is not None and identity.by_place:
        names[identity.place_heading] = identity.places[positions]
    by = ["reviewer"] if "reviewer" in verdicts and verdicts["reviewer"].any() else []
    said = verdicts.filter(["verdict", "note", "picked", "time", *by]).reset_index(drop=True)
    return with_columns(names, said).set_axis(verdicts.index)


def true_verdicts(results: Results, rows: np.ndarray) -> pd.DataFrame:
    """What a faultless reviewer would say, where the true classes are known."""
    verdicts = np.where(results.rows["truth"].to_numpy()[rows], POSITIVE, NEGATIVE)
    return pd.DataFrame({"verdict": verdicts, "note": "answered from the true classes"}, rows)


def read_answers(given: Given, allowlist: PathAllowlist = ALL_PATHS) -> Table:
    """Only IDs, verdicts and notes are taken from it, and those are text."""
    return read_given(given, allowlist, verbatim=True)


def has_verdicts(table: Table) -> bool:
    return bool(match_columns(["verdict"], table.cells))


def is_batch(table: Table) -> bool:
    """Whether a reviewer filled it in. If not, it is a list with a campaign's outcomes."""
    return bool(match_columns(["note"], table.cells)) and not match_columns(["group"], table.cells)


def read_verdicts(results: Results, table: Table) -> pd.DataFrame:
    """From a downloaded list with a column "verdict", and perhaps "note". A blank means not reviewed."""
    if not has_verdicts(table):
        raise InputError(
            f'{table.name} has no column "verdict", only {listing(table.cells)}. Add one that says '
            f"{listing(VERDICTS)}, or give that name to its column of outcomes."
        )
    cells = table.cells[find_column("verdict", table.cells)]
    keys = as_keys(cells)
    if (odd := ~keys.isin([*SPELLINGS, ""])).any():
        raise InputError(
            f"{table.name} has the verdict {listing(cells[odd].unique())}, in {_rows(odd)}. "
            f"Write {listing(VERDICTS)} instead."
        )
    notes = _notes_in(table.cells)
    is_filled = (keys != "") | (notes != "")
    rows, given = table.cells[is_filled], keys[is_filled].map(SPELLINGS).fillna(NOTED)
    names, positions = _find_rows(results.identity, rows, table.name)
    numbers = pd.Index(results.positions).get_indexer(positions)
    if (lost := pd.Series(numbers < 0, rows.index)).any():
        raise InputError(
            f"{table.name} has verdicts for {listing(names[lost], 3)}, in {_rows(lost)}, which this run's "
            "data lacks. Choose the run that made the list, or remove those rows."
        )
    if results.identity.ids is None:
        features = list(results.spec.data.columns)
        _check_same_rows(results.cells(pd.Index(numbers))[features], rows, table.name)
    by_row = given.mask(given == NOTED).groupby(numbers)
    if (split := by_row.transform("nunique") > 1).any():
        raise InputError(
            f"{table.name} has different verdicts for {listing(names[split].unique())}, in {_rows(split)}. "
            "Keep one."
        )
    verdicts = pd.DataFrame({"verdict": by_row.transform("last").fillna(NOTED), "note": notes[is_filled]})
    labels = Verdicts.now(results).labels
    is_known = pd.Series(labels.labeled[numbers], rows.index)
    if (contradicted := is_known & (given == NEGATIVE)).any():
        raise InputError(
            f"{table.name} calls {listing(names[contradicted], 3)} negative, in {_rows(contradicted)}, but "
            "your data marks them as known positives. Mend the one that is wrong."
        )
    verdicts = verdicts.set_axis(numbers)[~is_known.to_numpy()]
    return verdicts[~verdicts.index.duplicated(keep="last")]


def _check_same_rows(own: pd.DataFrame, given: pd.DataFrame, name: str) -> None:
    """A place means another row in another version of the data. A batch's own numbers give that away."""
    differs = np.zeros(len(given), dtype=bool)
    for column in own.columns.intersection(given.columns):
        cells = (each[column].astype("str").str.replace(",", ".") for each in (own, given))
        ours, theirs = (pd.to_numeric(each, errors="coerce").to_numpy(float) for each in cells)
        differs |= np.abs(ours - theirs) > 0.01 * np.abs(ours) + 0.01  # a spreadsheet may have rounded them
    if 2 * differs.sum() > len(given):
        raise InputError(
            f"{name} holds other rows than this run has in those places, and no IDs to find them by. Choose "
            "the run that made it."
        )


def _notes_in(cells: pd.DataFrame) -> pd.Series:
    """Without the apostrophe that keeps a spreadsheet from taking one for a formula."""
    for column in match_columns(["note"], cells).values():
        return cells[column].str.replace(r"^'([=+\-@])", r"\1", regex=True)
    return pd.Series("", cells.index, "str")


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


def recorded_in_words(verdicts: pd.DataFrame, n_new: int) -> str:
    """What `Verdicts.record` made of a file's verdicts."""
    words = counted(n_new, "new or changed verdict")
    if n_noted := int((verdicts["verdict"] == NOTED).sum()):
        words += f" or notes, since {counted(n_noted, 'row')} had only a note"
    if n_controls := int((verdicts["verdict"] == UNCHANGED).sum()):
        words += f"; the {n_controls:,} of a control group who did not convert stay unlabeled"
    return words
