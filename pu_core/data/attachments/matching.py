"""The one matcher: which row of a table each line of a second file names, and a report of that."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.attachments.key_finder import KeyFinder, NoMatch, WhichKey
from pu_core.data.attachments.keys import Columns, Key, Lookup
from pu_core.errors import InputError, counted, listing, told_apart
from pu_core.io.tables.reader import Table
from pu_core.preparing.ids import IdIndex, ids_of, places_of, present_ids
from pu_core.preparing.names import match_columns
from pu_core.preparing.pictures import holds_pictures

UNMATCHED_COLUMNS = ["file", "data row", "ID"]
_HEADER_ROWS = 20
_SAMPLED_IDS = 200
_SEPARATOR = r"[,;|\t]"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# What a spreadsheet takes for a number or a date, what it then writes, and the harm in words.
_DAMAGES = (
    (r"\+?\d{12,}|\d+[Ee]\d+", r"\d(?:[.,]\d+)?E\+\d+", "has rounded"),
    (
        rf"{_MONTH}[A-Za-z]{{0,6}}[- ]?\d{{1,4}}|\d{{1,4}}[-/]\d{{1,2}}(?:[-/]\d{{1,4}})?",
        rf"\d\d?[-. ]+{_MONTH}(?:-\d+)?|{_MONTH}[- ]\d\d|\d\d?[/.]\d\d?[/.]\d{{2,4}}|\d{{4}}-\d\d-\d\d",
        "has made dates of",
    ),
)


@dataclass(frozen=True, eq=False)
class Match:
    name: str
    lines: pd.DataFrame  # below the file's header, indexed by their places there
    key: Key
    index: IdIndex  # of the table's IDs
    places: np.ndarray  # for each line, the position of the first row with its ID, or -1
    by_stem: np.ndarray
    asides: tuple[str, ...] = ()

    def take(self, lines: np.ndarray) -> Self:
        return replace(self, lines=self.lines[lines], places=self.places[lines], by_stem=self.by_stem[lines])

    @cached_property
    def rows(self) -> np.ndarray:
        """Mark the table's rows that the file names."""
        rows = self.index.rows_at(self.places) & (self.index.ids != "").to_numpy()
        rows[self.places[self.places >= 0]] = True
        return rows

    @cached_property
    def ids(self) -> pd.Series:
        """As the file spells them, and blank where one is missing."""
        parts = self.lines[list(self.key.theirs)].astype("str")
        is_missing = (present_ids(ids_of(parts)) == "").to_numpy()
        ids = parts.iloc[:, 0]
        for name in parts.columns[1:]:
            ids = ids + " | " + parts[name]
        return ids.mask(is_missing, "")

    @property
    def unmatched(self) -> pd.DataFrame:
        return unmatched_table(self.name, self.ids[self.places < 0])

    @cached_property
    def repeated(self) -> Collection[str]:
        return self.ids[(self.places >= 0) & pd.Index(self.places).duplicated()].unique()

    @property
    def is_clean(self) -> bool:
        return bool((self.places >= 0).all()) and not len(self.repeated)

    @property
    def n_found(self) -> int:
        return len(pd.unique(self.places[self.places >= 0]))

    def report(self, repeats: bool = True) -> str:
        """Without `repeats`, an ID is meant to have many lines."""
        lost = self.ids[self.places < 0]
        is_plain = self.lines.shape[1] == 1 or len(match_columns(self.key.ours, self.key.theirs)) == len(
            self.key.ours
        )
        source = "" if is_plain else f" from its column {listing(self.key.theirs)}"
        facts = [f"{self.name}: {counted(self.n_found, 'ID')}{source} matched in {listing(self.key.ours)}"]
        if self.rows.sum() > self.n_found:
            facts.append(f"they name {self.rows.sum():,} rows")
        facts.append(count_with_examples(lost[lost != ""].unique(), "unmatched"))
        if repeats:
            facts.append(count_with_examples(self.repeated, "repeated"))
        if n_blank := int((lost == "").sum()):
            facts.append(f"{n_blank:,} without an ID")
        sentences = ["; ".join(facts) + ".", *self.asides]
        if self.by_stem.any():
            first = self.by_stem.argmax()
            sentences.append(
                f"{self.by_stem.sum():,} matched by their stem, as {listing([self.ids.iloc[first]])} did "
                f"{listing([self.index.ids.iloc[self.places[first]]])}."
            )
        return " ".join(sentences)


