"""What reviewers found out about unlabeled rows, and how those rows came to be reviewed."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

UNSAMPLED = -1  # the stratum of a row that the audit could not have drawn


@dataclass(frozen=True, eq=False)
class Reviews:
    """Each array has one value a row. A reviewed row stays a member of the unlabeled sample."""

    positive: np.ndarray
    negative: np.ndarray
    unsure: np.ndarray
    # Rows that were named because of their class. They teach a ranking, but not how common a class is.
    given: np.ndarray
    apart: np.ndarray  # negatives that were collected apart, and so are no part of the unlabeled sample
    strata: np.ndarray  # of the audit
    audited: np.ndarray  # the rows that the audit drew, answered or not

    @classmethod
    def none(cls, n_rows: int) -> Self:
        nobody = np.zeros(n_rows, dtype=bool)
        return cls(
            positive=nobody,
            negative=nobody,
            unsure=nobody,
            given=nobody,
            apart=nobody,
            strata=np.full(n_rows, UNSAMPLED, np.int8),
            audited=nobody,
        )

    @property
    def decided(self) -> np.ndarray:
        return self.positive | self.negative

    @property
    def answered(self) -> np.ndarray:
        return self.decided | self.unsure

    @property
    def checked(self) -> np.ndarray:
        """The decided rows that were picked before their class was known."""
        return self.decided & ~self.given

    @property
    def pending(self) -> np.ndarray:
        """The audit's rows that still wait for a verdict."""
        return self.audited & ~self.answered

    @property
    def has_audit(self) -> bool:
        """Whether there is a finished one."""
        return bool(self.audited.any() and not self.pending.any())

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    def of_interest(self) -> Self:
        """Double PU's verdicts are on being a target. Of interest, only a positive one says anything."""
        blank = self.none(len(self.strata))
        return replace(blank, positive=self.positive, given=self.positive, apart=self.apart)
