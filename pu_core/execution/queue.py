"""The queue: one small detached process that hands waiting runs to workers.

A run on its own gets a fresh worker and every core. The runs of a comparison go side by side, a core each, to
workers that keep their libraries and data. No worker meets both torch and XGBoost. One is started ahead of
need, because loading the libraries takes seconds.
"""

import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pu_core.devices import cores, processes_that_fit_gpus
from pu_core.errors import InputError
from pu_core.files import Json
from pu_core.locations import PACKAGE, home
from pu_core.runs.folder import RunFolder, State
from pu_core.runs.outcome import Failure
from pu_core.runs.storage import Storage

STANDBY_SECONDS = 300
_POLL_SECONDS = 0.2
_MOST_SIDE_BY_SIDE = 16
_ALONE_FROM_BYTES = 100 * 1024**2  # of a stored table; each worker holds its own copy


def start_process(module: str, arguments: list[object], log: Path, **options: Any) -> subprocess.Popen[bytes]:
    """Run a module of this package so that it outlives its parent, and Ctrl-C in the parent's terminal."""
    if sys.platform == "win32":
        priority = subprocess.BELOW_NORMAL_PRIORITY_CLASS  # elsewhere, workers lower their own
        options["creationflags"] = (
            subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP | priority
        )
    else:
        options["process_group"] = 0  # in a session of its own, Linux would ignore its low priority
    options.setdefault("stdin", subprocess.DEVNULL)
    # The child has another directory, in which a relative PU_STUDIO_HOME would mean another folder.
    options["env"] = {**os.environ, "PU_STUDIO_HOME": str(home())}
    with log.open("ab") as output:
        command = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.Popen(command, cwd=PACKAGE.parent, stdout=output, stderr=output, **options)


def wake(storage: Storage) -> None:
    """Make sure that the queue is being served, and that a worker stands by for a while."""
    _standby(storage).touch()
    with suppress(Timeout):
        with _lock(storage).acquire(timeout=0):
            pass
        start_process("pu_core.execution.queue", [storage.root], storage.root / "queue.log")


def rest(storage: Storage) -> None:
    """Let the queue's processes end as soon as no run is waiting."""
    _standby(storage).unlink(missing_ok=True)


def serve(storage: Storage) -> None:
    # The second look catches a run that arrived while the lock was being given up.
    while _is_wanted(storage):
        try:
            with _lock(storage).acquire(timeout=1):
                _Dispatcher(storage).serve()
        except Timeout:
            return


def _is_wanted(storage: Storage) -> bool:
    with suppress(FileNotFoundError):
        return bool(storage.waiting()) or time.time() - _standby(storage).stat().st_mtime < STANDBY_SECONDS
    return False


def _standby(storage: Storage) -> Path:
    return storage.root / "standby"


def _lock(storage: Storage) -> FileLock:
    return FileLock(storage.root / "queue.lock")


@dataclass(frozen=True)
class _Needs:
    """Runs with equal needs can share a worker."""

    comparison: str | None = None
    uses_torch: bool | str = False
    scheduler: str | None = None
    is_large: bool = False
    may_use_gpu: bool = False

    @classmethod
    def of(cls, storage: Storage, run: RunFolder) -> "_Needs":
        try:
            record = run.record()
            spec = record.spec
            is_large = storage.content.table_path(spec["data"]["table"]).stat().st_size > _ALONE_FROM_BYTES
            uses_torch = run.id if record.uses_torch is None else record.uses_torch  # then it shares nothing
            return cls(
                comparison=spec.get("comparison"),
                uses_torch=uses_torch,
                scheduler=spec.get("scheduler"),
                is_large=is_large,
                may_use_gpu=spec["device"] != "cpu",
            )
        except (InputError, LookupError, TypeError, OSError):
            return cls()  # its worker will say what is wrong

    @property
    def slots(self) -> int:
        if not self.comparison or self.is_large:
            return 1
        on_gpus = processes_that_fit_gpus() if self.uses_torch and self.may_use_gpu else None
        return min(cores(), _MOST_SIDE_BY_SIDE, on_gpus or cores())


