"""A second file that marks rows of the first: a list of IDs, or a table of rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pu_core.data.attachments.id_lists import match_list, without_label
from pu_core.data.attachments.key_finder import NoMatch, WhichKey
from pu_core.data.attachments.keys import counts_rows, is_beyond_chance
from pu_core.data.attachments.matching import Match, Matcher, need_table, unmatched_table
from pu_core.data.attachments.selecting import LOYALTY, OUTCOMES, SEARCHES, RowRule
from pu_core.data.columns import CATEGORY, TEXT, kind_of, typed
from pu_core.data.label_columns import holding
from pu_core.data.roles import BACKGROUND, ID, IGNORE, KNOWN, KNOWN_NEGATIVE, LOYAL, MARKS, profile_columns
from pu_core.data.sampling import CASE_CONTROL, SINGLE_SAMPLE
from pu_core.data.verdicts import ADDED, MARKED
from pu_core.errors import counted, listing
from pu_core.io.file_sets import FILE, FOLDER
from pu_core.io.sources import need_images
from pu_core.io.tables.options import NO_HEADER
from pu_core.io.tables.parts import SOURCE_FILE
from pu_core.io.tables.reader import Table
from pu_core.io.tables.references import RIS_RECORD
from pu_core.io.text_sets import TEXT_COLUMN, holds_texts
from pu_core.preparing.cells import YES
from pu_core.preparing.ids import is_paper_id
from pu_core.preparing.names import match_columns
from pu_core.preparing.pictures import PICTURE, content, holds_pictures, with_one_scale

POSITIVE_FOLDER = "positive"
_TOP_ROWS = 5000
_MOST_ROWS_EACH = 1.5  # that a key may name, unless it is one that the copies of a paper share

Reader = Callable[..., Table]  # reads one file, given fields of `ReadOptions`


@dataclass(frozen=True, eq=False)
class Joined:
    table: Table
    sampling: str  # the usual one for positives that came this way
    id_column: str | None
    report: str
    is_clean: bool = True
    other_answers: dict[str, str] = field(default_factory=dict)  # as in `SelectedRows`
    unmatched: pd.DataFrame | None = None


_RULES = {
    KNOWN: RowRule(if_yes=OUTCOMES, offers_kinds=True),
    LOYAL: RowRule(if_yes=LOYALTY),
    BACKGROUND: RowRule(if_yes=SEARCHES, whatever=OUTCOMES),
    KNOWN_NEGATIVE: RowRule(if_yes=["negative"], if_no=OUTCOMES - {"confirmed", "known"}),
}


def join(
    table: Table,
    read: Reader,
    column: str,
    id_column: str | None,
    label: str | None = None,
    answers: tuple[str, ...] = (),
    match: tuple[str, ...] = (),
) -> Joined:
    """Mark a second file's rows in a column such as KNOWN, adding those that the table lacks."""
    if holds_pictures(table.cells) and column == KNOWN:
        examples = read()
        report = f"{examples.name}: {counted(len(examples.cells), 'image')} added as known positives."
        return Joined(with_positive_images(table, examples), CASE_CONTROL, None, report)
    own = table.cells.columns.drop([*MARKS, SOURCE_FILE], errors="ignore")
    listed = read(header_row=NO_HEADER)
    if holds_pictures(table.cells) and column != LOYAL and holds_pictures(listed.cells):
        return _join_images(table, listed, column)
    if holds_texts(table.cells) and holds_texts(listed.cells):
        return _join_texts(table, listed, column)
    need_table(listed)
    rule = replace(_RULES[column], answers=answers)
    shared = max(len(match_columns(own, row)) for row in listed.cells.head(10).to_numpy().tolist())
    matcher = Matcher(table.cells, id_column, match)
    if shared > 1 and 2 * shared > len(own):
        other = read()
        selected = rule.apply(
            other.name,
            other.cells.drop(columns=[*MARKS, SOURCE_FILE], errors="ignore"),
            without_label(own, label),
        )
        joined = _join_rows(
            table, replace(other, cells=other.cells[selected.rows]), own, column, matcher, label
        )
        return replace(
            joined, report=f"{joined.report} {selected.report}".strip(), other_answers=selected.others
        )
    matches = match_list(matcher, listed, rule, label)
    return Joined(
        replace(table, cells=with_marks(table.cells, column, matches.rows)),
        SINGLE_SAMPLE,
        _as_id(table.cells, matches.key),
        matches.report,
        matches.is_clean,
        matches.other_answers,
        matches.unmatched,
    )


def _as_id(cells: pd.DataFrame, key: tuple[str, ...]) -> str | None:
    """A key of one column names the rows from now on, unless it is text to learn from."""
    return key[0] if len(key) == 1 and kind_of(cells[key[0]].head(_TOP_ROWS)) != TEXT else None


