"""A list's forecast against its outcome, in words, for the dashboard and the report alike."""

from datetime import datetime

from pu_core.errors import counted
from pu_core.evaluation.catalogue import Basis
from pu_core.ranking.outcome import HitRate, ListOutcome
from pu_core.reporting.grades import Figure

BY_RANK = (
    "The share of positives among the rows with a verdict, with 95% intervals. Your verdicts measure it."
)


def outcome_figures(outcome: ListOutcome) -> list[Figure]:
    total, (low, high) = outcome.total, _forecast(outcome)
    basis = Basis.AUDIT if outcome.listed.by_audit else Basis.PRIOR
    figures = [
        Figure(
            "Forecast", "The finds that were expected.", basis, f"{low:,} to {high:,}", "Finds in the list"
        ),
        Figure(
            "Found so far" if outcome.n_open else "Found",
            "The rows of the list with a positive verdict.",
            Basis.VERDICTS,
            f"{total.hits:,}",
            f"{total.value:.0%} of {counted(total.answered, 'verdict')}",
        ),
    ]
    if difference := _difference(outcome):
        gap, least, most = (f"{100 * each:+.0f}" for each in difference)
        meaning = "The hit rate of those who were acted on, less that of the control group."
        figures.append(
            Figure("Acting added", meaning, Basis.VERDICTS, f"{least} to {most} points", f"Best guess {gap}")
        )
    return figures


def outcome_in_words(outcome: ListOutcome) -> str:
    listed, total, size = outcome.listed, outcome.total, len(outcome.classes)
    which = f"The best {size:,} of this ranking"
    if outcome.was_taken:
        day = datetime.fromisoformat(listed.time).astimezone()
        which = f"The list of {size:,} from {day.day} {day:%B %Y} ({listed.run_name})"
    low, high = _forecast(outcome)
    sentences = [f"{which}: the forecast was {low:,} to {high:,} finds, and {total.hits:,} were found."]
    if outcome.n_open:
        sentences.append(f"Of its rows, {outcome.n_open:,} have no verdict yet, and may add to that.")
    if total.hits > high:
        sentences.append(
            "That is above the forecast: there are more hidden positives than the prior allowed."
        )
    elif total.hits + outcome.n_open < low:
        sentences.append(
            "That is below the forecast: the prior was too high, or the known positives untypical."
        )
    elif low <= total.hits <= high - outcome.n_open:
        sentences.append("The forecast held.")
    return " ".join([*sentences, *_control_in_words(outcome)])


def _forecast(outcome: ListOutcome) -> tuple[int, int]:
    """Rounded as it was shown."""
    low, high = (round(float(f"{count:.2g}")) for count in outcome.listed.finds)
    return low, high


def _difference(outcome: ListOutcome) -> tuple[float, float, float] | None:
    groups = outcome.groups()
    return groups[0].above(groups[1]) if groups and all(group.answered for group in groups) else None


def _control_in_words(outcome: ListOutcome) -> list[str]:
    if not (groups := outcome.groups()):
        return []
    if not (difference := _difference(outcome)):
        return [
            "To see what acting achieved, give verdicts for both groups: those acted on, and the control."
        ]
    gap, low, high = difference
    reading = "Acting helped." if low > 0 else "Acting did harm." if high < 0 else "That may be chance."
    return [
        f"Of those acted on, {_rate(groups[0])} were positive, and of the control group {_rate(groups[1])}: "
        f"a difference of {100 * gap:+.0f} points, with a 95% interval of {100 * low:+.0f} to "
        f"{100 * high:+.0f}. {reading}"
    ]


def _rate(rate: HitRate) -> str:
    return f"{rate.value:.0%} ({rate.hits:,} of {rate.answered:,})"
