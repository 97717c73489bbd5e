"""The doctor for the dashboard, which must not load torch itself."""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from pu_core.execution.doctor import Diagnosis
from pu_core.execution.jobs import Job
from pu_core.records import from_json
from pu_core.workspace.run import State
from pu_core.workspace.store import Workspace


@dataclass(frozen=True)
class DoctorJob(Job):
    result_suffix = "json"
    workspace: Workspace

    def path(self, suffix: str) -> Path:
        return self.workspace.root / "cache" / f"doctor.{suffix}"

    def arguments(self) -> list[object]:
        return [self.workspace.root]

    def start_afresh(self) -> None:
        if self.state() != State.RUNNING:
            self.path(self.result_suffix).unlink(missing_ok=True)
            self.start()

    def diagnosis(self) -> Diagnosis:
        return from_json(Diagnosis, json.loads(self.path(self.result_suffix).read_bytes()))

    def compute(self) -> bytes:
        return json.dumps(asdict(Diagnosis.make())).encode()


if __name__ == "__main__":
    DoctorJob(Workspace(Path(sys.argv[1]))).execute()
