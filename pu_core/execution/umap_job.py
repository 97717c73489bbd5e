"""UMAP maps of a finished run, kept in the run's folder."""

import io
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pu_core.execution.jobs import Job
from pu_core.files import write_bytes
from pu_core.workspace.run import Run
from pu_core.workspace.store import Workspace


@dataclass(frozen=True)
class UmapJob(Job):
    result_suffix = "npy"

    workspace: Workspace
    run: Run
    space: str

    def path(self, suffix: str) -> Path:
        return self.run.folder / f"umap-{self.space}.{suffix}"

    def arguments(self) -> list[object]:
        return [self.workspace.root, self.run.folder, self.space]

    def coordinates(self) -> np.ndarray:
        """One row for each of the run's `Points`."""
        return np.load(self.path(self.result_suffix), allow_pickle=False)

    def progress(self) -> float:
        with suppress(OSError, ValueError):
            return float(self.path("progress").read_bytes())
        return 0.0

    def _report(self, share: float) -> None:
        write_bytes(self.path("progress"), str(share).encode())

    def compute(self) -> bytes:
        # These take seconds to load, during which the heartbeat must go on.
        from pu_core.explain.embedding import umap_coordinates, vectors
        from pu_core.workspace.points import Points
        from pu_core.workspace.results import Results

        results = Results(self.workspace, self.run)
        points = vectors(results.model, Points(results).inputs, self.space)
        buffer = io.BytesIO()
        np.save(buffer, umap_coordinates(points, results.spec.seed, self._report))
        return buffer.getvalue()


if __name__ == "__main__":
    UmapJob(Workspace(Path(sys.argv[1])), Run(Path(sys.argv[2])), sys.argv[3]).execute()
