"""A worker: loads the libraries, waits for a run's ID on standard input, and executes that run."""

import sys
from pathlib import Path

from pu_core.runs.execute import execute
from pu_core.runs.run import Run
from pu_core.runs.workspace import Workspace

if __name__ == "__main__":
    workspace = Workspace(Path(sys.argv[1]))
    if run_id := sys.stdin.readline().strip():
        execute(workspace, Run(workspace.root / "runs" / run_id))
