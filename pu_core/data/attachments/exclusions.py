"""Lists of rows that must stay off every list, such as people who asked not to be contacted."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pu_core.data.attachments.id_lists import (
    Matches,
    NoMatch,
    count_with_examples,
    match_ids,
    need_table,
    rejoined,
)
from pu_core.data.identity import RowIdentity
from pu_core.errors import InputError, counted, listing
from pu_core.io.tables.reader import Table
from pu_core.preparing.cells import as_numbers, holds_numbers
from pu_core.preparing.ids import places_of
from pu_core.preparing.names import match_columns
from pu_core.preparing.pictures import holds_pictures

_HEADER_ROWS = 10
_TOP_ROWS = 5000


def match_exclusions(identity: RowIdentity, listed: Table, same_version: bool = True) -> Matches:
    """The rows that a file names. Its places count only in the version of the table that it was made from."""
    need_table(listed)
    places = column_headed(listed, identity.place_heading) if identity.by_place else None
    if places is not None and same_version:
        return _by_place(identity, listed.name, places)
    if identity.ids is not None:
        with suppress(NoMatch):
            return match_ids(identity.cells, listed, identity.id_column)
    if columns := _safe_to_match(identity, listed):
        with suppress(NoMatch):
            return match_ids(identity.cells[columns], listed, None)
    raise NoMatch(f"{listed.name} excludes nobody: {_why_not(identity, listed, places is not None)}")


def column_headed(listed: Table, heading: str) -> pd.Series | None:
    """The filled cells below a heading, in a file that was read as if it had no header."""
    for number, row in enumerate(listed.cells.head(_HEADER_ROWS).to_numpy().tolist()):
        if found := match_columns([heading], row):
            cells = listed.cells.iloc[number + 1 :, row.index(found[heading])]
            return cells[cells != ""]
    return None


def _by_place(identity: RowIdentity, name: str, places: pd.Series) -> Matches:
    positions = identity.positions_of(places)
    rows = np.isin(np.arange(len(identity.cells)), positions)
    lost = places[positions < 0].unique()
    report = f"{name}: {counted(int(rows.sum()), 'row')} matched by their place in your file"
    report += f"; {count_with_examples(lost, 'unmatched')}." if len(lost) else "."
    return Matches(rows, identity.place_heading, report, is_clean=len(lost) == 0)


def _safe_to_match(identity: RowIdentity, listed: Table) -> list[str]:
    """Numbers agree by accident, as ranks do with amounts, so they count only under the same heading."""
    top = identity.cells.head(_TOP_ROWS)
    return [
        name
        for name in top
        if not holds_pictures(top[[name]])
        and name not in ("rank", "score", identity.id_column)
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
    """One file's exclusions, for a table that comes in batches. So its column cannot be found by trial."""

    listed: Table
    matched: int = 0

    def rows(self, names: pd.Series) -> np.ndarray:
        """Mark the excluded among one batch's IDs or places."""
        need_table(self.listed)
        listed = rejoined(self.listed, [names])
        wanted = column_headed(listed, str(names.name))
        is_id = not pd.api.types.is_numeric_dtype(names)
        if wanted is None and not (is_id and listed.cells.shape[1] == 1):
            raise InputError(
                f"{self.listed.name} has no column {listing([names.name])}. Give that heading to the column "
                "that names the rows to exclude."
            )
        rows = places_of(names, listed.cells.iloc[:, 0] if wanted is None else wanted) >= 0
        self.matched += int(rows.sum())
        return rows
