"""What became of a list: keeping it, reading its outcomes, and holding those against its forecast."""

import math
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.verdicts import LISTED, NEGATIVE, NOTED, POSITIVE, UNCHANGED
from pu_core.errors import counted
from pu_core.evaluation.catalogue import Basis
from pu_core.evaluation.grades import Figure
from pu_core.evaluation.metrics import wilson
from pu_core.io.tables.reader import Table
from pu_core.lists.shortlist import Shortlist
from pu_core.lists.stored import StoredList, StoredLists
from pu_core.preparing.cells import as_keys
from pu_core.preparing.names import match_columns
from pu_core.review.answers import SPELLINGS, Answers, read_verdicts
from pu_core.review.log import VerdictLog
from pu_core.review.verdicts import Verdicts
from pu_core.runs.forecast import Forecast
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results

BY_RANK = (
    "The share of positives among the rows with a verdict, with 95% intervals. Your verdicts measure it."
)
_BANDS = 5
_FEWEST_ANSWERED = 20
_MOSTLY = 0.9
_CLASSES = {POSITIVE: 1.0, NEGATIVE: 0.0, UNCHANGED: 0.0}


@dataclass(frozen=True)
class HitRate:
    hits: int
    answered: int

    @classmethod
    def of(cls, classes: np.ndarray) -> Self:
        return cls(int(np.nansum(classes)), int((~np.isnan(classes)).sum()))

    @property
    def value(self) -> float:
        return self.hits / self.answered

    @property
    def ends(self) -> tuple[float, float]:
        return wilson(self.value, self.answered)

    def in_words(self) -> str:
        return f"{self.value:.0%} ({self.hits:,} of {self.answered:,})"

    def above(self, other: "HitRate") -> tuple[float, float, float]:
        """The difference, and the ends of its 95% interval by Newcombe 1998.

        >>> np.round(HitRate(56, 70).above(HitRate(48, 80)), 4).tolist()
        [0.2, 0.0524, 0.3339]
        """
        gap, (low, high), (other_low, other_high) = self.value - other.value, self.ends, other.ends
        return (
            gap,
            gap - math.hypot(self.value - low, other_high - other.value),
            gap + math.hypot(high - self.value, other.value - other_low),
        )


