"""Work for a page that is too heavy for the server. Each job has its own process and result file."""

import hashlib
import json
import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from pydantic import TypeAdapter

from pu_core.errors import InputError
from pu_core.execution.queue import start_process
from pu_core.files import write_bytes, writing
from pu_core.locations import code_stamp
from pu_core.runs.folder import State, beating, is_beating
from pu_core.runs.storage import Storage

if TYPE_CHECKING:
    from pu_core.data.spec import DataSpec
    from pu_core.execution.doctor import Diagnosis
    from pu_core.priors.preview import Preview


class Job(ABC):
    """A subclass says where its files lie and how to compute its result. Its fields are paths or texts."""

    result_suffix: ClassVar[str]
    storage: Storage

    @abstractmethod
    def path(self, suffix: str) -> Path: ...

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

    def failure(self) -> str:
        with suppress(OSError):
            return self.path("failure").read_text(encoding="utf-8")
        return f"Its process stopped without a result. Any details are in {self.path('log')}."

    def start(self) -> None:
        with writing(self.path("heartbeat")):
            self.path("failure").unlink(missing_ok=True)
            self.path("heartbeat").parent.mkdir(parents=True, exist_ok=True)
            self.path("heartbeat").touch()
        storage, *others = vars(self).values()
        start_process(__name__, [type(self).__name__, storage.root, *others], self.path("log"))

    def execute(self) -> None:
        """In the job's own process."""
        with beating(self.path("heartbeat")):
            try:
                write_bytes(self.path(self.result_suffix), self.compute())
            except InputError as error:
                write_bytes(self.path("failure"), str(error).encode(errors="replace"))


@dataclass(frozen=True)
class PreviewJob(Job):
    result_suffix = "json"

    storage: Storage
    key: str  # the hash of its request

    @classmethod
    def asking(cls, storage: Storage, data: "DataSpec") -> Self:
        """The job for this data, which any tab may have started already."""
        request = json.dumps({"pu_studio": code_stamp(), "data": asdict(data.problem())}).encode()
        job = cls(storage, hashlib.sha256(request).hexdigest())
        if not job.path("request").exists():
            with writing(job.path("request")):
                job.path("request").parent.mkdir(parents=True, exist_ok=True)
            write_bytes(job.path("request"), request)
        return job

    def path(self, suffix: str) -> Path:
        return self.storage.root / "cache" / "previews" / f"{self.key}.{suffix}"

    def preview(self) -> "Preview":
        from pu_core.priors.preview import Preview

        return TypeAdapter(Preview).validate_json(self.path(self.result_suffix).read_bytes())

    def compute(self) -> bytes:
        # These take seconds to load, during which the heartbeat must go on.
        from pu_core.data.spec import DataSpec
        from pu_core.priors.preview import preview_priors

        data = TypeAdapter(DataSpec).validate_python(json.loads(self.path("request").read_bytes())["data"])
        return json.dumps(asdict(preview_priors(self.storage.content.dataset(data)))).encode()


@dataclass(frozen=True)
class DoctorJob(Job):
    result_suffix = "json"

    storage: Storage

    def path(self, suffix: str) -> Path:
        return self.storage.root / "cache" / f"doctor.{suffix}"

    def start_afresh(self) -> None:
        if self.state() != State.RUNNING:
            self.path(self.result_suffix).unlink(missing_ok=True)
            self.start()

    def diagnosis(self) -> "Diagnosis":
        from pu_core.execution.doctor import Diagnosis

        return Diagnosis.read(self.path(self.result_suffix).read_bytes())

    def compute(self) -> bytes:
        from pu_core.execution.doctor import Diagnosis

        return json.dumps(Diagnosis.make().to_json()).encode()


if __name__ == "__main__":
    kind, root, *texts = sys.argv[1:]
    globals()[kind](Storage(Path(root)), *texts).execute()
