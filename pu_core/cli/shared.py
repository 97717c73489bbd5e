"""What several subcommands do alike."""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import fields, replace

import pandas as pd
from tqdm import tqdm

from pu_core.errors import InputError
from pu_core.execution import queue
from pu_core.io.tables.formats import NO_HEADER, ReadOptions
from pu_core.io.tables.reader import read_file
from pu_core.workspace.results import Results
from pu_core.workspace.run import Run, State
from pu_core.workspace.store import Workspace


def reading_of(arguments: argparse.Namespace) -> ReadOptions:
    if arguments.header_row is not None and arguments.header_row < 1:
        raise InputError(f"There is no row {arguments.header_row}. Count the header's row from 1.")
    reading = ReadOptions(**{each.name: getattr(arguments, each.name, None) for each in fields(ReadOptions)})
    return replace(reading, separator="\t") if reading.separator == "tab" else reading


def read_edges(arguments: argparse.Namespace) -> pd.DataFrame | None:
    if arguments.edges is None:
        return None
    return read_file(arguments.edges, header_row=NO_HEADER, sheet=arguments.second_sheet).cells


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