def with_marks(cells: pd.DataFrame, column: str, rows: np.ndarray, n_added: int = 0) -> pd.DataFrame:
    """Mark more rows in a column, which is made if need be. The last `n_added` came with the file."""
    if column in (KNOWN_NEGATIVE, BACKGROUND):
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
    table: Table, other: Table, own: pd.Index, column: str, matcher: Matcher, label: str | None
) -> Joined:
    """For a table with the same columns: mark its rows where they are, and add them where they are not."""
    names = match_columns(own, other.cells.columns)
    profiles = profile_columns(table.cells[own].head(_TOP_ROWS))
    ids = [name for name in own if name == matcher.id_column or profiles[name].role == ID]
    match = _by_key(other, matcher, ids, [name for name in names if profiles[name].kind in (CATEGORY, TEXT)])
    theirs = other.cells[list(names.values())].set_axis(list(names), axis=1)
    if match:
        rows, is_present = match.rows, match.places >= 0
    else:
        described = [name for name in names if name not in ids] or list(names)
        # Only a known positive can be loyal.
        eligible = (table.cells[KNOWN] != "").to_numpy() if column == LOYAL and KNOWN in table.cells else None
        rows, is_present = _by_content(table.cells[described], theirs[described], eligible)
    is_inside = is_present.mean() > 0.5
    # With a file of positives, any earlier label is one more feature.
    needed = match_columns([label] if label and KNOWN not in (column, *table.cells) else [], own).values()
    unused = [name for name, each in profiles.items() if each.role in (ID, IGNORE) and each.kind == CATEGORY]
    lacking = [name for name in own if name not in (*names, *needed, *unused, matcher.id_column)]
    lacking = [] if is_present.all() else lacking
    id_column = (match and _as_id(table.cells, match.key.ours)) or matcher.id_column
    if is_present.all() or (is_inside and lacking):  # a few strangers are not worth a column
        marked = replace(table, cells=with_marks(table.cells, column, rows))
        why = f" The others cannot be added, since it lacks {listing(lacking)}." if lacking else ""
        if match:
            report, is_clean, unmatched = match.report(), match.is_clean, match.unmatched
        else:
            report = f"{other.name}: {counted(int(is_present.sum()), 'row')} matched by their content."
            is_clean, unmatched = not lacking, unmatched_table(other.name, theirs.iloc[:, 0][~is_present])
        return Joined(marked, SINGLE_SAMPLE, id_column, report + why, is_clean, unmatched=unmatched)

    records = other.cells.filter([RIS_RECORD] if RIS_RECORD in table.cells else [])
    # A column that only one file has would tell the files apart, and so give the label away.
    both = _stacked(table.cells.drop(columns=lacking), theirs.join(records)[~is_present]).fillna("")
    n_added = int((~is_present).sum())
    report = f"{other.name}: {counted(n_added, 'row')} added, with columns matched by name"
    already = f"; {is_present.sum():,} were in {table.name} already, and are marked there"
    report += already * bool(is_present.any()) + "."
    if lacking:
        report += f" It lacks {listing(lacking)}, which therefore cannot be learned from."
    if extra := [name for name in other.cells if name not in (*names.values(), *MARKS, SOURCE_FILE)]:
        report += f" Its own {listing(extra)} had no counterpart."
    cells = with_marks(both, column, np.append(rows, np.ones(n_added, dtype=bool)), n_added)
    joined = replace(table, cells=cells, notes=table.notes + other.notes)
    return Joined(
        joined, SINGLE_SAMPLE if is_inside else CASE_CONTROL, id_column, report, is_clean=not lacking
    )


def _by_key(other: Table, matcher: Matcher, ids: list[str], worded: list[str]) -> Match | None:
    """Among columns that both tables have, numbers are measurements unless they are IDs."""
    if matcher.chosen:
        return matcher.lines(other.cells, other.name)
    # Two files that each number their rows from 1 do not mean the same cases.
    shared = match_columns([*ids, *worded], other.cells)
    shared = {ours: theirs for ours, theirs in shared.items() if not counts_rows(other.cells[theirs])}
    if not shared:
        return None
    id_column = matcher.id_column if matcher.id_column in shared else None
    try:
        among = Matcher(matcher.cells[list(shared)], id_column, may_name_others=True)
        match = among.lines(other.cells[list(shared.values())], other.name)
    except NoMatch:
        return None
    except WhichKey as question:
        if len(question.answers) == 1:  # it is in doubt about one key, and has no two to choose from
            return None
        raise
    is_sure = match.key.ours[0] in ids or (match.places >= 0).mean() > 0.5  # two people may share a name
    names_rows = match.rows.sum() <= _MOST_ROWS_EACH * match.n_found
    return match if (is_sure and names_rows) or is_paper_id(match.key.ours[0]) else None


def _by_content(
    ours: pd.DataFrame, theirs: pd.DataFrame, eligible: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the rows of each that the other has too, unless our own rows agree as often by chance."""
    hashes = pd.util.hash_pandas_object(typed(_stacked(ours, theirs)), index=False).to_numpy()
    our_hashes, their_hashes = np.split(hashes, [len(ours)])
    rows = np.isin(our_hashes, their_hashes) & (True if eligible is None else eligible)
    is_present = np.isin(their_hashes, our_hashes[rows])
    chance = float(pd.Index(our_hashes).duplicated(keep=False).mean())
    is_real = is_beyond_chance(int(is_present.sum()), len(theirs), chance)
    return rows & is_real, is_present & is_real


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


def _join_images(table: Table, other: Table, column: str) -> Joined:
    joined, n_added = _with_files(table, replace(other, cells=other.cells[[FILE, PICTURE]]), PICTURE, column)
    marked = f"{len(other.cells) - n_added:,} marked in {table.name}"
    kind = "negatives" if column == KNOWN_NEGATIVE else "background"
    report = f"{other.name}: {counted(n_added, 'image')} added as {kind}, and {marked}."
    return Joined(joined, CASE_CONTROL, None, report)


def _join_texts(table: Table, other: Table, column: str) -> Joined:
    joined, n_added = _with_files(table, other, TEXT_COLUMN, column)
    marked = f"{len(other.cells) - n_added:,} marked in {table.name}"
    report = f"{other.name}: {counted(n_added, 'text')} added, and {marked}."
    return Joined(joined, CASE_CONTROL if 2 * n_added > len(other.cells) else SINGLE_SAMPLE, FILE, report)
