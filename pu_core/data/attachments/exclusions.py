"""Lists of rows that must stay off every list, such as people who asked not to be contacted."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from pu_core.data.attachments.id_lists import Matches, match_list
from pu_core.data.attachments.key_finder import NoMatch, WhichKey
from pu_core.data.attachments.matching import Matcher, count_with_examples, need_table, unmatched_table
from pu_core.data.attachments.selecting import ALL, OPT_OUTS, RowRule
from pu_core.data.identity import FINGERPRINT, RowIdentity
from pu_core.errors import InputError, counted, listing
from pu_core.io.tables.reader import Table
from pu_core.preparing.names import find_column, match_columns

_HEADER_ROWS = 10


def match_exclusions(
    identity: RowIdentity,
    listed: Table,
    same_version: bool = True,
    answers: tuple[str, ...] = (),
    match: tuple[str, ...] = (),
) -> Matches:
    """The rows that a file names. Its places count only in the version of the table that it was made from."""
    need_table(listed)
    places = column_headed(listed, identity.place_heading) if identity.by_place and not match else None
    if places is not None and same_version:
        return _by_place(identity, listed.name, places)
    fingerprints = column_headed(listed, FINGERPRINT) if identity.content_column else None
    if fingerprints is not None and not same_version:
        return _by_content(identity, listed.name, fingerprints)
    id_column = None if identity.ids is None else find_column(str(identity.id_column), identity.cells)
    # A downloaded list's own columns would find their like in an earlier one that was loaded as data.
    cells = identity.cells.drop(
        columns=[name for name in ("rank", "score") if name != id_column], errors="ignore"
    )
    matcher = Matcher(cells, id_column, match, may_name_others=True)
    try:
        return match_list(matcher, listed, RowRule(if_yes=OPT_OUTS, answers=answers))
    except (NoMatch, WhichKey) as error:
        if isinstance(error, WhichKey) and places is None:
            raise
        why = _why_not(identity, listed, places is not None)
        raise NoMatch(f"{listed.name} excludes nobody: {why}") from None


def column_headed(listed: Table, heading: str) -> pd.Series | None:
    """The filled cells below a heading, in a file that was read as if it had no header."""
    for number, row in enumerate(listed.cells.head(_HEADER_ROWS).to_numpy().tolist()):
        if found := match_columns([heading], row):
            cells = listed.cells.iloc[number + 1 :, row.index(found[heading])]
            return cells[cells != ""]
    return None


def check_answers(answers: Iterable[str], files: Sequence[Table]) -> None:
    """Refuse an answer for `RowRule` that fits no file, since every row would then count."""
    for answer in answers:
        heading = answer.rpartition("=")[0]
        has_column = any(column_headed(each, heading) is not None for each in files)
        if answer != ALL and not (heading.isdigit() or (heading and has_column)):
            raise InputError(
                f"No second file has a column for {listing([answer])}. Give COLUMN=VALUE, or all (--listed)."
            )


def keys_for(match: tuple[str, ...], headings: Sequence[Iterable[str]]) -> list[tuple[str, ...]]:
    """Of several files, a key is for those that have its headings; if none has them, for all."""
    wanted = [part.rpartition("=")[2] for part in match]
    fits = [len(match_columns(wanted, dict.fromkeys(each))) == len(wanted) for each in headings]
    return [match if fit or not any(fits) else () for fit in fits]


def top_cells(listed: Table) -> list[str]:
    """Those among which a list's headings are."""
    return listed.cells.head(_HEADER_ROWS).to_numpy().ravel().tolist()


def _by_place(identity: RowIdentity, name: str, places: pd.Series) -> Matches:
    positions = identity.positions_of(places)
    rows = np.isin(np.arange(len(identity.cells)), positions)
    lost = places[positions < 0].unique()
    report = f"{name}: {counted(int(rows.sum()), 'row')} matched by their place in your file"
    report += f"; {count_with_examples(lost, 'unmatched')}." if len(lost) else "."
    return Matches(rows, report, len(lost) == 0, unmatched=unmatched_table(name, places[positions < 0]))


