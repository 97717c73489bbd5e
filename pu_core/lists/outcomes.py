"""How a list turned out: its finds against the forecast, and what acting added."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.verdicts import NEGATIVE, POSITIVE, UNCHANGED
from pu_core.datasets.lists import StoredList, StoredLists
from pu_core.datasets.store import DatasetFolder
from pu_core.evaluation.audit import Count, gap_between
from pu_core.evaluation.catalogue import Basis
from pu_core.evaluation.grades import Figure
from pu_core.evaluation.metrics import wilson
from pu_core.review.log import VerdictLog

BY_RANK = "The share that converted, of those who were acted on, with 95% intervals."
_BANDS = 5
_CLASSES = {POSITIVE: 1.0, NEGATIVE: 0.0, UNCHANGED: 0.0}


@dataclass(frozen=True)
class HitRate:
    positives: int
    answered: int
    rows: int = 0

    @classmethod
    def of(cls, classes: np.ndarray) -> Self:
        return cls(int(np.nansum(classes)), int((~np.isnan(classes)).sum()), len(classes))

    @property
    def value(self) -> float:
        return self.positives / self.answered

    @property
    def ends(self) -> tuple[float, float]:
        return wilson(self.value, self.answered)

    def in_words(self) -> str:
        return f"{self.value:.0%} ({self.positives:,} of {self.answered:,})"

    def above(self, other: "HitRate") -> tuple[float, float, float]:
        """The difference, and the ends of its 95% interval by Newcombe 1998.

        >>> np.round(HitRate(56, 70).above(HitRate(48, 80)), 4).tolist()
        [0.2, 0.0524, 0.3339]
        """
        gap = gap_between(Count(self.value, *self.ends), Count(other.value, *other.ends))
        return gap.value, gap.low, gap.high


@dataclass(frozen=True, eq=False, repr=False)
class ListOutcome:
    listed: StoredList
    classes: np.ndarray  # by rank: 1, 0, or NaN while nothing is known

    def __repr__(self) -> str:
        return self.in_words()

    @property
    def act(self) -> HitRate:
        return HitRate.of(self.classes[~self.listed.is_control])

    @property
    def control(self) -> HitRate:
        return HitRate.of(self.classes[self.listed.is_control])

    @property
    def has_any(self) -> bool:
        return not np.isnan(self.classes).all()

    @property
    def gain(self) -> Count | None:
        """The positives that acting added. It needs outcomes of both groups."""
        act, control = self.act, self.control
        return (
            Count(*(act.rows * each for each in act.above(control)))
            if act.answered and control.answered
            else None
        )

    @property
    def forecast(self) -> tuple[int, int]:
        """For those acted on: their share of the whole list's, give or take the draw of the groups."""
        share = self.act.rows / len(self.classes)
        low, high = (
            share * count
            + sign * 2 * math.sqrt(share * (1 - share) * count * max(0, 1 - count / len(self.classes)))
            for count, sign in zip(self.listed.finds, (-1, 1), strict=True)
        )
        return max(0, math.floor(low)), min(self.act.rows, math.ceil(high))

    def by_rank(self) -> dict[str, HitRate]:
        """For the bands of the list that have outcomes."""
        classes = np.where(self.listed.is_control, np.nan, self.classes)
        edges = np.unique(np.linspace(0, len(classes), _BANDS + 1).round().astype(int))
        rates = {
            f"{start + 1:,} to {end:,}": HitRate.of(classes[start:end]) for start, end in pairwise(edges)
        }
        return {ranks: rate for ranks, rate in rates.items() if rate.answered}

    def figures(self) -> list[Figure]:
        act, (low, high) = self.act, self.forecast
        basis = Basis.AUDIT if self.listed.by_audit else Basis.PRIOR
        among = f"Among the {act.rows:,} to act on"
        figures = [Figure("Forecast", "The finds that were expected.", basis, f"{low:,} to {high:,}", among)]
        if act.answered:
            label = "Found" if act.answered == act.rows else "Found so far"
            share = f"{act.value:.0%} of {act.answered:,}"
            figures.append(
                Figure(
                    label,
                    "Those who were acted on, and converted.",
                    Basis.OUTCOMES,
                    f"{act.positives:,}",
                    share,
                )
            )
        if gain := self.gain:
            meaning = "The finds, less those that the control group says would have come anyway."
            ends = f"{gain.low:,.0f} to {gain.high:,.0f}"
            figures.append(
                Figure("Acting added", meaning, Basis.OUTCOMES, ends, f"Best guess {gain.value:,.0f}")
            )
        return figures

    def in_words(self) -> str:
        listed, act, (low, high) = self.listed, self.act, self.forecast
        start = f"{title_of(listed)}: the forecast was {low:,} to {high:,} finds"
        if not act.answered:
            return f"{start}. Those who were acted on have no outcomes yet."
        sentences, n_open = [f"{start}, and {act.positives:,} were found."], act.rows - act.answered
        if n_open:
            sentences.append(f"Still without an outcome: {n_open:,}.")
        if act.positives > high:
            sentences.append("That is above the forecast: more positives were hidden than the prior allowed.")
        elif act.positives + n_open < low:
            sentences.append(
                "That is below the forecast. More may come late, or not every positive responds."
            )
        elif (
            low <= act.positives <= high - n_open and high - low <= act.rows / 2
        ):  # a wider one could hardly fail
            sentences.append("The forecast held.")
        if gain := self.gain:
            reading = (
                "Acting helped."
                if gain.low > 0
                else "Acting did harm."
                if gain.high < 0
                else "That may be chance."
            )
            sentences.append(
                f"Of those acted on, {act.in_words()} converted, and of the control group "
                f"{self.control.in_words()}. "
                f"So acting added {gain.value:,.0f}, with a 95% interval of {gain.low:,.0f} to "
                f"{gain.high:,.0f}. {reading}"
            )
        elif listed.control:
            sentences.append("To see what acting added, give the control group's outcomes too.")
        return " ".join(sentences)


