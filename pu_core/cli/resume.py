"""pu-studio resume"""

import argparse
import sys

from pu_core.cli.shared import wait_for
from pu_core.errors import InputError
from pu_core.workspace.run import State
from pu_core.workspace.store import Workspace


def main(arguments: argparse.Namespace) -> int:
    workspace = Workspace.open()
    run = workspace.run(arguments.run_id)
    if not run.resume():
        raise InputError(f"The run {run.id} is {run.state()}. Only an interrupted run can be resumed.")
    wait_for(workspace, [run])
    if run.state() != State.FINISHED:
        failure = run.failure()
        print(f"pu-studio: The run is {run.state()}. {failure.message if failure else ''}", file=sys.stderr)
        return 1
    print(f"Finished. The model is {run.model_path}.")
    return 0
