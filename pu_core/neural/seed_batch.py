"""Runs that train together in one process. Like `checkpoints`, this module loads no torch.

Each run has a thread, and only one thread works at a time. A run that reaches an epoch waits until every
other has too, or has ended. Then the epochs are trained together, and each run goes on with its own.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

_current: ContextVar["SeedBatch | None"] = ContextVar("seed_batch", default=None)


@dataclass(eq=False)
class _Request:
    work: Any
    serve: Callable[[list[Any], dict[Any, Any]], list[Any]]
    answer: Any = None
    is_answered: bool = False


class SeedBatch:
    def __init__(self) -> None:
        self._turn = threading.Condition()
        self._waiting: list[_Request] = []
        self._members = 0
        self._kept: dict[Any, Any] = {}

    @staticmethod
    def current() -> "SeedBatch | None":
        """That of the calling thread."""
        return _current.get()

    def run(self, works: Iterable[Callable[[], Any]]) -> list[Any]:
        """Do all to their ends, and give their results."""
        works = list(works)
        self._members = len(works)
        with ThreadPoolExecutor(len(works)) as threads:
            return list(threads.map(self._take_part, works))

    def _take_part(self, work: Callable[[], Any]) -> Any:
        with self._turn:
            _current.set(self)
            try:
                return work()
            finally:
                self._members -= 1
                self._serve_if_complete()

    def together(self, work: Any, serve: Callable[[list[Any], dict[Any, Any]], list[Any]]) -> Any:
        """Wait for the others. `serve` answers all their works at once, and may keep things in a dict."""
        self._waiting.append(request := _Request(work, serve))
        self._serve_if_complete()
        self._turn.wait_for(lambda: request.is_answered)
        if isinstance(request.answer, Exception):
            raise request.answer
        return request.answer

    def _serve_if_complete(self) -> None:
        if not 0 < len(self._waiting) == self._members:
            return
        requests, self._waiting = self._waiting, []
        try:
            answers = requests[0].serve([request.work for request in requests], self._kept)
        except Exception as error:  # it ends every run that it concerns, each in its own thread
            answers = [error] * len(requests)
        for request, answer in zip(requests, answers, strict=True):
            request.answer = answer
            request.is_answered = True
        self._turn.notify_all()
