"""A data set's exclusion lists, applied to one table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pu_core.data.attachments.exclusions import match_exclusions
from pu_core.data.attachments.id_lists import NoMatch
from pu_core.data.definition import Attachment
from pu_core.data.identity import RowIdentity
from pu_core.errors import InputError, OpenQuestion
from pu_core.workspace.content import ContentStore
from pu_core.workspace.datasets.assembly import Contribution, answered
from pu_core.workspace.datasets.sources import Sources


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
                matches = match_exclusions(
                    identity, listed, attachment.version == identity.version, attachment.listed
                )
            except NoMatch as error:
                contributions.append(_naming_nobody(attachment, error, identity.version))
            except InputError as error:
                contributions.append(Contribution.failure(attachment, error))
            else:
                rows |= matches.rows
                answers = answered(attachment, "listed", matches.other_answers)
                contributions.append(
                    Contribution(attachment, matches.report, matches.is_clean, answers=answers)
                )
        return cls(tuple(contributions), rows)

    @property
    def rows(self) -> np.ndarray:
        """Mark the table's excluded rows. While a file cannot be applied, there is no list at all."""
        for contribution in self.contributions:
            if contribution.failed:
                raise contribution.stopping_lists()
        return self._rows


def _naming_nobody(attachment: Attachment, error: NoMatch, version: str) -> Contribution:
    if version and attachment.names_nobody_in == version:
        return Contribution(
            attachment, f"{attachment.source.name}: none of them is in this data, as you said."
        )
    question = OpenQuestion(str(error), "names_nobody_in", {"None of them is in this data": version})
    return Contribution.failure(attachment, question)
