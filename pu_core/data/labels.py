"""What is known about the class of each row."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pu_core.data.sampling import CASE_CONTROL, SINGLE_SAMPLE, population_rows
from pu_core.data.verdicts import Reviews
from pu_core.errors import InputError, counted


@dataclass(frozen=True, eq=False)
class Labels:
    """Which rows are known positives, how they were collected, and in Double PU who is loyal.

    Each array has one boolean a row. A positive that review found is not `labeled`, since it is no random
    pick of the positives.
    """

    labeled: np.ndarray  # the known positives; in Double PU, the known interested
    sampling: str
    loyal: np.ndarray  # the known positives that are known to be loyal
    marked_loyal: np.ndarray  # every row that the user marked as loyal, known positive or not
    reviews: Reviews
    loyal_apart: bool = False  # whether the loyal are a sample of their own, and no part of the interested

    @classmethod
    def plain(cls, labeled: np.ndarray, sampling: str) -> Self:
        nobody = np.zeros_like(labeled)
        return cls(labeled, sampling, loyal=nobody, marked_loyal=nobody, reviews=Reviews.none(len(labeled)))

    def __len__(self) -> int:
        return len(self.labeled)

    @property
    def unlabeled(self) -> np.ndarray:
        return ~self.labeled & ~self.reviews.apart

    @property
    def n_labeled(self) -> int:
        return int(self.labeled.sum())

    @property
    def n_unlabeled(self) -> int:
        return int(self.unlabeled.sum())

    @property
    def lowest_prior(self) -> float:
        return self.labeled_share if self.sampling == SINGLE_SAMPLE else 0.0

    @property
    def labeled_share(self) -> float:
        return self.n_labeled / (self.n_labeled + self.n_unlabeled)

    @property
    def population(self) -> np.ndarray:
        """The rows that together form a fair sample of the population."""
        return population_rows(self.labeled, self.sampling) & ~self.reviews.apart

    @property
    def has_loyal(self) -> bool:
        return bool(self.loyal.any())

    @property
    def plain_rows(self) -> np.ndarray:
        """The rows that make an ordinary PU problem: all but a separate sample of the loyal."""
        return ~self.loyal if self.loyal_apart else np.ones_like(self.labeled)

    @property
    def interested(self) -> np.ndarray:
        """The known positives that are a fair sample of all positives."""
        return self.labeled & self.plain_rows

    @property
    def undecided(self) -> np.ndarray:
        """The unlabeled rows whose class no verdict has settled."""
        return self.unlabeled & ~self.reviews.decided

    def with_reviews(self, reviews: Reviews) -> Self:
        return replace(self, reviews=reviews)

    def without_loyalty(self) -> "Labels":
        """The labels of interest alone. Plain ones stay as they are."""
        if not self.marked_loyal.any():
            return self
        return Labels.plain(self.labeled, self.sampling).with_reviews(self.reviews.of_interest())

    def take(self, rows: np.ndarray) -> Self:
        """The labels of some rows, given by number or by a mask."""
        return replace(
            self,
            labeled=self.labeled[rows],
            loyal=self.loyal[rows],
            marked_loyal=self.marked_loyal[rows],
            reviews=self.reviews.take(rows),
        )

    def loyal_among_interested(self) -> "Labels":
        """Among the known positives, the known loyal are the labeled rows of one more PU problem."""
        return Labels.plain(self.loyal[self.labeled], CASE_CONTROL if self.loyal_apart else SINGLE_SAMPLE)


def make_labels(
    labeled: np.ndarray, sampling: str, marked_loyal: np.ndarray | None = None
) -> tuple[Labels, list[str]]:
    """Labels from the user's marks, and what became of any loyal rows that the interested list lacks."""
    plain = Labels.plain(labeled, sampling)
    if marked_loyal is None or not marked_loyal.any():
        return plain, []
    n_marked = counted(int(marked_loyal.sum()), "loyal row")
    outside = marked_loyal & ~labeled
    warnings = []
    if (marked_loyal & labeled).any():
        labels = replace(plain, loyal=marked_loyal & labeled, marked_loyal=marked_loyal)
        if outside.any():
            warnings.append(
                f"The interested list lacks {outside.sum():,} of the {n_marked}. They stay unlabeled and off "
                "every list, because the loyal list must hold only people who are interested "
                f"too; {labels.loyal.sum():,} count as loyal. If the others are interested, add them to that "
                "list."
            )
    else:
        apart = sampling == CASE_CONTROL
        labels = replace(
            plain,
            labeled=labeled | marked_loyal,
            loyal=marked_loyal,
            marked_loyal=marked_loyal,
            loyal_apart=apart,
        )
        reading = "a separate sample of the interested and loyal" if apart else "interested as well"
        warnings.append(f"None of the {n_marked} is in the interested list, so they count as {reading}.")
    if (labels.loyal == labels.labeled).all():
        raise InputError("Every interested row is loyal too, which leaves no targets. Check the two lists.")
    return labels, warnings
