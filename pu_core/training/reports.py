"""What training reports of itself, and a run stores. It loads no library."""

from dataclasses import dataclass
from enum import StrEnum

TAKEN = "taken"  # the choice of the network that won


class Ending(StrEnum):
    """Why the search for the best step ended."""

    COMPLETED = "completed"
    NO_PROGRESS = "no progress"
    STOPPED = "stopped"
    DIVERGED = "diverged"


@dataclass(frozen=True)
class LearnerReport:
    """One of the learners that a method tried."""

    learner: str
    choice: str  # what it settled on, in words
    auc: float | None = None  # known positives against unlabeled rows, out of fold
    weight: float | None = None  # its share of the blend
