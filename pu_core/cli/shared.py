"""What several subcommands do alike."""

import sys
import time
from collections.abc import Sequence

from tqdm import tqdm

from pu_core.errors import InputError
from pu_core.execution import queue
from pu_core.workspace.results import Results
from pu_core.workspace.run import Run, State
from pu_core.workspace.store import Workspace


def finished_results(workspace: Workspace, run_id: str) -> Results:
    run = workspace.run(run_id)
    if run.state() != State.FINISHED:
        raise InputError(f"The run {run.id} is {run.state()}, and has no results. Name a finished one.")
    return Results(workspace, run)


def wait_for(workspace: Workspace, runs: list[Run]) -> None:
    """The queue's workers train, since trees and networks must not share this process."""
    try:
        with tqdm(total=len(runs), unit="run", leave=False) as bar:
            while active := sum(run.is_active() for run in runs):
                bar.update(len(runs) - active - bar.n)
                queue.wake(workspace)
                time.sleep(0.5)
    except KeyboardInterrupt:
        unfinished = [run for run in runs if run.is_active()]
        for run in unfinished:
            run.interrupt()
        raise KeyboardInterrupt(how_to_resume(unfinished)) from None
    finally:
        queue.rest(workspace)


def tell(kind: str, messages: Sequence[str]) -> None:
    for message in messages:
        print(f"{kind}: {message}", file=sys.stderr)


def how_to_resume(runs: list[Run]) -> str:
    if len(runs) == 1:
        return f"`pu-studio resume {runs[0].id}` goes on from where it was."
    return "`pu-studio runs` lists the unfinished runs, and `pu-studio resume` goes on with one."
