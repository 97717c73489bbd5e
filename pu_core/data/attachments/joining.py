"""A second file that marks rows of the first: a list of IDs, or a table of rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pu_core.data.attachments.id_lists import (
    LOYALTY,
    OUTCOMES,
    RowRule,
    counts_rows,
    id_columns,
    match_ids,
    need_table,
)
from pu_core.data.columns import typed
from pu_core.data.label_columns import holding
from pu_core.data.roles import KNOWN, KNOWN_NEGATIVE, LOYAL
from pu_core.data.sampling import CASE_CONTROL, SINGLE_SAMPLE
from pu_core.data.verdicts import ADDED, MARKED
from pu_core.errors import counted, listing
from pu_core.io.file_sets import FILE, FOLDER
from pu_core.io.sources import need_images
from pu_core.io.tables.options import NO_HEADER
from pu_core.io.tables.reader import Table
from pu_core.io.text_sets import TEXT_COLUMN, holds_texts
from pu_core.preparing.cells import YES
from pu_core.preparing.ids import places_of
from pu_core.preparing.names import match_columns
from pu_core.preparing.pictures import PICTURE, content, holds_pictures, with_one_scale

POSITIVE_FOLDER = "positive"

Reader = Callable[..., Table]  # reads one file, given fields of `ReadOptions`


@dataclass(frozen=True)
class Joined:
    table: Table
    sampling: str  # the usual one for positives that came this way
    id_column: str | None
    report: str
    is_clean: bool = True
    other_answers: dict[str, str] = field(default_factory=dict)  # as in `SelectedRows`


_RULES = {
    KNOWN: RowRule(if_yes=OUTCOMES),
    LOYAL: RowRule(if_yes=LOYALTY),
    KNOWN_NEGATIVE: RowRule(if_yes=["negative"], if_no=OUTCOMES - {"confirmed", "known"}),
}


def join(
    table: Table,
    read: Reader,
    column: str,
    id_column: str | None,
    label: str | None = None,
    answers: tuple[str, ...] = (),
) -> Joined:
    """Mark a second file's rows in KNOWN, LOYAL or KNOWN_NEGATIVE, adding those that the table lacks."""
    if holds_pictures(table.cells) and column == KNOWN:
        examples = read()
        report = f"{examples.name}: {counted(len(examples.cells), 'image')} added as known positives."
        return Joined(with_positive_images(table, examples), CASE_CONTROL, None, report)
    own = table.cells.columns.drop([KNOWN, LOYAL, KNOWN_NEGATIVE], errors="ignore")
    listed = read(header_row=NO_HEADER)
    if holds_pictures(table.cells) and column == KNOWN_NEGATIVE and holds_pictures(listed.cells):
        return _join_negative_images(table, listed)
    if holds_texts(table.cells) and holds_texts(listed.cells):
        return _join_texts(table, listed, column)
    need_table(listed)
    rule = replace(_RULES[column], answers=answers)
    shared = max(len(match_columns(own, row)) for row in listed.cells.head(10).to_numpy().tolist())
    if shared > 1 and 2 * shared > len(own):
        other = read()
        key, places = _shared_ids(table.cells[own], other.cells, id_column)
        if 2 * (places >= 0).sum() <= len(other.cells):
            selected = rule.apply(other.name, other.cells, other.cells.columns.tolist(), own)
            other = replace(other, cells=other.cells[selected.rows])
            joined = _join_rows(table, other, own, column, id_column, label, places[selected.rows])
            report = f"{joined.report} {selected.report}".strip()
            return replace(joined, report=report, other_answers=selected.others)
        id_column = key  # the same cases, whose other cells may have changed between the two exports
    matches = match_ids(table.cells, listed, id_column, rule)
    marked = replace(table, cells=with_marks(table.cells, column, matches.rows))
    return Joined(
        marked, SINGLE_SAMPLE, matches.id_column, matches.report, matches.is_clean, matches.other_answers
    )


def _shared_ids(
    ours: pd.DataFrame, theirs: pd.DataFrame, id_column: str | None
) -> tuple[str | None, np.ndarray]:
    """An ID column that both tables have, and where it finds each of their rows among ours, or -1."""
    for key, name in match_columns([id_column] if id_column else id_columns(ours), theirs.columns).items():
        # Two files that each number their rows from 1 do not mean the same cases.
        if ours[key][ours[key] != ""].is_unique and not counts_rows(theirs[name]):
            return key, places_of(theirs[name], ours[key])
    return None, np.full(len(theirs), -1)


def with_marks(cells: pd.DataFrame, column: str, rows: np.ndarray, n_added: int = 0) -> pd.DataFrame:
    """Mark more rows in a column, which is made if need be. The last `n_added` came with the file."""
    if column == KNOWN_NEGATIVE:
        marks = np.where(np.arange(len(cells)) < len(cells) - n_added, MARKED, ADDED)
        earlier = cells[column].to_numpy() if column in cells else np.full(len(cells), "")
        return cells.assign(**{column: pd.array(np.where(rows & (earlier == ""), marks, earlier), "str")})
    if column in cells:
        rows = rows | holding(cells[column], YES)
    return cells.assign(**{column: pd.array(["", "yes"], dtype="str").take(rows.astype(int))})