def unmatched_table(name: str, ids: pd.Series) -> pd.DataFrame:
    """`ids` are indexed by their places below the file's header."""
    return pd.DataFrame(dict(zip(UNMATCHED_COLUMNS, (name, ids.index + 1, ids.array), strict=True)))


def all_unmatched(tables: Iterable[pd.DataFrame | None]) -> pd.DataFrame:
    found = [table for table in tables if table is not None and len(table)]
    return pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=UNMATCHED_COLUMNS)


def count_with_examples(ids: Collection[object], adjective: str) -> str:
    """
    >>> count_with_examples(["a7", "b2"], "unmatched"), count_with_examples([], "repeated")
    ('2 unmatched ("a7", "b2")', '0 repeated')
    """
    count = f"{len(ids):,} {adjective}"
    return f"{count} ({listing(ids, 3)})" if len(ids) else count


def data_rows(places: pd.Index) -> str:
    """Rows of the user's file, counted below its header."""
    shown = ", ".join(map(str, places[:5] + 1)) + (
        f" and {len(places) - 5:,} more" if len(places) > 5 else ""
    )
    return f"data row {shown}" if len(places) == 1 else f"data rows {shown}"


@dataclass(frozen=True, eq=False)
class Matcher:
    """`chosen` has the user's own key, as COLUMN or COLUMN=THEIR_COLUMN for each of its parts."""

    cells: pd.DataFrame
    id_column: str | None = None
    chosen: tuple[str, ...] = ()
    may_name_others: bool = False  # whether the file is also about cases that the table was never to have

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self.cells, self.id_column)

    def lines(self, lines: pd.DataFrame, name: str) -> Match:
        """For a table under its headings."""
        if lines.empty:
            raise NoMatch(f"{name} has a header, and lists nothing below it. Check the file.")
        finder = KeyFinder(self._columns, lines, name, self.may_name_others)
        try:
            best, *others = [finder.chosen(self.chosen)] if self.chosen else finder.find()
        except (NoMatch, WhichKey):
            for lookup in finder.tried():
                check_undamaged(lookup, lines.index, name)
            raise
        check_undamaged(best, lines.index, name)
        places, by_stem = best.found
        asides = []
        for other in others:
            # Another key stands in where either file lacks the first, and never against it.
            lacks = (best.wanted == "").to_numpy() | (best.index.ids == "").to_numpy()[other.places]
            if (more := (places < 0) & (other.places >= 0) & lacks).any():
                places = np.where(more, other.places, places)
                asides.append(
                    f"Of those, {more.sum():,} lack that ID, and matched in {listing(other.key.ours)}."
                )
        return Match(name, lines, best.key, best.index, places, by_stem, tuple(asides))

    def listed(self, listed: Table) -> Match:
        """For a file that was read with NO_HEADER. It may have one, and a title above that."""
        need_table(listed)
        errors = []
        for cells in self._cuts(listed.cells):
            try:
                return self._below_header(cells, listed.name)
            except NoMatch as error:
                errors.append(error)
        raise errors[0]

    def _cuts(self, cells: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """The reader cannot know whether a separator or a space belongs to the IDs, as in KN0;100."""
        ours = self.cells.head(_SAMPLED_IDS).select_dtypes("str")
        for name in ours.columns[
            [column.str.contains(_SEPARATOR).mean() > 0.5 for _, column in ours.items()]
        ]:
            if ours[name].str.len().median() < 80:
                whole = pd.Series(map(",".join, cells.to_numpy().tolist()), cells.index, "str")
                places = places_of(_without_separators(whole), _without_separators(self.cells[name]))
                if (places >= 0).any():
                    yield whole.mask(places >= 0, self.cells[name].to_numpy()[places]).to_frame()
        yield cells.T.reset_index(drop=True) if len(cells) == 1 and cells.shape[1] > 2 else cells
        if cells.shape[1] == 1 and cells.iloc[:, 0].str.contains(" ").any():
            yield cells.iloc[:, 0].str.split(n=10, expand=True).fillna("")

    def _below_header(self, cells: pd.DataFrame, name: str) -> Match:
        names = [*self.cells.columns, *(answer.rpartition("=")[2] for answer in self.chosen)]
        names = [each for each in names if not each.isdigit()]
        top = cells.head(_HEADER_ROWS).to_numpy().tolist()
        counts = [len(match_columns(names, filter(None, row))) for row in top]
        header = int(np.argmax(counts)) if any(counts) else None
        if header is None:
            header = self._header_above_ids(cells, name)
        return self.lines(_under(cells, header), name)

    def _header_above_ids(self, cells: pd.DataFrame, name: str) -> int | None:
        """The last of the first rows that is no ID: none of the table's, and not even shaped like one."""
        finder = KeyFinder(self._columns, _under(cells.head(10 * _SAMPLED_IDS), None), name)
        if (lookup := finder.fullest()) is None:
            return 0 if len(cells) > 1 and cells.iloc[0].str.fullmatch(r"[^\d@]*").all() else None
        above, ids = lookup.wanted[: np.argmax(lookup.places >= 0)], lookup.wanted[lookup.places >= 0]
        has_digit, has_space = (above.str.contains(pattern).to_numpy() for pattern in (r"\d", " "))
        # Where IDs are plain words or names, only the first cell can be told from them.
        stands_out = np.arange(len(above)) == 0
        stands_out |= ~has_digit & bool(ids.str.contains(r"[\d@]").all())
        stands_out |= has_space & (not ids.str.contains(" ").any())
        is_heading = stands_out & (~has_digit | has_space) & ~above.str.fullmatch(r"\S+@\S+|").to_numpy()
        return int(np.flatnonzero(is_heading)[-1]) if is_heading.any() else None


def _under(cells: pd.DataFrame, header: int | None) -> pd.DataFrame:
    """The rows below a header. A column without a heading is named by its number."""
    numbers = [str(place + 1) for place in range(cells.shape[1])]
    if header is None:
        return cells.set_axis(numbers, axis=1)
    headings = told_apart(text or number for text, number in zip(cells.iloc[header], numbers, strict=True))
    below = cells.iloc[header + 1 :]
    below = below[(below != cells.iloc[header]).any(axis=1)]
    return below.set_axis(headings, axis=1).set_axis(below.index - cells.index[header] - 1)


def _without_separators(ids: pd.Series) -> pd.Series:
    return ids.str.replace(f" *{_SEPARATOR}+ *", ",", regex=True).str.strip(",")


def need_table(listed: Table) -> None:
    if holds_pictures(listed.cells):
        raise InputError(f"{listed.name} holds images, but a list is needed here. Give a CSV or Excel file.")


def check_undamaged(lookup: Lookup, places: pd.Index, name: str) -> None:
    """Refuse IDs that a spreadsheet has destroyed: they would find no row, or a neighbour's."""
    wanted, ours = lookup.wanted.set_axis(places), lookup.index.ids
    lost = wanted[lookup.places < 0]
    harms = {}
    for fragile, written, harm in _DAMAGES:
        damaged = lost[lost.str.fullmatch(written)]
        if len(damaged) and ours.str.fullmatch(fragile).any() and not ours.str.fullmatch(written).any():
            harms[harm] = damaged
    # A spreadsheet keeps 15 digits, and writes zeros for the rest.
    long = wanted[wanted.str.fullmatch(r"[1-9]\d{15,}")]
    is_cut = long.index.isin(lost.index).any() and long.str.fullmatch(r"\d{15}0+").all()
    if is_cut and ours.str.slice(0, 15).isin(long.str.slice(0, 15)).any():
        harms["has put zeros at the end of"] = long
    for harm, damaged in harms.items():
        raise InputError(
            f"A spreadsheet {harm} IDs in {name}, in {data_rows(damaged.index)} ({listing(damaged, 3)}), and "
            "they cannot be restored. Make the file again with that column as text; an Excel download has "
            "it so."
        )
