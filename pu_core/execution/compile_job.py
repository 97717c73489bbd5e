"""Compiling UMAP in the background, so that it is ready by the time that a user asks for a map."""

import os
import sys
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pu_core.execution.jobs import Job, compiled_folder
from pu_core.workspace.store import Workspace

_FUNCTIONS = 52  # about as many as UMAP compiles and keeps


@cache
def _versions() -> str:
    """Compiled code holds only for these."""
    return "-".join([sys.implementation.cache_tag, *map(version, ("umap-learn", "pynndescent", "numba"))])


@dataclass(frozen=True)
class CompileJob(Job):
    result_suffix = "done"
    workspace: Workspace

    def path(self, suffix: str) -> Path:
        return compiled_folder(self.workspace) / f"umap-{_versions()}.{suffix}"

    def arguments(self) -> list[object]:
        return [self.workspace.root]

    def progress(self) -> float:
        return min(len(list(compiled_folder(self.workspace).glob("*/*.nbi"))) / _FUNCTIONS, 0.99)

    def compute(self) -> bytes:
        import numpy as np

        from pu_core.explain.embedding import umap_coordinates

        umap_coordinates(np.random.default_rng(0).normal(size=(100, 5)), 0, lambda _: None)
        return b""


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(19)  # training comes first
    CompileJob(Workspace(Path(sys.argv[1]))).execute()
