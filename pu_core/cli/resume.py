"""pu-studio resume"""

import argparse
import sys

from pu_core.cli.outputs import RunOutputs, check_outputs
from pu_core.cli.shared import wait_for
from pu_core.errors import InputError
from pu_core.workspace.results import Results
from pu_core.workspace.run import State
from pu_core.workspace.store import Workspace


def main(arguments: argparse.Namespace) -> int:
    workspace = Workspace.open()
    run = workspace.run(arguments.run_id)
    outputs = RunOutputs.owed_by(run)
    check_outputs(outputs.files if outputs else [])
    # A command that was killed may have left its run finished, or seemingly alive for some seconds more.
    if outputs and run.is_active():
        wait_for(workspace, [run])
    if run.resume():
        wait_for(workspace, [run])
    elif not (outputs and run.state() == State.FINISHED):
        raise InputError(f"The run {run.id} is {run.state()}. Only an interrupted run can be resumed.")
    if run.state() != State.FINISHED:
        failure = run.failure()
        print(f"pu-studio: The run is {run.state()}. {failure.message if failure else ''}", file=sys.stderr)
        return 1
    print(f"Finished. The model is {run.model_path}.")
    if outputs:
        outputs.write(Results(workspace, run))
        print(f"Saved {', '.join(str(path) for path, _ in outputs.files)}.")
    return 0
