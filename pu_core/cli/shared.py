"""What several subcommands do alike."""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from pu_core.errors import InputError
from pu_core.execution import queue
from pu_core.io.tables.formats import NO_HEADER, ReadOptions
from pu_core.io.tables.reader import read_file
from pu_core.workspace.run import Run
from pu_core.workspace.store import Workspace


def reading_of(arguments: argparse.Namespace) -> dict[str, Any]:
    if arguments.header_row is not None and arguments.header_row < 1:
        raise InputError(f"There is no row {arguments.header_row}. Count the header's row from 1.")
    reading = {each.name: getattr(arguments, each.name, None) for each in fields(ReadOptions)}
    return reading | {"separator": "\t" if arguments.separator == "tab" else arguments.separator}


def read_edges(arguments: argparse.Namespace) -> pd.DataFrame | None:
    if arguments.edges is None:
        return None
    return read_file(arguments.edges, header_row=NO_HEADER, sheet=arguments.second_sheet).cells


def wait_for(workspace: Workspace, runs: list[Run]) -> None:
    """The queue's workers train, since trees and networks must not share this process."""
    try:
        with tqdm(total=len(runs), unit="run", leave=False) as bar:
            while active := sum(run.is_active() for run in runs):
                bar.update(len(runs) - active - bar.n)
                queue.wake(workspace)
                time.sleep(0.5)
    except KeyboardInterrupt:
        for run in filter(Run.is_active, runs):
            run.cancel()
        raise
    finally:
        queue.rest(workspace)


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuse now what would otherwise fail, or destroy a file, after all the work."""
    taken = {path.expanduser().resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten. Save under another name.")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
        if path.suffix.lower() in (".xls", ".ods", ".parquet"):
            tell(
                "Warning",
                [f"{path} will not be in the format of its name. Tables are saved as CSV or .xlsx."],
            )
        taken.add(path.resolve())


def tell(kind: str, messages: Sequence[str]) -> None:
    for message in messages:
        print(f"{kind}: {message}", file=sys.stderr)