@dataclass(frozen=True, eq=False)
class ListOutcome:
    listed: StoredList
    classes: np.ndarray  # by rank: 1, 0, or NaN without a verdict that decides
    last_verdict: int  # the line of the log
    was_taken: bool = True  # if not, it is the top of the ranking, as far as verdicts cover it

    @classmethod
    def of(cls, listed: StoredList, entries: pd.DataFrame, was_taken: bool = True) -> Self:
        """`entries` is the verdict log."""
        by_place = _latest_lines(entries["row"][entries["version"] == listed.version], listed.places)
        lines = np.maximum(by_place, _latest_lines(entries["id"][entries["id"] != ""], listed.ids))
        classes = entries["verdict"].map(_CLASSES).reindex(lines).to_numpy(float)
        return cls(listed, classes, int(lines[~np.isnan(classes)].max(initial=-1)), was_taken)

    @property
    def total(self) -> HitRate:
        return HitRate.of(self.classes)

    @property
    def n_open(self) -> int:
        return len(self.classes) - self.total.answered

    def by_rank(self) -> dict[str, HitRate]:
        """For the bands of the list that have verdicts."""
        edges = np.unique(np.linspace(0, len(self.classes), _BANDS + 1).round().astype(int))
        rates = {
            f"{start + 1:,} to {end:,}": HitRate.of(self.classes[start:end]) for start, end in pairwise(edges)
        }
        return {ranks: rate for ranks, rate in rates.items() if rate.answered}

    def groups(self) -> tuple[HitRate, HitRate] | None:
        """Those who were acted on and the control group, if the list had one."""
        if not (control := self.listed.control):
            return None
        return HitRate.of(np.delete(self.classes, control)), HitRate.of(self.classes[control])

    def _difference(self) -> tuple[float, float, float] | None:
        groups = self.groups()
        return groups[0].above(groups[1]) if groups and all(group.answered for group in groups) else None

    def _forecast(self) -> tuple[int, int]:
        """Rounded as it was shown."""
        low, high = (round(float(f"{count:.2g}")) for count in self.listed.finds)
        return low, high

    def figures(self) -> list[Figure]:
        total, (low, high) = self.total, self._forecast()
        basis = Basis.AUDIT if self.listed.by_audit else Basis.PRIOR
        figures = [
            Figure(
                "Forecast",
                "The finds that were expected.",
                basis,
                f"{low:,} to {high:,}",
                "Finds in the list",
            ),
            Figure(
                "Found so far" if self.n_open else "Found",
                "The rows of the list with a positive verdict.",
                Basis.VERDICTS,
                f"{total.hits:,}",
                f"{total.value:.0%} of {counted(total.answered, 'verdict')}",
            ),
        ]
        if difference := self._difference():
            gap, least, most = (f"{100 * each:+.0f}" for each in difference)
            meaning = "The hit rate of those who were acted on, less that of the control group."
            headline = f"{least} to {most} points"
            figures.append(Figure("Acting added", meaning, Basis.VERDICTS, headline, f"Best guess {gap}"))
        return figures

    def in_words(self) -> str:
        listed, total, size = self.listed, self.total, len(self.classes)
        which = f"The best {size:,} of this ranking"
        if self.was_taken:
            day = datetime.fromisoformat(listed.time).astimezone()
            which = f"The list of {size:,} from {day.day} {day:%B %Y} ({listed.run_name})"
        low, high = self._forecast()
        sentences = [f"{which}: the forecast was {low:,} to {high:,} finds, and {total.hits:,} were found."]
        if self.n_open:
            sentences.append(f"Of its rows, {self.n_open:,} have no verdict yet, and may add to that.")
        if total.hits > high:
            sentences.append(
                "That is above the forecast: there are more hidden positives than the prior allowed."
            )
        elif total.hits + self.n_open < low:
            sentences.append(
                "That is below the forecast: the prior was too high, or the known positives untypical."
            )
        elif low <= total.hits <= high - self.n_open:
            sentences.append("The forecast held.")
        return " ".join([*sentences, *self._control_in_words()])

    def _control_in_words(self) -> list[str]:
        if not (groups := self.groups()):
            return []
        if not (difference := self._difference()):
            return [
                "To see what acting achieved, give verdicts for both groups: those acted on, and the control."
            ]
        gap, low, high = difference
        acted_on, control = (group.in_words() for group in groups)
        reading = "Acting helped." if low > 0 else "Acting did harm." if high < 0 else "That may be chance."
        return [
            f"Of those acted on, {acted_on} were positive, and of the control group {control}: a difference "
            f"of {100 * gap:+.0f} points, with a 95% interval of {100 * low:+.0f} to {100 * high:+.0f}. "
            f"{reading}"
        ]


def _latest_lines(names: pd.Series, wanted: list[str] | list[int]) -> np.ndarray:
    """For each wanted name, the last line of the log that has it, or -1."""
    latest = names.drop_duplicates(keep="last")
    return pd.Series(latest.index, latest.to_numpy()).reindex(wanted, fill_value=-1).to_numpy(int)


def remember(shortlist: Shortlist) -> None:
    """Keep a list that the user takes away, with its forecast."""
    dataset = shortlist.results.dataset
    if dataset.is_present():
        n_verdicts = len(VerdictLog.of(dataset).entries())
        StoredLists.of(dataset).add(_stored(shortlist, shortlist.forecast, n_verdicts))


def remember_answered(ranked: Ranking) -> None:
    """Before training again, keep the outcome of a list that was cut from a ranking by hand."""
    if (outcome := latest_outcome(ranked)) and not outcome.was_taken:
        StoredLists.of(ranked.results.dataset).add(outcome.listed)


