"""UMAP maps of a finished run, computed in a process of their own and kept in the run's folder."""

import io
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pu_core.execution.queue import start_process
from pu_core.files import write_bytes
from pu_core.workspace.run import Run, State, beating, is_beating
from pu_core.workspace.store import Workspace


@dataclass(frozen=True)
class UmapJob:
    workspace: Workspace
    run: Run
    space: str

    def path(self, suffix: str) -> Path:
        return self.run.folder / f"umap-{self.space}.{suffix}"

    def state(self) -> State | None:
        """None if the job was never started."""
        if self.path("npy").exists():
            return State.FINISHED
        if not self.path("heartbeat").exists():
            return None
        return State.RUNNING if is_beating(self.path("heartbeat")) else State.FAILED

    def start(self) -> None:
        self.path("heartbeat").touch()
        # Compiled code is kept, which turns minutes into seconds from the second map on.
        environment = {"NUMBA_CACHE_DIR": str(self.workspace.root / "cache" / "numba"), **os.environ}
        arguments: list[object] = [self.workspace.root, self.run.folder, self.space]
        start_process("pu_core.execution.umap_job", arguments, self.path("log"), env=environment)

    def coordinates(self) -> np.ndarray:
        """One row for each of `Results.points`."""
        return np.load(self.path("npy"), allow_pickle=False)

    def compute(self) -> None:
        with beating(self.path("heartbeat")):
            from pu_core.explain.embedding import umap_coordinates, vectors
            from pu_core.workspace.results import Results

            results = Results(self.workspace, self.run)
            points = vectors(results.model, results.point_inputs, self.space)
            buffer = io.BytesIO()
            np.save(buffer, umap_coordinates(points, results.spec.seed))
            write_bytes(self.path("npy"), buffer.getvalue())


if __name__ == "__main__":
    UmapJob(Workspace(Path(sys.argv[1])), Run(Path(sys.argv[2])), sys.argv[3]).compute()
