"""The queue while people work on it. It keeps what is slow to make, and learns as verdicts keep coming."""

import threading
import time
from dataclasses import dataclass, replace

import numpy as np

from pu_core.cache import Cache
from pu_core.review.card import RowCard, reasons_for
from pu_core.review.progress import ReviewProgress
from pu_core.review.queue import Pool, Queue
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking

_HELD_SECONDS = 120
_EXPLAINED_AHEAD = 20


@dataclass(frozen=True, eq=False)
class Update:
    """The queue and the figures, as of some moment."""

    stamp: tuple[int, ...]
    queue: Queue
    progress: ReviewProgress


class LiveQueue:
    """All the tabs that review a run share one."""

    def __init__(self, ranked: Ranking) -> None:
        self.ranked, self.results = ranked, ranked.results
        self._latest: Update | None = None
        self._learning = threading.Lock()
        self._so_far = Cache()
        self._reasons: dict[int, list[str]] = {}
        self._shown: dict[str, tuple[list[int], float]] = {}

    def current(self) -> Update:
        """Wait for one that has learned from every verdict."""
        with self._learning:
            stamp, latest = Verdicts.now(self.results).stamp, self._latest
            if latest is None or latest.stamp != stamp:
                queue = Queue.learn(self.ranked, latest.queue.pool if latest else Pool.of(self.results))
                latest = self._latest = Update(stamp, queue, ReviewProgress.of(self.ranked, queue))
            return latest

    def latest(self) -> Update:
        """Only the first is waited for. After that, one that is out of date is renewed in the background."""
        if self._latest is None:
            return self.current()
        if self.is_behind and not self._learning.locked():
            threading.Thread(target=self._catch_up, daemon=True).start()
        return self._latest

    def progress_so_far(self) -> ReviewProgress:
        """By every verdict, without waiting for the queue to learn. Only what needs its new model lags."""
        latest, now = self.latest(), Verdicts.now(self.results)
        if latest.stamp == now.stamp:
            return latest.progress
        queue = replace(latest.queue, labels=now.labels, hits=now.queue_hits)
        return self._so_far.get(
            "progress", (latest.stamp, now.stamp), lambda: ReviewProgress.of(self.ranked, queue)
        )

    @property
    def is_behind(self) -> bool:
        return self._latest is None or self._latest.stamp != Verdicts.now(self.results).stamp

    def _catch_up(self) -> None:
        try:
            while self.is_behind:
                self._explain(self.current().queue.order[:_EXPLAINED_AHEAD].tolist())
        except Exception:
            self._latest = None  # the next caller then waits, and meets the error where it can be shown

    def due_rows(self, is_audit: bool) -> np.ndarray:
        if is_audit:
            return Verdicts.now(self.results).pending_rows
        return self.latest().queue.next_rows(self.results, 1000)

    def still_due(self, rows: list[int], is_audit: bool) -> list[int]:
        now = Verdicts.now(self.results)
        pending, answered = now.pending_rows, now.labels.reviews.answered
        return [row for row in rows if (row in pending) == is_audit and not answered[row]]

    def show_next(self, tab: str, is_audit: bool, count: int, politely: bool = True) -> list[int]:
        """The next rows for one tab. `politely`, they are none that another tab has just been shown."""
        now, due = time.monotonic(), self.due_rows(is_audit).tolist()
        held = {
            row
            for other, (rows, since) in list(self._shown.items())
            if politely and other != tab and now - since < _HELD_SECONDS
            for row in rows
        }
        rows = ([row for row in due if row not in held] or due)[:count]
        self._shown[tab] = (rows, now)
        return rows

    def card(self, row: int, is_audit: bool) -> RowCard:
        if is_audit:
            return RowCard.blind(self.results, row)
        queue = self.latest().queue
        if row not in self._reasons:
            self._explain([row, *self.due_rows(is_audit)[:_EXPLAINED_AHEAD].tolist()])
        return RowCard.hinted(self.results, queue, row, self._reasons[row])

    def _explain(self, rows: list[int]) -> None:
        self._reasons.update(reasons_for(self.results, sorted(set(rows) - set(self._reasons))))
