"""What a reviewer can say of a row, and the `Reviews` that training takes those verdicts as."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.copies import on_stand_ins
from pu_core.data.label_columns import MIN_ROWS_OF_EACH
from pu_core.data.roles import KNOWN_NEGATIVE, VERDICT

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
    looks: np.ndarray  # of those, 1 for its first draw, 2 for its first extension, and so on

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
            looks=np.zeros(n_rows, np.int16),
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
    def converted(self) -> np.ndarray:
        """The positives that a list brought out. They are hidden no more, but no fair pick either."""
        return self.positive & self.given

    @property
    def pending(self) -> np.ndarray:
        """The audit's rows that still wait for a verdict."""
        return self.audited & ~self.answered

    @property
    def tail(self) -> float:
        """The chance that the audit's range may leave out at each end. Each further look at it gets less."""
        return 0.025 / max(1, int(self.looks.max(initial=0)))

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


POSITIVE, NEGATIVE, UNSURE = VERDICTS = ("positive", "negative", "unsure")
CLEARED = "cleared"  # takes an earlier verdict back
NOTED = ""  # a note on a row that has no verdict
UNCHANGED = "did not convert"  # the outcome of a row in a control group, which says nothing of its class

# How a row came to be reviewed.
QUEUE = "queue"  # the model picked it, for a list or for the queue
AUDIT = "audit"  # it was drawn at random
SAMPLED = "sample"  # it was drawn at random from a list
LISTED = "list"  # it turned out positive on a list, of whose other rows nothing is known

MARKED, ADDED = "marked", "added"  # a row that a file of negatives named, and one that it brought


def verdicts_for(cells: pd.DataFrame, given: pd.DataFrame | None) -> pd.DataFrame:
    """`verdict` and `picked` by position: those given, or else any that the table holds itself."""
    if given is not None:
        return given
    held = cells.get(VERDICT, pd.Series(dtype="str")).reset_index(drop=True)
    return held[held.isin(VERDICTS)].to_frame("verdict").assign(picked=QUEUE)


def with_converts(verdicts: pd.DataFrame, converts: np.ndarray) -> pd.DataFrame:
    """`verdicts` is indexed by position. One that a review had found stays a find of that."""
    if not len(new := np.setdiff1d(converts, verdicts.index[verdicts["verdict"] == POSITIVE])):
        return verdicts
    finds = pd.DataFrame({"verdict": POSITIVE, "picked": LISTED}, new, dtype="str")
    return pd.concat([verdicts.drop(new, errors="ignore"), finds])


def merged_finds(cells: pd.DataFrame) -> np.ndarray:
    """Mark the rows that a review found, and that workspace format 2 wrote into the label."""
    return _holds(cells, VERDICT, POSITIVE)


def known_later(labeled: np.ndarray, rows: np.ndarray, verdicts: pd.DataFrame | None) -> np.ndarray:
    """Mark the known positives among a table's `rows` that were found before a file called them known.

    A model picked them, so among the known they would make it seem that next to all positives are known.
    """
    found = [] if verdicts is None else verdicts.index[verdicts["verdict"] == POSITIVE]
    later = labeled & np.isin(rows, found)
    return later & ((labeled & ~later).sum() >= MIN_ROWS_OF_EACH)


def added_negatives(cells: pd.DataFrame) -> np.ndarray:
    return _holds(cells, KNOWN_NEGATIVE, ADDED)


def _holds(cells: pd.DataFrame, column: str, value: str) -> np.ndarray:
    return (cells[column] == value).to_numpy() if column in cells else np.zeros(len(cells), dtype=bool)


def reviews_of(
    cells: pd.DataFrame,
    rows: np.ndarray,
    labeled: np.ndarray,
    verdicts: pd.DataFrame | None,
    audit: pd.DataFrame | None,
) -> Reviews:
    """For the `rows` of a table, of which `labeled` are known positives and so take no verdict.

    `verdicts` is indexed by position. `audit` has a `stratum` and a `turn` for each row that was unlabeled
    when it was drawn, and is indexed like `cells`.
    """
    verdicts = on_stand_ins(cells, rows, verdicts_for(cells, verdicts))
    said = verdicts["verdict"]
    positive, negative, unsure = (np.isin(rows, said.index[said == each]) & ~labeled for each in VERDICTS)
    apart = added_negatives(cells)[rows] & ~labeled
    given = apart | (_holds(cells, KNOWN_NEGATIVE, MARKED)[rows] & ~labeled)
    reviews = replace(
        Reviews.none(len(rows)),
        positive=positive & ~given,
        negative=negative | given,
        unsure=unsure & ~given,
        given=given | (positive & np.isin(rows, said.index[verdicts["picked"] == LISTED])),
        apart=apart,
    )
    if audit is None:
        return reviews
    unlabeled = ~labeled & ~apart
    design = audit.reindex(cells.index[rows[unlabeled]])
    if design["stratum"].isna().any():  # it sampled other unlabeled rows than these
        return reviews
    strata = np.full(len(rows), UNSAMPLED, np.int8)
    audited = np.zeros(len(rows), dtype=bool)
    strata[unlabeled] = design["stratum"]
    audited[unlabeled] = design["turn"] >= 0
    looks = np.zeros(len(rows), np.int16)
    looks[unlabeled] = design.get("look", design["turn"] >= 0)
    return replace(reviews, strata=strata, audited=audited, looks=looks)
