"""A data set's near copies: what was found, what the user has made of it, and how it is shown."""

from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from pu_core.data.columns import TEXT
from pu_core.data.copies import copy_groups
from pu_core.data.dataset import TypedData
from pu_core.data.definition import Choices
from pu_core.data.identity import RowIdentity
from pu_core.data.roles import COPY_GROUP, ColumnProfile
from pu_core.datasets.assembly import Assembly
from pu_core.datasets.content import ContentStore
from pu_core.errors import counted
from pu_core.io.tables.parts import SOURCE_FILE

Groups = dict[str, tuple[int, ...]]  # by its name, the positions of each group's rows


@dataclass(frozen=True)
class Copies:
    groups: Groups = field(default_factory=dict)

    @classmethod
    def of(cls, cells: pd.DataFrame, profiles: dict[str, ColumnProfile]) -> Self:
        return cls(copy_groups(cells, profiles))

    def under(self, choices: Choices) -> Groups:
        apart = set(self.groups if choices.keeps_copies else choices.no_copies)
        return {name: rows for name, rows in self.groups.items() if name not in apart}


def _members(groups: Groups) -> pd.Series:
    """Each row's group, by its position."""
    return pd.Series({row: name for name, rows in groups.items() for row in rows}, dtype="str")


def with_copies(assembly: Assembly, groups: Groups, content: ContentStore) -> Assembly:
    cells = assembly.table.cells
    cells = cells.assign(**{COPY_GROUP: _members(groups).reindex(range(len(cells)), fill_value="").array})
    return replace(assembly, table=replace(assembly.table, cells=cells), digest=content.add_table(cells))


def copies_in_words(groups: Groups, data: TypedData) -> list[str]:
    members = _members(groups)
    known = members[members.index.isin(data.rows[data.labels.labeled])]
    n_known = int(members.isin(known).sum()) - len(known)
    of_known = f", {n_known:,} of them of known positives, which stay off every list" if n_known else ""
    return [
        f"There are near copies of texts: {counted(len(members) - len(groups), 'row')}{of_known}. One row of "
        "each group stands for all (--keep-copies takes each for a case of its own)."
    ]


def copies_table(groups: Groups, identity: RowIdentity, profiles: dict[str, ColumnProfile]) -> pd.DataFrame:
    members = _members(groups)
    positions = members.index.to_numpy(int)
    shown = [name for name, each in profiles.items() if each.kind == TEXT or name == SOURCE_FILE]
    table = identity.cells[shown].iloc[positions].reset_index(drop=True)
    table.insert(0, "group", members.array, allow_duplicates=True)
    table.insert(1, identity.names.name, identity.names.array[positions], allow_duplicates=True)
    return table
