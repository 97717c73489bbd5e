"""Work that is slow, and may be needed again."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class Cache:
    """The latest results of each costly stage. A key must hold all that its result depends on."""

    shared: bool = False  # whether other runs will follow, so that even large results are worth keeping
    _stages: dict[str, list[tuple[object, Any]]] = field(default_factory=dict)

    def get(self, stage: str, key: object, make: Callable[[], T], keep: int = 1) -> T:
        kept = self._stages.setdefault(stage, [])
        if (found := next((each for each in kept if each[0] == key), None)) is None:
            del kept[keep - 1 :]  # first, so that its memory is free for the next one
            found = (key, make())
        kept[:] = [found, *(each for each in kept if each is not found)][:keep]
        return found[1]

    def clear(self) -> None:
        self._stages.clear()


class SharedCache(Cache):
    """For a server's threads. One that asks for what another is making waits for that."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()

    def get(self, stage: str, key: object, make: Callable[[], T], keep: int = 1) -> T:
        with self._lock:
            making, made = super().get(stage, key, lambda: (threading.Lock(), list[T]()), keep)
        with making:
            if not made:
                made.append(make())
        return made[0]
