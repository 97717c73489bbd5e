"""The estimators' preview of some data. It trains, so the server leaves it to a process of its own."""

import hashlib
import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pu_core.execution.jobs import Job
from pu_core.files import write_bytes, writing
from pu_core.locations import code_stamp
from pu_core.records import from_json
from pu_core.workspace.store import Workspace

if TYPE_CHECKING:
    from pu_core.data.spec import DataSpec
    from pu_core.priors.preview import Preview


@dataclass(frozen=True)
class PreviewJob(Job):
    result_suffix = "json"

    workspace: Workspace
    key: str  # the hash of its request

    @classmethod
    def asking(cls, workspace: Workspace, data: "DataSpec") -> Self:
        """The job for this data, which any tab may have started already."""
        request = json.dumps({"pu_studio": code_stamp(), "data": asdict(data.problem())}).encode()
        job = cls(workspace, hashlib.sha256(request).hexdigest())
        if not job.path("request").exists():
            with writing(job.path("request")):
                job.path("request").parent.mkdir(parents=True, exist_ok=True)
            write_bytes(job.path("request"), request)
        return job

    def path(self, suffix: str) -> Path:
        return self.workspace.root / "cache" / "previews" / f"{self.key}.{suffix}"

    def arguments(self) -> list[object]:
        return [self.workspace.root, self.key]

    def preview(self) -> "Preview":
        from pu_core.priors.preview import Preview

        return from_json(Preview, json.loads(self.path(self.result_suffix).read_bytes()))

    def compute(self) -> bytes:
        # These take seconds to load, during which the heartbeat must go on.
        from pu_core.data.spec import DataSpec
        from pu_core.priors.preview import preview_priors

        data = from_json(DataSpec, json.loads(self.path("request").read_bytes())["data"])
        return json.dumps(asdict(preview_priors(self.workspace.content.dataset(data)))).encode()


if __name__ == "__main__":
    PreviewJob(Workspace(Path(sys.argv[1])), sys.argv[2]).execute()
