"""Runs on a Dask cluster. Everything travels through Dask, so no disk need be shared.

As a process, this is the relay that owns some runs while the cluster executes them.
"""

import json
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pu_core.errors import InputError, listing
from pu_core.execution.remote import execute_there
from pu_core.files import write_bytes
from pu_core.runs.events import Preparing, read_event
from pu_core.runs.folder import RunFolder, State, beating
from pu_core.runs.outcome import Failure
from pu_core.runs.storage import Storage

if TYPE_CHECKING:
    from distributed import Client, Future

GPU = "GPU"  # the resource that a worker with a GPU declares
_CONNECT_SECONDS = 10


def connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            'A cluster needs Dask. In the folder of PU Studio, run: pip install ".[cluster]"'
        ) from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {listing([address])}. Check that it runs, and its address, such "
            "as tcp://127.0.0.1:8786."
        ) from error


@dataclass
class Relay:
    storage: Storage
    client: "Client"
    _tables: dict[str, "Future"] = field(default_factory=dict)
    _on_gpus: set[RunFolder] = field(default_factory=set)
    _writing: threading.Lock = field(default_factory=threading.Lock)

    def follow(self, runs: list[RunFolder]) -> None:
        """Submit the runs, and any that is stranded again, until all are done."""
        unsent = runs
        futures: dict[RunFolder, Any] = {}
        while unsent or futures:
            for run in unsent:
                if earlier := futures.pop(run, None):
                    earlier.cancel()
                try:
                    futures[run] = self.submit(run)
                except InputError as error:
                    run.end(State.INTERRUPTED if earlier else State.FAILED, Failure(message=str(error)))
            time.sleep(0.2)
            futures = {run: future for run, future in futures.items() if not self.is_done(run, future)}
            unsent = self.stranded(futures)

    def submit(self, run: RunFolder) -> Any:
        record = run.record()
        spec = record.spec
        data = spec["data"]
        digests = [data[key] for key in ("table", "edges", "verdicts", "audit") if data.get(key)]
        for digest in set(digests) - set(self._tables):
            # As a task's result, it is made again if the worker that holds it dies.
            self._tables[digest] = self.client.submit(
                bytes, self.storage.content.table_bytes(digest), key=f"table-{digest}"
            )
        has_gpu = self._has_gpu()
        wants_gpu = record.uses_torch and spec["device"] in ("auto", "cuda")
        if wants_gpu and spec["device"] == "cuda" and not has_gpu:
            raise InputError(f"No worker of the cluster declares a GPU. Start one with --resources {GPU}=1.")
        self.client.subscribe_topic(run.id, partial(self._record, run))
        tables = [self._tables[digest] for digest in digests]
        resources = {GPU: 1} if wants_gpu and has_gpu else None
        if resources:
            self._on_gpus.add(run)
        return self.client.submit(
            execute_there,
            run.id,
            json.dumps(record.to_json()).encode(),
            digests,
            tables,
            pure=False,
            resources=resources,
        )

    def _has_gpu(self) -> bool:
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        return any(worker["resources"].get(GPU) for worker in workers)

    def stranded(self, runs: Iterable[RunFolder]) -> list[RunFolder]:
        """Those that would wait for ever, because the last worker with a GPU has gone."""
        waiting = [run for run in runs if run in self._on_gpus]
        if not waiting or self._has_gpu():
            return []
        self._on_gpus.clear()
        return waiting

    def _record(self, run: RunFolder, message: tuple[float, Any]) -> None:
        event = read_event(message[1])
        with self._writing, suppress(InputError):
            if run.is_active():
                if isinstance(event, Preparing):  # it may be starting again, after its worker died
                    run.events_path.unlink(missing_ok=True)
                run.append_event(event)

    def is_done(self, run: RunFolder, future: Any) -> bool:
        from distributed import Event

        for request, wanted in (("cancel", run.cancel_requested()), ("stop", run.stop_requested())):
            if wanted:
                Event(f"{request}-{run.id}", self.client).set()
        if run.cancel_requested():
            future.cancel()
            return True
        if not future.done():
            return False
        try:
            files = future.result()
        except Exception as error:  # whatever befell the worker, or the connection
            run.end(
                State.INTERRUPTED, Failure(message=f"The cluster lost it ({type(error).__name__}: {error}).")
            )
            return True
        with self._writing:
            # The outcome comes last, since it tells readers that the rest is there.
            for name in sorted(files, key=lambda name: name == "outcome.json"):
                write_bytes(run.folder / Path(name).name, files[name])
        return True


def relay(storage: Storage, address: str, runs: list[RunFolder]) -> None:
    """Take runs that the caller has claimed to their outcomes."""
    with beating(*(run.heartbeat for run in runs)):
        try:
            with connect(address) as client:
                Relay(storage, client).follow(runs)
        except InputError as error:
            for run in filter(RunFolder.is_active, runs):
                run.end(State.FAILED, Failure(message=str(error)))


if __name__ == "__main__":
    opened = Storage(Path(sys.argv[1]))
    job = json.loads(sys.stdin.readline())
    relay(opened, job["scheduler"], [RunFolder(opened.runs_folder / run_id) for run_id in job["runs"]])