def _by_content(identity: RowIdentity, name: str, fingerprints: pd.Series) -> Matches:
    rows = identity.fingerprints.isin(fingerprints).to_numpy()
    if not rows.any():
        raise NoMatch(f"{name} excludes nobody: this version of the data has none of its files.")
    return Matches(rows, f"{name}: {counted(int(rows.sum()), 'file')} matched.")


def _why_not(identity: RowIdentity, listed: Table, has_places: bool) -> str:
    if has_places:
        return "it names rows by their places in another version of this data. Give a list of IDs instead."
    if identity.ids is None:
        return (
            f"the data has no ID column, and the file no column {listing([identity.place_heading])}. Keep "
            "that column of a downloaded list, or choose an ID column."
        )
    return (
        f"nothing that it lists ({listing(listed.cells.iloc[:3, 0])}) is in {listing([identity.id_column])} "
        f"({listing(identity.ids.head(3))}). Check that both files use the same IDs."
    )


@dataclass
class ExclusionFilter:
    """One file's exclusions, for a table that comes in batches."""

    listed: Table
    answers: tuple[str, ...] = ()  # as in `RowRule`
    match: tuple[str, ...] = ()
    matched: int = 0
    unmatched: pd.DataFrame | None = None  # the lines that no batch has had so far
    is_sure: bool = False
    refusal: InputError | None = None

    def rows(self, identity: RowIdentity) -> np.ndarray:
        """Mark the excluded in one batch. A place names a row only where there are no IDs."""
        find = partial(match_exclusions, identity, self.listed, identity.ids is None, self.answers)
        try:
            matches = find(self.match)
            self.is_sure = True
        except NoMatch as error:
            self.refusal = self.refusal or InputError(
                f"{error} If none of them is in this data, leave that file out."
            )
            return np.zeros(len(identity.cells), dtype=bool)
        except WhichKey as question:
            if not question.is_chance:
                raise
            # A batch holds too few of them to tell, but all batches together may hold most.
            self.refusal = InputError(question.message)
            matches = find(next(iter(question.answers.values())))
        self.add(replace(self, matched=int(matches.rows.sum()), unmatched=matches.unmatched))
        return matches.rows

    def add(self, other: "ExclusionFilter") -> None:
        """What another made of further batches."""
        self.matched += other.matched
        self.is_sure |= other.is_sure
        self.refusal = other.refusal or self.refusal
        if other.unmatched is not None:
            earlier = other.unmatched if self.unmatched is None else self.unmatched
            self.unmatched = earlier[earlier["data row"].isin(other.unmatched["data row"])]

    @property
    def _lost(self) -> Collection[str]:
        return () if self.unmatched is None else self.unmatched["ID"][self.unmatched["ID"] != ""].unique()

    def check(self) -> None:
        """After the last batch. A list that went out with its opt-outs on it cannot be called back."""
        if not self.matched or not (self.is_sure or self.matched >= 2 * len(self._lost)):
            raise self.refusal or InputError(f"{self.listed.name} excludes nobody. Leave that file out.")

    def report(self) -> str:
        lost = f"; {count_with_examples(self._lost, 'unmatched')}" if len(self._lost) else ""
        return f"{self.listed.name} excludes {counted(self.matched, 'row')}{lost}."


def list_of(identity: RowIdentity, positions: np.ndarray, name: str) -> Table:
    """As a downloaded list would name these rows, and as if that were read without a header."""
    columns = {str(identity.names.name): identity.names.iloc[positions].astype(str).tolist()}
    if identity.by_place:
        columns[identity.place_heading] = list(map(str, identity.places[positions]))
    if identity.content_column:
        columns[FINGERPRINT] = identity.fingerprints_at(positions)
    cells = {str(number): [heading, *own] for number, (heading, own) in enumerate(columns.items(), start=1)}
    return Table(name, pd.DataFrame(cells, dtype="str"))
