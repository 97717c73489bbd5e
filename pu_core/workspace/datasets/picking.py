"""Storing the rows that a user picks on a page: as known positives, or as exclusions."""

from contextlib import suppress
from dataclasses import replace
from functools import reduce

import numpy as np

from pu_core.data.attachments.ticks import list_of
from pu_core.data.definition import Attachment, DatasetDefinition, Purpose
from pu_core.data.identity import RowIdentity
from pu_core.data.sampling import BIASED, UNSURE
from pu_core.errors import InputError
from pu_core.io.file_sets import FILE
from pu_core.workspace.datasets.assembly import ticked_rows
from pu_core.workspace.datasets.building import Build
from pu_core.workspace.datasets.sources import Sources
from pu_core.workspace.datasets.stored import StoredDataset

TICKS_NAME = "Ticked in a search"


def without_ticks(build: Build) -> Build:
    """The data to search. A build with ticks stores a marked copy of the table, which each tick need not."""
    return replace(build, definition=_unticked(build.definition))


def _unticked(definition: DatasetDefinition) -> DatasetDefinition:
    return reduce(DatasetDefinition.without, definition.attached(Purpose.TICKED), definition)


def ticked(build: Build, definition: DatasetDefinition) -> np.ndarray:
    """Mark those of the source's rows that this definition has ticked."""
    cells = build.source_table.cells
    rows = np.zeros(len(cells), dtype=bool)
    for attachment in definition.attached(Purpose.TICKED):
        with suppress(InputError):  # the data set's page reports it
            rows |= ticked_rows(attachment, definition, cells, Sources(build.content))
    return rows


def tick(dataset: StoredDataset, build: Build, position: int, is_positive: bool) -> None:
    """Change one row's tick, and keep whatever another tab has ticked meanwhile."""
    cells = build.source_table.cells
    id_column = FILE if build.is_images else build.id_column
    identity = RowIdentity(cells, id_column if id_column in cells else None)

    def edit(definition: DatasetDefinition) -> DatasetDefinition:
        if definition.source != build.definition.source:
            raise InputError(
                "This data set has a new version. Look at the page as it is now, and tick again."
            )
        rows = ticked(build, definition)
        earlier = definition.attached(Purpose.TICKED)
        rows[position] = is_positive
        definition = _unticked(definition)
        if not rows.any():
            return definition
        if not earlier and definition.choices.labelling == UNSURE:  # a search finds the obvious ones
            definition = replace(definition, choices=replace(definition.choices, labelling=BIASED))
        source = Sources(build.content).store(list_of(identity, np.flatnonzero(rows), TICKS_NAME))
        return definition.with_attachment(
            Attachment(Purpose.TICKED, source, definition.source.version, identity.id_column)
        )

    dataset.change(edit)


def exclusion_of(identity: RowIdentity, positions: np.ndarray, sources: Sources, name: str) -> Attachment:
    return Attachment(Purpose.EXCLUSIONS, sources.store(list_of(identity, positions, name)), identity.version)
