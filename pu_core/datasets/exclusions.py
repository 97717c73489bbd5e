"""Who stays off a data set's lists: those whom its exclusions name, and those who are loyal by now."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pu_core.data.attachments.exclusions import match_exclusions
from pu_core.data.attachments.key_finder import NoMatch, WhichKey
from pu_core.data.definition import Attachment, DatasetDefinition, Purpose
from pu_core.data.identity import RowIdentity
from pu_core.data.label_columns import loyal_rows
from pu_core.data.roles import LOYAL
from pu_core.datasets.assembly import Contribution, answered, own_loyal_column
from pu_core.datasets.building import Build
from pu_core.datasets.content import ContentStore
from pu_core.datasets.sources import Sources
from pu_core.errors import InputError, OpenQuestion
from pu_core.preparing.ids import places_of
from pu_core.preparing.names import match_columns


@dataclass(frozen=True, eq=False)
class Exclusions:
    contributions: tuple[Contribution, ...]
    _rows: np.ndarray

    @classmethod
    def of(cls, attachments: tuple[Attachment, ...], identity: RowIdentity, content: ContentStore) -> Self:
        """A list that names nobody is a question: it may use other IDs, or this table may lack them all."""
        rows = np.zeros(len(identity.cells), dtype=bool)
        contributions = []
        for attachment in attachments:
            try:
                listed = Sources(content).table(attachment.source)
                is_same = attachment.version == identity.version
                matches = match_exclusions(identity, listed, is_same, attachment.listed, attachment.match)
            except InputError as error:
                if isinstance(error, NoMatch) or (isinstance(error, WhichKey) and error.is_chance):
                    contributions.append(_naming_nobody(attachment, error, identity.version))
                    continue
                contributions.append(Contribution.failure(attachment, error))
            else:
                rows |= matches.rows
                answers = answered(attachment, "listed", matches.other_answers)
                contributions.append(
                    Contribution(
                        attachment,
                        matches.report,
                        matches.is_clean,
                        answers=answers,
                        unmatched=matches.unmatched,
                    )
                )
        return cls(tuple(contributions), rows)

    @property
    def rows(self) -> np.ndarray:
        """Mark the table's excluded rows. While a file cannot be applied, there is no list at all."""
        for contribution in self.contributions:
            if contribution.failed:
                raise contribution.stopping_lists()
        return self._rows


def _naming_nobody(attachment: Attachment, error: InputError, version: str) -> Contribution:
    if version and attachment.names_nobody_in == version:
        return Contribution(
            attachment, f"{attachment.source.name}: none of them is in this data, as you said."
        )
    question = OpenQuestion(str(error), "names_nobody_in", {"None of them is in this data": version})
    asked = Contribution.failure(attachment, question)
    return replace(asked, answers=Contribution.failure(attachment, error).answers | asked.answers)


def marks_loyal(definition: DatasetDefinition) -> bool:
    """A benchmark hides some of its marks on purpose, so those do not count."""
    has_marks = definition.attached(Purpose.LOYAL) or own_loyal_column(definition.choices)
    return bool(has_marks) and not definition.choices.masking


def loyal_now(definition: DatasetDefinition, identity: RowIdentity, content: ContentStore) -> np.ndarray:
    """Mark the rows of any version of the data that this definition knows as loyal."""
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
