"""Lists of rows that must stay off every list, such as people who asked not to be contacted."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pu_core.data.attachments.id_lists import (
    ALL,
    OPT_OUTS,
    Matches,
    NoMatch,
    RowRule,
    count_with_examples,
    match_ids,
    need_table,
)
from pu_core.data.identity import FINGERPRINT, RowIdentity
from pu_core.errors import InputError, counted, listing
from pu_core.io.tables.reader import Table
from pu_core.preparing.cells import as_numbers, holds_numbers
from pu_core.preparing.names import find_column, match_columns
from pu_core.preparing.pictures import holds_pictures

_HEADER_ROWS = 10
_TOP_ROWS = 5000


def match_exclusions(
    identity: RowIdentity, listed: Table, same_version: bool = True, answers: tuple[str, ...] = ()
) -> Matches:
    """The rows that a file names. Its places count only in the version of the table that it was made from."""
    need_table(listed)
    places = column_headed(listed, identity.place_heading) if identity.by_place else None
    if places is not None and same_version:
        return _by_place(identity, listed.name, places)
    fingerprints = column_headed(listed, FINGERPRINT) if identity.content_column else None
    if fingerprints is not None and not same_version:
        return _by_content(identity, listed.name, fingerprints)
    rule = RowRule(if_yes=OPT_OUTS, answers=answers)
    if identity.ids is not None:
        with suppress(NoMatch):
            column = find_column(str(identity.id_column), identity.cells)
            return match_ids(identity.cells, listed, column, rule)
    if columns := _safe_to_match(identity, listed):
        with suppress(NoMatch):
            return match_ids(identity.cells[columns], listed, None, rule, identity.cells.columns)
    raise NoMatch(f"{listed.name} excludes nobody: {_why_not(identity, listed, places is not None)}")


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


def _by_place(identity: RowIdentity, name: str, places: pd.Series) -> Matches:
    positions = identity.positions_of(places)
    rows = np.isin(np.arange(len(identity.cells)), positions)
    lost = places[positions < 0].unique()
    report = f"{name}: {counted(int(rows.sum()), 'row')} matched by their place in your file"
    report += f"; {count_with_examples(lost, 'unmatched')}." if len(lost) else "."
    return Matches(rows, identity.place_heading, report, is_clean=len(lost) == 0)


def _by_content(identity: RowIdentity, name: str, fingerprints: pd.Series) -> Matches:
    rows = identity.fingerprints.isin(fingerprints).to_numpy()
    if not rows.any():
        raise NoMatch(f"{name} excludes nobody: this version of the data has none of its files.")
    return Matches(rows, FINGERPRINT, f"{name}: {counted(int(rows.sum()), 'file')} matched.", is_clean=True)


def _safe_to_match(identity: RowIdentity, listed: Table) -> list[str]:
    """Numbers agree by accident, as ranks do with amounts, so they count only under the same heading."""
    top = identity.cells.head(_TOP_ROWS)
    return [
        name
        for name in top
        if not holds_pictures(top[[name]])
        and name not in ("rank", "score")
        and not match_columns([name], filter(None, [identity.id_column]))
        and (not holds_numbers(top[name], as_numbers(top[name])) or column_headed(listed, name) is not None)
    ]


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
    matched: int = 0
    _why_not: NoMatch | None = None

    def rows(self, identity: RowIdentity) -> np.ndarray:
        """Mark the excluded in one batch. A place names a row only where there are no IDs."""
        try:
            rows = match_exclusions(identity, self.listed, identity.ids is None, self.answers).rows
        except NoMatch as error:
            self._why_not = self._why_not or error
            return np.zeros(len(identity.cells), dtype=bool)
        self.matched += int(rows.sum())
        return rows

    def check(self) -> None:
        """After the last batch. A list that went out with its opt-outs on it cannot be called back."""
        if not self.matched:
            why = self._why_not or f"{self.listed.name} excludes nobody."
            raise InputError(f"{why} If none of them is in this data, leave that file out.")


def list_of(identity: RowIdentity, positions: np.ndarray, name: str) -> Table:
    """As a downloaded list would name these rows, and as if that were read without a header."""
    columns = {str(identity.names.name): identity.names.iloc[positions].astype(str).tolist()}
    if identity.by_place:
        columns[identity.place_heading] = list(map(str, identity.places[positions]))
    if identity.content_column:
        columns[FINGERPRINT] = identity.fingerprints_at(positions)
    cells = {str(number): [heading, *own] for number, (heading, own) in enumerate(columns.items(), start=1)}
    return Table(name, pd.DataFrame(cells, dtype="str"))
