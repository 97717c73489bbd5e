"""Who is loyal by what a data set says now, which may be more than a run was told."""

import numpy as np

from pu_core.data.definition import DatasetDefinition, Purpose
from pu_core.data.identity import RowIdentity
from pu_core.data.label_columns import loyal_rows
from pu_core.data.roles import LOYAL
from pu_core.preparing.ids import places_of
from pu_core.preparing.names import match_columns
from pu_core.workspace.content import ContentStore
from pu_core.workspace.datasets.assembly import own_loyal_column
from pu_core.workspace.datasets.building import Build


def marks_loyal(definition: DatasetDefinition) -> bool:
    """A benchmark hides some of its marks on purpose, so those do not count."""
    has_marks = definition.attached(Purpose.LOYAL) or own_loyal_column(definition.choices)
    return bool(has_marks) and not definition.choices.masking


def loyal_now(definition: DatasetDefinition, identity: RowIdentity, content: ContentStore) -> np.ndarray:
    """Mark them in any version of the data."""
    loyal = np.zeros(len(identity.cells), dtype=bool)
    if not marks_loyal(definition):
        return loyal
    build = Build("", definition, content)
    choices, cells = definition.choices, build.joined.table.cells
    for contribution in build.joined.contributions:
        if contribution.failed and contribution.attachment.purpose == Purpose.LOYAL:
            raise contribution.stopping_lists()
    if LOYAL in cells:
        marked = cells[loyal_rows(cells[LOYAL])]
    elif found := match_columns([str(own_loyal_column(choices))], cells):
        marked = cells[loyal_rows(cells[next(iter(found.values()))], choices.positive, choices.loyal_values)]
    else:
        return loyal
    now = RowIdentity(marked, identity.id_column)
    if identity.version == definition.source.version:
        # The rows that second files added may be others than the run had.
        own = marked.index.intersection(build.source_table.cells.index)
        loyal |= identity.cells.index.isin(own)
    if identity.ids is not None and now.ids is not None and not identity.content_column:
        loyal |= places_of(identity.ids, now.ids) >= 0
    return loyal
