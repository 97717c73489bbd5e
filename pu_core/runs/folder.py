"""One run's folder, and its state as the files in it tell it.

Whoever creates the heartbeat file owns the run, and alone writes its events and results. Others may
write only its name, its cut-off, its mark for the trash, and the requests `stop`, `cancel` and `interrupt`.
A run with an outcome never changes otherwise, unless it was interrupted and is resumed.
"""

import hashlib
import json
import shutil
import threading
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout

from pu_core.datasets.folders import NamedFolder
from pu_core.errors import InputError
from pu_core.files import Json, write_json, writing
from pu_core.records import Record
from pu_core.runs.events import Event, read_event
from pu_core.runs.outcome import Failure, RunOutcome

FORMAT = 4
SILENCE_SECONDS = 12


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"

    @property
    def is_active(self) -> bool:
        return self in (State.QUEUED, State.RUNNING)


class NewerFormat(InputError):
    """A later version of PU Studio stored it."""


class RunRecord(Record):
    """spec.json. The queue reads it without the libraries, and so without checking the spec."""

    format: int
    created: str
    uses_torch: bool | None = None  # format 1 does not say
    spec: Json


def implied_dataset_id(table: str, label: str) -> str:
    """The data set of a run that names none, as those of formats 1 and 2 do."""
    return hashlib.sha256(f"{table} {label}".encode()).hexdigest()[:10]


def is_beating(heartbeat: Path) -> bool:
    try:
        return time.time() - heartbeat.stat().st_mtime < SILENCE_SECONDS
    except FileNotFoundError:
        return False


