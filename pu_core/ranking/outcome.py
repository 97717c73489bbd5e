"""What became of a list: its forecast against the verdicts that came back."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.verdicts import NEGATIVE, POSITIVE, UNCHANGED
from pu_core.evaluation.metrics import wilson
from pu_core.ranking.forecast import Forecast
from pu_core.ranking.ranked import RankedRows
from pu_core.ranking.shortlist import Shortlist
from pu_core.workspace.datasets.lists import StoredList

_BANDS = 5
_FEWEST_ANSWERED = 20
_MOSTLY = 0.9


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
        classes = (
            entries["verdict"]
            .map({POSITIVE: 1.0, NEGATIVE: 0.0, UNCHANGED: 0.0})
            .reindex(lines)
            .to_numpy(float)
        )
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
        if not self.listed.control:
            return None
        return HitRate.of(np.delete(self.classes, self.listed.control)), HitRate.of(
            self.classes[self.listed.control]
        )


def remember(shortlist: Shortlist) -> None:
    """Keep a list that the user takes away, with its forecast."""
    dataset = shortlist.results.dataset
    if dataset.is_present():
        dataset.lists.add(_stored(shortlist, shortlist.forecast, len(dataset.verdicts.entries())))


def remember_answered(ranked: RankedRows) -> None:
    """Before training again, keep the outcome of a list that was cut from a ranking by hand."""
    if (outcome := latest_outcome(ranked)) and not outcome.was_taken:
        ranked.results.dataset.lists.add(outcome.listed)


def latest_outcome(ranked: RankedRows) -> ListOutcome | None:
    """Of the data set's lists with verdicts since they were taken, the one that was answered last."""
    dataset = ranked.results.dataset
    if dataset.verdicts.is_empty:
        return None
    lists = dataset.lists.all()

    def find() -> ListOutcome | None:
        entries = dataset.verdicts.entries()
        outcomes = [ListOutcome.of(listed, entries) for listed in reversed(lists)]
        if answered := [each for each in outcomes if each.last_verdict >= each.listed.n_verdicts]:
            times = entries["time"]
            return max(
                answered, key=lambda each: (times[each.last_verdict], each.total.answered, -each.n_open)
            )
        return _answered_top(ranked, entries)

    key = (dataset.verdicts.size, len(lists), len(ranked.ranking))
    return ranked.results.cache.get("outcome", key, find)


def _latest_lines(names: pd.Series, wanted: list[str] | list[int]) -> np.ndarray:
    """For each wanted name, the last line of the log that has it, or -1."""
    latest = names.drop_duplicates(keep="last")
    return pd.Series(latest.index, latest.to_numpy()).reindex(wanted, fill_value=-1).to_numpy(int)


def _answered_top(ranked: RankedRows, entries: pd.DataFrame) -> ListOutcome | None:
    answered = ranked.results.labels_now().reviews.answered[ranked.ranking.index]
    sizes = np.arange(1, len(answered) + 1)
    size = int(sizes[answered & (answered.cumsum() >= _MOSTLY * sizes)].max(initial=0))
    if size < _FEWEST_ANSWERED:
        return None
    top = Shortlist(ranked, size)
    outcome = ListOutcome.of(_stored(top, top.estimate, 0), entries, was_taken=False)
    return outcome if outcome.total.answered else None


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
