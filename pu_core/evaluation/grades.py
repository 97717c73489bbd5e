"""A figure as it is shown anywhere: what it rests on, and how firm it is."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from pu_core.evaluation.catalogue import Basis, Metric

_MEANINGS = {
    Basis.KNOWN_POSITIVES: "“Seen on known positives” is true of the hidden ones only if they are alike.",
    Basis.PRIOR: "“Rests on the prior” needs them to be alike, and the prior to be right as well.",
}


class Doubt(Enum):
    """Why a figure has no best guess: what stands in its place, and the step that would settle it."""

    FEW_POSITIVES = "Too few to say", "Add known positives, or audit 200 rows"
    FEW_FLAGGED = "Too few flagged", "Choose a list or a lower cut-off on the Use page"
    SMALL_AUDIT = "Too few to say", "A larger audit would settle it"
    OPEN_PRIOR = "Not settled", "Give the prior, or audit 200 rows"
    UNFIT_PRIOR = "Not settled", "The prior does not fit the data; audit 200 rows"


@dataclass(frozen=True)
class Figure:
    label: str
    meaning: str
    basis: Basis
    headline: str  # a value if it is firm, a range if it is shaky, and otherwise words
    spread: str  # the range or the best guess, whichever does not lead
    remarks: tuple[str, ...] = ()
    doubt: Doubt | None = None
    bare_guess: str = ""  # `spread` without its condition, for where that stands once for several figures

    @property
    def notes(self) -> list[str]:
        """What stands below the headline, a line each."""
        step = [self.doubt.value[1]] if self.doubt else []
        return [self.basis.words.capitalize(), *filter(None, [self.spread]), *step, *self.remarks]


def graded(
    metric: Metric,
    value: float | None,
    ends: tuple[float, float] | None,
    doubt: Doubt | None = None,
    remarks: Iterable[str] = (),
    may_be_biased: bool = False,
) -> Figure:
    headline, spread, bare_guess = metric.show(value), "", ""
    if value is None or math.isnan(value) or ends is None:
        doubt = None
    else:
        low, high = map(metric.show, ends)
        span = low if low == high else f"{low} to {high}"
        if doubt:
            headline, spread = doubt.value[0], f"Anywhere from {span}"
        elif may_be_biased and low != high:
            errs = "it may be higher" if metric.key == "precision" else "lower"
            bare_guess = f"Best guess {headline}"
            headline, spread = span, f"{headline} if the known ones are typical; if not, {errs}"
        elif metric.width(*ends) > metric.firm_width:
            headline, spread = span, f"Best guess {headline}"
        else:
            spread = f"Range {span}"
    return Figure(
        metric.label, metric.meaning, metric.basis, headline, spread, tuple(remarks), doubt, bare_guess
    )


def doubt_about(
    metric: Metric, ends: tuple[float, float] | None, by_chance: tuple[float, float] | None = None
) -> Doubt | None:
    """`by_chance` is the range as it would be if the prior were certain."""
    if ends is None or not metric.width(*ends) > metric.widest:
        return None
    if metric.basis is Basis.AUDIT:
        return Doubt.SMALL_AUDIT
    return Doubt.FEW_POSITIVES if metric.width(*(by_chance or ends)) > metric.widest else Doubt.OPEN_PRIOR


def ranges_in_words(may_be_biased: bool) -> str:
    if may_be_biased:
        return "Ranges allow for chance, for the prior's range, and for known positives that are not typical."
    return "Ranges allow for chance and for the prior's range. You said that the known positives are typical."


def grades_in_words(bases: Iterable[Basis]) -> str:
    """What the grades among these mean."""
    used = set(bases)
    return " ".join(words for basis, words in _MEANINGS.items() if basis in used)