@contextmanager
def beating(*heartbeats: Path) -> Iterator[None]:
    """Keep files fresh. A process ID would prove nothing: a dead child lingers, and IDs are reused."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(1):
            for heartbeat in heartbeats:
                with suppress(OSError):  # the run was deleted
                    heartbeat.touch()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@dataclass(frozen=True)
class RunFolder(NamedFolder):
    noun = "run"

    @property
    def created(self) -> datetime:
        """In local time. It is read from the ID, so that even a damaged run has one."""
        return datetime.strptime(self.id[:15] + "Z", "%Y%m%d-%H%M%S%z").astimezone()

    @property
    def heartbeat(self) -> Path:
        return self.folder / "heartbeat"

    @property
    def log(self) -> Path:
        return self.folder / "worker.log"

    @property
    def model_path(self) -> Path:
        return self.folder / "model.pumodel"

    @property
    def rows_path(self) -> Path:
        return self.folder / "rows.parquet"

    @property
    def drawing_path(self) -> Path:
        return self.folder / "drawing.npz"

    @property
    def outputs_path(self) -> Path:
        """The files that a command has yet to write from this run."""
        return self.folder / "outputs.json"

    @property
    def checkpoints(self) -> Path:
        return self.folder / "checkpoints"

    @property
    def events_path(self) -> Path:
        return self.folder / "events.jsonl"

    def frame_path(self, step: int, of_policy: bool = False) -> Path:
        return self.folder / f"{'policy' if of_policy else 'step'}-{step:07d}.pumodel"

    def frame_paths(self, of_policy: bool = False) -> dict[int, Path]:
        paths = sorted(self.folder.glob(f"{'policy' if of_policy else 'step'}-*.pumodel"))
        return {int(path.stem.partition("-")[2]): path for path in paths}

    def exists(self) -> bool:
        return (self.folder / "spec.json").exists()

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """Report whatever goes wrong in reading one of its files as damage to that."""
        try:
            yield
        except InputError:
            raise
        except (OSError, EOFError, ValueError, LookupError, TypeError, zipfile.BadZipFile) as error:
            raise InputError(
                f"The run {self.id} cannot be opened: {name} is damaged. Delete it and train again."
            ) from error

    def _read_json(self, name: str) -> Json:
        with self.reading(name):
            return dict(json.loads((self.folder / name).read_bytes()))

    def record(self) -> RunRecord:
        stored = self._read_json("spec.json")
        if isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
            raise NewerFormat(
                f"The run {self.id} was made by a newer PU Studio. Update PU Studio to open it."
            )
        with self.reading("spec.json"):
            return RunRecord.read(stored)

    def dataset_id(self) -> str | None:
        """None if its record is damaged."""
        with suppress(InputError, LookupError, TypeError, AttributeError):
            return _dataset_id(self)
        return None

    def outcome(self) -> RunOutcome:
        """The results of a finished run."""
        with self.reading("outcome.json"):
            return RunOutcome.read(self._ending()[1])

    def failure(self) -> Failure | None:
        """Why the run has no results, if it said so."""
        if not self.has_ended():
            return None
        state, details = self._ending()
        with self.reading("outcome.json"):
            return Failure.read(details) if details and state != State.FINISHED else None

    def _ending(self) -> tuple[State, Json]:
        stored = self._read_json("outcome.json")
        with self.reading("outcome.json"):
            return State(stored.pop("state")), stored

    def state(self) -> State:
        if self.has_ended():
            return self._ending()[0]
        if self.cancel_requested():
            return self._state_on_request()
        if not self.heartbeat.exists():
            return State.QUEUED
        return State.RUNNING if is_beating(self.heartbeat) else State.INTERRUPTED

    def has_ended(self) -> bool:
        return (self.folder / "outcome.json").exists()

    def is_active(self) -> bool:
        return not self.has_ended() and self.state().is_active

    def is_waiting(self) -> bool:
        return not (self.heartbeat.exists() or self.cancel_requested() or self.has_ended())

    def claim(self) -> bool:
        """Become the owner, unless there is one."""
        try:
            self.heartbeat.touch(exist_ok=False)
        except (FileExistsError, FileNotFoundError):
            return False
        return True

    def owner_lock(self) -> FileLock:
        """Held while the run executes. Unlike the heartbeat, it tells a suspended process from a dead one."""
        return FileLock(self.folder / "owner.lock")

    def append_event(self, event: Event) -> None:
        with writing(self.events_path), self.events_path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(event.to_json(), allow_nan=False) + "\n")

    def events(self) -> list[Event]:
        with self.reading(self.events_path.name), suppress(FileNotFoundError):
            # What follows the last line break is still being written, or never will be finished.
            return [read_event(line) for line in self.events_path.read_bytes().split(b"\n")[:-1]]
        return []

    def end(self, state: State, details: RunOutcome | Failure | None = None) -> None:
        if state == State.CANCELLED:
            state = self._state_on_request()
        if state != State.INTERRUPTED:
            shutil.rmtree(self.checkpoints, ignore_errors=True)
        if self.exists():
            write_json(
                self.folder / "outcome.json", {"state": state, **(details.to_json() if details else {})}
            )

    def resume(self) -> bool:
        """Put an interrupted run back in the queue. Of several who ask at once, one succeeds."""
        self.check_present()
        with FileLock(self.folder / "resume.lock"):
            if self.state() != State.INTERRUPTED:
                return False
            try:
                with self.owner_lock().acquire(timeout=1):
                    pass
            except Timeout as error:
                raise InputError(
                    f"The process of the run {self.id} is suspended, not dead. Let it go on, or end it first."
                ) from error
            for name in (self.events_path.name, "stop", "interrupt", self.heartbeat.name, "outcome.json"):
                (self.folder / name).unlink(missing_ok=True)
        return True

    def request_stop(self) -> None:
        self._request("stop")

    def stop_requested(self) -> bool:
        return (self.folder / "stop").exists()

    def cancel(self) -> None:
        self._request("cancel")

    def interrupt(self) -> None:
        """End it like `cancel`, but keep its checkpoints, so that it can be resumed."""
        self._request("interrupt")

    def cancel_requested(self) -> bool:
        return any((self.folder / name).exists() for name in ("cancel", "interrupt")) or not self.exists()

    def _request(self, name: str) -> None:
        with suppress(FileNotFoundError):  # the run is gone
            (self.folder / name).touch()

    def _state_on_request(self) -> State:
        is_kept = (self.folder / "interrupt").exists() and not (self.folder / "cancel").exists()
        return State.INTERRUPTED if is_kept else State.CANCELLED

    def delete(self) -> None:
        # Without its spec the run is gone for every reader, and its worker gives up.
        (self.folder / "spec.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)


@lru_cache(maxsize=4096)
def _dataset_id(run: RunFolder) -> str:
    """Pages ask this of every run at every click, and it never changes."""
    spec = run.record().spec
    return str(spec.get("dataset") or implied_dataset_id(spec["data"]["table"], spec["data"]["label"]))