@dataclass(eq=False)
class _Worker:
    process: subprocess.Popen[bytes]
    needs: _Needs | None = None  # None while it stands by
    run: RunFolder | None = None

    def send(self, job: Json) -> None:
        assert self.process.stdin is not None
        with suppress(OSError):  # it is dead already, which `is_alive` reports
            os.write(self.process.stdin.fileno(), json.dumps(job).encode() + b"\n")

    def is_alive(self) -> bool:
        """Also look after its run."""
        if self.run and self.run.cancel_requested():
            self.close()
        alive = self.process.poll() is None
        if self.run and not alive:
            self._end_orphan(self.run)
        if self.run and self.run.has_ended():
            self.run = None
        if self.run:
            with suppress(OSError):
                os.utime(self.run.heartbeat)  # the worker may still be loading
        return alive

    def _end_orphan(self, run: RunFolder) -> None:
        if not run.exists():
            run.delete()  # whatever the worker wrote while the run was being deleted
        elif not run.has_ended():
            message = (
                f"Its process ended without a result (code {self.process.returncode}), perhaps out of memory."
            )
            with suppress(InputError):  # on a full disk, the silent heartbeat tells the same
                if run.cancel_requested():
                    run.end(State.CANCELLED)
                else:
                    run.end(State.INTERRUPTED, Failure(message=message))

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


@dataclass
class _Dispatcher:
    storage: Storage
    workers: list[_Worker] = field(default_factory=list)
    _needs: dict[RunFolder, _Needs] = field(default_factory=dict)
    _turns: Iterator[int] = field(default_factory=itertools.count)

    def serve(self) -> None:
        try:
            while _is_wanted(self.storage) or any(worker.run for worker in self.workers):
                self.workers = [worker for worker in self.workers if worker.is_alive()]
                waiting = self.storage.waiting()
                self._needs = {run: self._needs.get(run) or _Needs.of(self.storage, run) for run in waiting}
                self._retire()
                if not (waiting and self._start(waiting[0])):
                    if not self.workers:
                        self._new_worker()
                    time.sleep(_POLL_SECONDS)
        finally:
            for worker in self.workers:
                if not worker.run:
                    worker.close()

    def _retire(self) -> None:
        """Close the workers that have done their runs, unless their comparison has more for them."""
        for worker in self.workers:
            if worker.needs is None or worker.run:
                continue
            if not (worker.needs.comparison and worker.needs in self._needs.values()):
                worker.close()

    def _new_worker(self) -> _Worker:
        self.workers.append(_Worker(self._process("pu_core.execution.worker")))
        return self.workers[-1]

    def _process(self, module: str) -> subprocess.Popen[bytes]:
        root = self.storage.root
        return start_process(module, [root], root / "queue.log", stdin=subprocess.PIPE)

    def _start(self, run: RunFolder) -> bool:
        """Whether the run has left the queue."""
        needs = self._needs[run]
        if needs.scheduler:
            self._start_relay(needs.scheduler)
            return True
        busy = [worker.needs.slots for worker in self.workers if worker.run and worker.needs]
        if len(busy) >= min([needs.slots, *busy]):
            return False
        if run.claim():
            self._hand_over(run, needs)
        return True

    def _start_relay(self, scheduler: str) -> None:
        """One relay takes all the runs that wait for a cluster."""
        claimed = [
            run.id for run, needs in self._needs.items() if needs.scheduler == scheduler and run.claim()
        ]
        relay = self._process("pu_core.execution.cluster")
        _Worker(relay).send({"scheduler": scheduler, "runs": claimed})

    def _hand_over(self, run: RunFolder, needs: _Needs) -> None:
        idle = [worker for worker in self.workers if not worker.run and worker.process.poll() is None]
        fitting = [worker for worker in idle if worker.needs == needs]
        standing_by = [worker for worker in idle if worker.needs is None]
        worker = next(iter(fitting + standing_by), None) or self._new_worker()
        job: Json = {
            "run": run.id,
            "shared": bool(needs.comparison),
            "threads": max(1, cores() // needs.slots),
        }
        if needs.uses_torch and needs.slots > 1 and worker.needs is None:
            job["turn"] = next(self._turns)  # which GPU it takes, of several
        worker.send(job)
        worker.needs = needs
        worker.run = run


if __name__ == "__main__":
    serve(Storage(Path(sys.argv[1])))
