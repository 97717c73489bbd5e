"""Work that the next run in the same process may need again."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class Cache:
    """The latest result of each costly stage."""

    shared: bool = False  # whether other runs will follow, so that even large results are worth keeping
    _latest: dict[str, tuple[object, Any]] = field(default_factory=dict)

    def get(self, stage: str, key: object, make: Callable[[], T]) -> T:
        latest = self._latest.get(stage)
        if latest is None or latest[0] != key:
            latest = None  # so that its memory is free for the next one
            self._latest.pop(stage, None)
            latest = self._latest[stage] = (key, make())
        return latest[1]
