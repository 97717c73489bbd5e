"""A second file that marks rows of the first: a list of IDs, or a table of rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pu_core.data.columns import typed
from pu_core.data.formats import NO_HEADER
from pu_core.data.ids import places_of
from pu_core.data.names import match_columns
from pu_core.data.pictures import holds_pictures
from pu_core.data.reader import Table
from pu_core.data.roles import KNOWN, LOYAL
from pu_core.data.sources import with_positive_images
from pu_core.errors import InputError, counted, listing
from pu_core.sampling import CASE_CONTROL, SINGLE_SAMPLE

Reader = Callable[..., Table]  # reads one file, given fields of `Reading`
_SAMPLED_IDS = 200


@dataclass(frozen=True)
class Matches:
    rows: np.ndarray  # marks the table's rows that the list names
    id_column: str
    report: str
    is_clean: bool


@dataclass(frozen=True)
class Joined:
    table: Table
    column: str  # the one that marks the second file's rows
    sampling: str  # the usual one for positives that came this way
    id_column: str | None
    report: str
    is_clean: bool = True


def match_ids(cells: pd.DataFrame, read: Reader, id_column: str | None) -> Matches:
    """Find the rows that a file lists. It may have a header or not, and other columns beside the IDs."""
    listed = read(header_row=NO_HEADER)
    candidates = [id_column] if id_column else _unique_columns(cells)
    fits = {
        (ours, theirs): len(set(places_of(column.drop_duplicates().head(_SAMPLED_IDS), cells[ours])) - {-1})
        # A header that names the ID column outweighs small numbers that match by accident.
        + _SAMPLED_IDS * bool(match_columns([ours], column.head(10)))
        for ours in candidates
        for theirs, column in listed.cells.iloc[:, :50].items()
    }
    ours, theirs = max(fits, key=fits.__getitem__, default=(None, listed.cells.columns[0]))
    wanted = listed.cells[theirs][listed.cells[theirs] != ""]
    places = places_of(wanted, cells[ours]) if ours else np.array([-1])
    if ours is None or (places < 0).all():
        among = f"in {listing([ours])} ({listing(cells[ours].head(3))})" if id_column else "in any ID column"
        raise InputError(
            f"Nothing that {listed.name} lists ({listing(wanted.head(3))}) is {among}. "
            "Check that both files use the same IDs, and which column holds them (--id)."
        )
    headings = np.arange(len(wanted)) < np.argmax(places >= 0)
    headings &= ~wanted.str.contains(r"\d").to_numpy() | wanted.str.contains(" ").to_numpy()
    wanted, places = wanted[~headings], places[~headings]
    rows = cells[ours].isin(cells[ours].iloc[places[places >= 0]]).to_numpy()
    lost = wanted[places < 0].unique()
    repeated = wanted[(places >= 0) & pd.Index(places).duplicated()].unique()
    found = len(set(places) - {-1})
    facts = [f"{listed.name}: {counted(found, 'ID')} matched in {listing([ours])}"]
    facts += [f"they name {rows.sum():,} rows"] if rows.sum() > found else []
    facts.append(f"{len(lost):,} unmatched" + (f" ({listing(lost, 3)})" if len(lost) else ""))
    facts.append(f"{len(repeated):,} repeated" + (f" ({listing(repeated, 3)})" if len(repeated) else ""))
    return Matches(rows, ours, "; ".join(facts) + ".", not len(lost) + len(repeated))


def _unique_columns(cells: pd.DataFrame) -> list[str]:
    top = cells.head(5000)
    return [name for name in top if 2 * top[name].nunique() > len(top) and not holds_pictures(top[[name]])][
        :10
    ]


def join(table: Table, read: Reader, column: str, id_column: str | None) -> Joined:
    """Mark a second file's rows in a new column, KNOWN or LOYAL, adding those that the table lacks."""
    if column in table.cells:
        raise InputError(f"{table.name} already has a column {listing([column])}. Use that, or rename it.")
    if holds_pictures(table.cells) and column == KNOWN:
        return Joined(with_positive_images(table, read()), column, CASE_CONTROL, None, "")
    own = table.cells.columns.drop([KNOWN, LOYAL], errors="ignore")
    top = read(header_row=NO_HEADER).cells.head(10).to_numpy().tolist()
    shared = max(len(match_columns(own, row)) for row in top)
    if shared > 1 and 2 * shared > len(own):
        return _join_rows(table, read(), own, column, id_column)
    matches = match_ids(table.cells, read, id_column)
    marked = replace(table, cells=_marked(table.cells, column, matches.rows))
    return Joined(marked, column, SINGLE_SAMPLE, matches.id_column, matches.report, matches.is_clean)


def _marked(cells: pd.DataFrame, column: str, rows: np.ndarray) -> pd.DataFrame:
    return cells.assign(**{column: pd.array(["", "yes"], dtype="str").take(rows.astype(int))})


def _join_rows(table: Table, other: Table, own: pd.Index, column: str, id_column: str | None) -> Joined:
    names = match_columns(own, other.cells.columns)
    lacking = [name for name in own if name not in names]
    theirs = other.cells[list(names.values())].set_axis(list(names), axis=1)
    # A column that only one file has would tell the files apart, and so give the label away.
    ours = table.cells.drop(columns=[name for name in lacking if name != id_column])
    both = pd.concat([ours, theirs], ignore_index=True).fillna("")
    content = pd.util.hash_pandas_object(typed(both[list(names)]), index=False).to_numpy()
    mine, others = content[: len(ours)], content[len(ours) :]
    eligible = (ours[KNOWN] != "").to_numpy() if column == LOYAL and KNOWN in ours else True
    rows, present = np.isin(mine, others) & eligible, np.isin(others, mine[np.isin(mine, others) & eligible])
    # A few rows that agree by chance do not make the file a part of the table.
    if inside := present.mean() > 0.5:
        both = both[np.append(np.ones(len(ours), dtype=bool), ~present)].reset_index(drop=True)
    marks = np.append(rows & inside, np.ones(len(both) - len(ours), dtype=bool))
    report = f"{other.name}: {counted(len(both) - len(ours), 'row')} added, with columns matched by name"
    report += f"; {present.sum():,} were in {table.name} already, and are marked there." if inside else "."
    if lacking:
        report += f" It lacks {listing(lacking)}, which therefore cannot be learned from."
    if extra := [name for name in other.cells if name not in names.values()]:
        report += f" Its own {listing(extra)} had no counterpart."
    joined = replace(table, cells=_marked(both, column, marks), notes=table.notes + other.notes)
    return Joined(joined, column, SINGLE_SAMPLE if inside else CASE_CONTROL, id_column, report, not lacking)
