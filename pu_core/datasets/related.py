"""A data set's table with the features of its related tables."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.attachments.joining import with_marks
from pu_core.data.attachments.keys import id_columns
from pu_core.data.definition import Attachment, Choices, DatasetDefinition, Purpose
from pu_core.data.related.events import RelatedTable
from pu_core.data.related.relating import MainTable, Related, paired, prefix_for
from pu_core.data.roles import ID, KNOWN
from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.datasets.assembly import Assembly, Contribution, JoinedLabel, answered, with_own_positives
from pu_core.datasets.content import ContentStore
from pu_core.errors import InputError, listing
from pu_core.io.tables.grid import check_size
from pu_core.preparing.names import match_columns
from pu_core.preparing.pictures import holds_pictures


@dataclass(frozen=True)
class Relating:
    """The part of a definition on which those features depend."""

    attachments: tuple[Attachment, ...]
    choices: Choices
    date_order: str | None

    @classmethod
    def of(cls, definition: DatasetDefinition, assembly: Assembly) -> Self:
        given = definition.choices
        cells = assembly.table.cells
        chosen = [name for name, role in given.roles.items() if role == ID]
        named = [*chosen, given.match_column, assembly.id_column]
        ids = match_columns(filter(None, named), cells).values() or id_columns(cells)
        choices = Choices(match_column=next(iter(ids), None)).with_events_of(given)
        if given.positive_event and given.label not in (None, KNOWN):
            choices = replace(choices, label=given.label, positive=given.positive, unlabeled=given.unlabeled)
        return cls(definition.attached(Purpose.EVENTS), choices, definition.source.reading.dates)

    def add_to(self, assembly: Assembly, content: ContentStore) -> Assembly:
        """A table that cannot be related is reported, and left out."""
        cells = assembly.table.cells
        contributions = []
        added: list[Related] = []
        id_column = self.choices.match_column
        for attachment in self.attachments:
            try:
                related = self._relate(attachment, cells, id_column, content)
                if cells.columns.isin(related.features.columns).any():
                    raise InputError("The table has columns with the names of its features. Rename those.")
                added.append(related)
                width = cells.shape[1] + related.features.shape[1]
                check_size(assembly.table.name, rows=len(cells), columns=width)
            except InputError as error:
                contributions.append(Contribution.failure(attachment, error))
                continue
            cells = pd.concat([cells, related.features], axis=1)
            answers = answered(attachment, "time_column", related.other_answers)
            contributions.append(
                Contribution(
                    attachment, related.report, related.is_clean, answers=answers, unmatched=related.unmatched
                )
            )
        first = contributions[0]  # it also tells of events that make no positives
        if marks := [each.positives for each in added if each.positives is not None]:
            cells = cells if assembly.label else with_own_positives(cells, self.choices)
            cells = with_marks(cells, KNOWN, np.any(marks, axis=0))
            assembly = replace(assembly, label=JoinedLabel(KNOWN), sampling=SINGLE_SAMPLE)
            if not np.any(marks):
                why = "No event makes a row positive. Choose an earlier cut-off or other events."
                contributions[0] = replace(first, report=f"{first.report} {why}", is_clean=False)
        elif (event := self.choices.positive_event) and len(added) == len(self.attachments):
            why = "No table has events."
            if event.column:
                why = f"No table of events has the column {listing([event.column])}."
            contributions[0] = replace(first, report=f"{why} Define the positives anew.", failed=True)
        return replace(
            assembly,
            table=replace(assembly.table, cells=cells),
            digest=content.add_table(cells),
            contributions=(*assembly.contributions, *contributions),
            id_column=id_column,
            recipes=tuple(each.recipe for each in added),
        )

    def _names(self) -> dict[Attachment, str]:
        """Features are called after their table. Two of one name are numbered, by their queries."""
        ordered = sorted(self.attachments, key=lambda each: repr(each.source.query))
        prefixes = [prefix_for(each.name) for each in ordered]
        turns = (prefixes[:place].count(prefix) for place, prefix in enumerate(prefixes))
        return {
            each: f"{prefix[:-2].replace('.', ' ')} {turn + 1}" if turn else each.name
            for each, prefix, turn in zip(ordered, prefixes, turns, strict=True)
        }

    def _relate(
        self, attachment: Attachment, cells: pd.DataFrame, id_column: str | None, content: ContentStore
    ) -> Related:
        if holds_pictures(cells):
            raise InputError("Related tables describe the rows of a table, not images. Remove it.")
        main = MainTable(cells, id_column, self.choices.cutoff, self.date_order)
        event = self.choices.positive_event
        # Which saved recipe is this table's shows only beside the other tables.
        candidates = self.attachments if self.choices.recipes else [attachment]
        names = self._names()
        tables = {each: RelatedTable(names[each], content.batches(each.source.table)) for each in candidates}
        for recipe, table in paired(self.choices.recipes, list(tables.values())):
            if table is tables[attachment]:
                return main.follow(table, recipe, event)
        return main.learn(
            tables[attachment],
            id_column=attachment.id_column,
            time=attachment.time_column,
            positive_event=event,
            is_one_of_several=len(self.attachments) > 1,
            match=attachment.match,
        )