def title_of(listed: StoredList) -> str:
    return listed.name or f"List of {len(listed.places):,} from {listed.made:%d %b %Y, %H:%M}"


def outcomes_of(dataset: DatasetFolder) -> dict[str, ListOutcome]:
    """By ID, the oldest first. For a list without outcomes, verdicts that came after it stand in."""
    lists, log = StoredLists.of(dataset), VerdictLog.of(dataset)
    entries = log.entries_as_they_stand() if lists.all() else None

    def classes(list_id: str, listed: StoredList) -> np.ndarray:
        if (recorded := lists.outcomes(list_id)).parts or log.is_empty:
            return recorded.classes(len(listed.places))
        return _by_verdicts(listed, entries)

    return {key: ListOutcome(each, classes(key, each)) for key, each in lists.all().items()}


def _by_verdicts(listed: StoredList, entries: pd.DataFrame) -> np.ndarray:
    def latest_lines(names: pd.Series, wanted: list[str] | list[int]) -> np.ndarray:
        latest = names.drop_duplicates(keep="last")
        return pd.Series(latest.index, latest.to_numpy()).reindex(wanted, fill_value=-1).to_numpy(int)

    by_place = latest_lines(entries["row"][entries["version"] == listed.version], listed.places)
    lines = np.maximum(by_place, latest_lines(entries["id"][entries["id"] != ""], listed.ids))
    classes = entries["verdict"].map(_CLASSES).reindex(lines).to_numpy(float)
    return classes if (lines[~np.isnan(classes)] >= listed.n_verdicts).any() else np.full(len(lines), np.nan)


def latest_outcome(dataset: DatasetFolder) -> ListOutcome | None:
    """Of the newest list that has any."""
    return next((each for each in reversed(outcomes_of(dataset).values()) if each.has_any), None)
