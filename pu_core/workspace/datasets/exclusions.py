"""A data set's exclusion lists, applied to one table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pu_core.data.attachments.exclusions import match_exclusions
from pu_core.data.attachments.id_lists import NoMatch
from pu_core.data.definition import Attachment
from pu_core.data.identity import RowIdentity
from pu_core.errors import InputError
from pu_core.workspace.content import ContentStore
from pu_core.workspace.datasets.assembly import Contribution
from pu_core.workspace.datasets.sources import Sources


@dataclass(frozen=True, eq=False)
class Exclusions:
    contributions: tuple[Contribution, ...]
    _rows: np.ndarray

    @classmethod
    def of(cls, attachments: tuple[Attachment, ...], identity: RowIdentity, content: ContentStore) -> Self:
        """A list that names nobody draws a warning, since this month's table may lack them all."""
        rows = np.zeros(len(identity.cells), dtype=bool)
        contributions = []
        for attachment in attachments:
            try:
                listed = Sources(content).table(attachment.source)
                matches = match_exclusions(identity, listed, attachment.version == identity.version)
            except NoMatch as error:
                contributions.append(Contribution(attachment, str(error), is_clean=False))
            except InputError as error:
                contributions.append(Contribution.failure(attachment, error))
            else:
                rows |= matches.rows
                contributions.append(Contribution(attachment, matches.report, matches.is_clean))
        return cls(tuple(contributions), rows)

    @property
    def rows(self) -> np.ndarray:
        """Mark the table's excluded rows. While a file cannot be applied, there is no list at all."""
        for contribution in self.contributions:
            if contribution.failed:
                raise InputError(f"No list is made while an exclusion file is unclear. {contribution.report}")
        return self._rows
