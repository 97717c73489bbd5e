"""The queue while people work on it. It keeps what is slow to make, and learns as verdicts keep coming."""

import threading
import time
from dataclasses import dataclass, replace

from pu_core.review.card import RowCard, reasons_for
from pu_core.review.progress import ReviewProgress
from pu_core.review.queue import Pool, Queue
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking

# For each further reviewer at work, the seconds between two rounds of learning, and between two sets of
# figures. Otherwise a team would keep the server too busy to hand out rows.
_LEARNING_REST, _FIGURES_REST = 2.0, 0.5
_AT_WORK_SECONDS = 5


@dataclass(frozen=True, eq=False)
class Update:
    """The queue and the figures, as of some moment."""

    stamp: tuple[int, ...]
    queue: Queue
    progress: ReviewProgress
    time: float


class LiveQueue:
    """All the tabs that review a run share one."""

    def __init__(self, ranked: Ranking) -> None:
        self.ranked, self.results = ranked, ranked.results
        self._latest: Update | None = None
        self._so_far: Update | None = None
        self._learning, self._counting, self._hinting = threading.Lock(), threading.Lock(), threading.Lock()
        self._reasons: dict[int, list[str]] = {}
        self.last_verdicts: dict[str, float] = {}  # each tab's, by `time.monotonic`

    def current(self) -> Update:
        """Wait for one that has learned from every verdict."""
        with self._learning:
            stamp, latest = Verdicts.now(self.results).stamp, self._latest
            if latest is None or latest.stamp != stamp:
                latest = self._latest = self._learned(stamp)
            return latest

    def _learned(self, stamp: tuple[int, ...]) -> Update:
        queue = Queue.learn(self.ranked, self._latest.queue.pool if self._latest else Pool.of(self.results))
        return Update(stamp, queue, ReviewProgress.of(self.ranked, queue), time.monotonic())

    def latest(self) -> Update:
        """Only the first is waited for. After that, one that is out of date is renewed in the background."""
        if (latest := self._latest) is None:
            with self._learning:
                latest = self._latest = self._latest or self._learned(Verdicts.now(self.results).stamp)
        elif self.is_behind and not self._learning.locked() and self._has_rested(latest, _LEARNING_REST):
            threading.Thread(target=self._catch_up, daemon=True).start()
        return latest

    def progress_so_far(self) -> ReviewProgress:
        """By every verdict, without waiting for the queue to learn. Only what needs its new model lags."""
        latest = self.latest()
        with self._counting:
            now, last = Verdicts.now(self.results), self._so_far
            if latest.stamp == now.stamp:
                return latest.progress
            if last is None or (last.stamp != now.stamp and self._has_rested(last, _FIGURES_REST)):
                queue = replace(latest.queue, labels=now.labels, hits=now.queue_hits)
                progress = ReviewProgress.of(self.ranked, queue)
                last = self._so_far = Update(now.stamp, queue, progress, time.monotonic())
            return last.progress

    def _has_rested(self, since: Update, seconds: float) -> bool:
        now = time.monotonic()
        at_work = sum(now - each < _AT_WORK_SECONDS for each in list(self.last_verdicts.values()))
        return now - since.time >= seconds * (at_work - 1)

    @property
    def is_behind(self) -> bool:
        return self._latest is None or self._latest.stamp != Verdicts.now(self.results).stamp

    def _catch_up(self) -> None:
        try:
            self.current()
        except Exception:
            self._latest = None  # the next caller then waits, and meets the error where it can be shown

    def hinted_cards(self, rows: list[int]) -> dict[int, RowCard]:
        """With the model's reasons, and the known positives that are most alike."""
        queue = self.latest().queue
        with self._hinting:
            self._reasons.update(reasons_for(self.results, sorted(set(rows) - set(self._reasons))))
            return RowCard.hinted(self.results, queue, {row: self._reasons[row] for row in rows})