def _stored(shortlist: Shortlist, forecast: Forecast, n_verdicts: int) -> StoredList:
    results = shortlist.results
    rows = shortlist.rows[results.labels.unlabeled[shortlist.rows.index]]
    identity, positions = results.identity, results.positions[rows.index]
    return StoredList(
        time=datetime.now(UTC).isoformat(),
        run_id=results.run.id,
        run_name=results.run.name(),
        version=identity.version,
        ids=identity.own_ids(positions),
        places=identity.places[positions].tolist(),
        control=np.flatnonzero(rows["group"] == "control").tolist() if shortlist.control_share else [],
        finds=(float(forecast.finds[1]), float(forecast.finds[2])),
        by_audit=bool(forecast.audit_size),
        n_verdicts=n_verdicts,
    )


def latest_list(results: Results) -> StoredList | None:
    """The last one that was downloaded from this version of the data."""
    lists = reversed(StoredLists.of(results.dataset).all())
    return next((listed for listed in lists if listed.version == results.identity.version), None)


def outcome_columns(table: Table) -> list[str]:
    """The columns that could be read as verdicts. A list's own column of decisions is no outcome."""
    keys = {name: set(as_keys(column).unique()) - {""} for name, column in table.cells.items()}
    own = match_columns(["predicted"], table.cells).values()
    return [name for name, values in keys.items() if values and values <= {*SPELLINGS} and name not in own]


def read_outcomes(
    results: Results,
    table: Table,
    column: str | None,
    of_list: StoredList | None = None,
    key: tuple[str, ...] = (),
) -> Answers:
    """From a file without a column "verdict": by another column or, without one, as a list of finds.

    The rows of `of_list` that were acted on, are no finds and have no verdict yet are then negative.
    """
    cells = table.cells.assign(verdict=table.cells[column] if column else POSITIVE)
    verdicts, match = read_verdicts(results, replace(table, cells=cells), key, may_name_others=True)
    if of_list is not None:
        listed = results.rows_at(results.identity.positions_of(pd.Series(of_list.places)))
        rest = listed[Verdicts.now(results).labels.undecided[listed]].difference(verdicts.index)
        verdicts = pd.concat([verdicts, pd.DataFrame({"verdict": NEGATIVE}, rest)]).fillna("")
    return Answers(with_controls_undecided(results, verdicts), match)


def with_controls_undecided(results: Results, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Nobody acted on a control group, so that one of them did not convert says nothing of its class."""
    now = Verdicts.now(results)
    controls = StoredLists.of(results.dataset).positions_in(results.identity, control=True)
    is_control = np.isin(results.positions[outcomes.index], controls) & ~outcomes.index.isin(now.drawn_rows)
    if not is_control.any():
        return outcomes
    no_verdict = np.where(outcomes.index.isin(now.current.index), NOTED, UNCHANGED)
    return outcomes.assign(
        verdict=outcomes["verdict"].mask(is_control & (outcomes["verdict"] == NEGATIVE), no_verdict),
        picked=np.where(is_control, LISTED, ""),
    )


def latest_outcome(ranked: Ranking) -> ListOutcome | None:
    """Of the data set's lists with verdicts since they were taken, the one that was answered last."""
    dataset = ranked.results.dataset
    if (log := VerdictLog.of(dataset)).is_empty:
        return None
    lists = StoredLists.of(dataset).all()

    def find() -> ListOutcome | None:
        entries = log.entries_as_they_stand()
        outcomes = [ListOutcome.of(listed, entries) for listed in reversed(lists)]
        if answered := [each for each in outcomes if each.last_verdict >= each.listed.n_verdicts]:
            times = entries["time"]
            return max(
                answered, key=lambda each: (times[each.last_verdict], each.total.answered, -each.n_open)
            )
        return _answered_top(ranked, entries)

    return ranked.results.cache.get("outcome", (log.size, len(lists), len(ranked.ranking)), find)


def _answered_top(ranked: Ranking, entries: pd.DataFrame) -> ListOutcome | None:
    answered = Verdicts.now(ranked.results).labels.reviews.answered[ranked.ranking.index]
    sizes = np.arange(1, len(answered) + 1)
    size = int(sizes[answered & (answered.cumsum() >= _MOSTLY * sizes)].max(initial=0))
    if size < _FEWEST_ANSWERED:
        return None
    top = Shortlist(ranked, size)
    outcome = ListOutcome.of(_stored(top, ranked.forecast(size), 0), entries, was_taken=False)
    return outcome if outcome.total.answered else None
