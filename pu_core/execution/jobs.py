"""Work for a page that is too heavy for the server. Each job has its own process and result file."""

import os
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from pu_core.errors import InputError
from pu_core.execution.queue import start_process
from pu_core.files import write_bytes, writing
from pu_core.workspace.run import State, beating, is_beating
from pu_core.workspace.store import Workspace


def compiled_folder(workspace: Workspace) -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or workspace.root / "cache" / "numba")


class Job(ABC):
    """A subclass says where its files lie and how to compute its result. Its module runs it as a script."""

    result_suffix: ClassVar[str]
    workspace: Workspace

    @abstractmethod
    def path(self, suffix: str) -> Path: ...

    @abstractmethod
    def arguments(self) -> list[object]:
        """What its module needs to make the job again."""

    @abstractmethod
    def compute(self) -> bytes: ...

    def state(self) -> State | None:
        """None if the job was never started."""
        if self.path(self.result_suffix).exists():
            return State.FINISHED
        if not self.path("heartbeat").exists():
            return None
        is_alive = is_beating(self.path("heartbeat")) and not self.path("failure").exists()
        return State.RUNNING if is_alive else State.FAILED

    def progress(self) -> float | None:
        """The share that is done, if the job can tell."""
        return None

    def failure(self) -> str:
        with suppress(OSError):
            return self.path("failure").read_text(encoding="utf-8")
        return f"Its process stopped without a result. Any details are in {self.path('log')}."

    def start(self) -> None:
        with writing(self.path("heartbeat")):
            self.path("failure").unlink(missing_ok=True)
            self.path("heartbeat").parent.mkdir(parents=True, exist_ok=True)
            self.path("heartbeat").touch()
        # Compiled code is kept, which turns minutes into seconds from the second job on.
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(compiled_folder(self.workspace))}
        start_process(type(self).__module__, self.arguments(), self.path("log"), env=environment)

    def execute(self) -> None:
        """In the job's own process."""
        with beating(self.path("heartbeat")):
            try:
                write_bytes(self.path(self.result_suffix), self.compute())
            except InputError as error:
                write_bytes(self.path("failure"), str(error).encode(errors="replace"))
