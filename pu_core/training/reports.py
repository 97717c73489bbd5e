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


def network_in_words(networks: list[LearnerReport]) -> str:
    """Which network a run chose for its images, and why."""
    if not networks:
        return ""
    taken, *others = sorted(networks, key=lambda network: network.choice != TAKEN)
    if not others:
        return f"It took the {taken.learner}, since too few positives are known to try a CNN."
    return (
        f"It took the {taken.learner} after a short trial, with a proxy AUC of {taken.auc:.3f} out of fold "
        f"against {others[0].auc:.3f} for the {others[0].learner}."
    )