def _stacked(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Our rows keep their places, and theirs are numbered on."""
    both = pd.concat([ours, theirs.set_axis(pd.RangeIndex(len(theirs)) + ours.index[-1] + 1)])
    return with_one_scale(both) if holds_pictures(both) else both


def _join_rows(
    table: Table,
    other: Table,
    own: pd.Index,
    column: str,
    id_column: str | None,
    label: str | None,
    places: np.ndarray,
) -> Joined:
    """Add the rows of a table with the same columns, and mark those that are there already.

    `places` has where their IDs are among ours.
    """
    names = match_columns(own, other.cells.columns)
    # With a file of positives, any earlier label is one more feature.
    needed = match_columns([label] if label and KNOWN not in (column, *table.cells) else [], own).values()
    lacking = [name for name in own if name not in names and name not in needed]
    theirs = other.cells[list(names.values())].set_axis(list(names), axis=1)
    # A column that only one file has would tell the files apart, and so give the label away.
    ours = table.cells.drop(columns=[name for name in lacking if name != id_column])
    both = _stacked(ours, theirs).fillna("")

    hashes = pd.util.hash_pandas_object(typed(both[list(names)]), index=False).to_numpy()
    our_hashes, their_hashes = np.split(hashes, [len(ours)])
    rows = np.isin(our_hashes, their_hashes)
    if column == LOYAL and KNOWN in ours:
        rows &= (ours[KNOWN] != "").to_numpy()
    present = np.isin(their_hashes, our_hashes[rows])
    # A few rows that agree by chance do not make the file a part of the table.
    inside = present.mean() > 0.5
    rows, present = rows & inside, (present & inside) | (places >= 0)
    rows[places[places >= 0]] = True
    both = both[np.append(np.ones(len(ours), dtype=bool), ~present)]
    n_added = len(both) - len(ours)
    marks = np.append(rows, np.ones(n_added, dtype=bool))
    report = f"{other.name}: {counted(n_added, 'row')} added, with columns matched by name"
    report += (
        f"; {present.sum():,} were in {table.name} already, and are marked there." if present.any() else "."
    )
    if lacking:
        report += f" It lacks {listing(lacking)}, which therefore cannot be learned from."
    if extra := [name for name in other.cells if name not in names.values()]:
        report += f" Its own {listing(extra)} had no counterpart."
    joined = replace(table, cells=with_marks(both, column, marks, n_added), notes=table.notes + other.notes)
    return Joined(joined, SINGLE_SAMPLE if inside else CASE_CONTROL, id_column, report, is_clean=not lacking)


def in_two_folders(cells: pd.DataFrame, labeled: np.ndarray) -> pd.DataFrame:
    """An image set as if it had only the folders "unlabeled" and "positive"."""
    folders = pd.array(["unlabeled", POSITIVE_FOLDER], dtype="str").take(labeled.astype(int))
    return cells.assign(**{FOLDER: folders})[[FILE, FOLDER, PICTURE]]


def with_positive_images(unlabeled: Table, positives: Table) -> Table:
    """Add examples to an image set. Those in its folder "positive" stay known, and the rest are unlabeled."""
    cells = unlabeled.cells
    cells = in_two_folders(cells, (cells[FOLDER] == POSITIVE_FOLDER).to_numpy())
    known = need_images(positives).cells
    known = known.assign(**{FILE: f"{positives.name}/" + known[FILE], FOLDER: POSITIVE_FOLDER})
    cells = _stacked(cells, known)
    originals = None
    if unlabeled.originals is not None and positives.originals is not None:
        originals = pd.concat([unlabeled.originals, positives.originals], ignore_index=True)
    return Table(
        unlabeled.name,
        cells[[FILE, FOLDER, PICTURE]],
        notes=unlabeled.notes + positives.notes,
        skipped=unlabeled.skipped + positives.skipped,
        originals=originals,
    )


def _with_files(table: Table, other: Table, by: str, column: str) -> tuple[Table, int]:
    """Mark the files whose cell in `by` the set has already, add the others, and say how many those are."""

    def keys(cells: pd.DataFrame) -> pd.Series:
        return cells[by].map(content) if by == PICTURE else cells[by]

    ours, theirs = table.cells, other.cells
    new = theirs[~keys(theirs).isin(keys(ours))]
    both = _stacked(ours, new.assign(**{FILE: f"{other.name}/" + new[FILE]})).fillna("")
    cells = with_marks(both, column, keys(both).isin(keys(theirs)).to_numpy(), len(new))
    return replace(table, cells=cells, skipped=table.skipped + other.skipped), len(new)


def _join_negative_images(table: Table, negatives: Table) -> Joined:
    without_folders = replace(negatives, cells=negatives.cells[[FILE, PICTURE]])
    joined, n_added = _with_files(table, without_folders, PICTURE, KNOWN_NEGATIVE)
    marked = f"{len(negatives.cells) - n_added:,} marked in {table.name}"
    report = f"{negatives.name}: {counted(n_added, 'image')} added as negatives, and {marked}."
    return Joined(joined, CASE_CONTROL, None, report)


def _join_texts(table: Table, other: Table, column: str) -> Joined:
    joined, n_added = _with_files(table, other, TEXT_COLUMN, column)
    marked = f"{len(other.cells) - n_added:,} marked in {table.name}"
    report = f"{other.name}: {counted(n_added, 'text')} added, and {marked}."
    return Joined(joined, CASE_CONTROL if 2 * n_added > len(other.cells) else SINGLE_SAMPLE, FILE, report)
