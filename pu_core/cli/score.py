"""pu-studio score"""

import argparse
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pu_core.cli.outputs import SCORES, check_outputs
from pu_core.cli.shared import read_edges, reading_of, tell
from pu_core.data.attachments.exclusions import ExclusionFilter
from pu_core.errors import InputError, counted
from pu_core.export.model_file import load_model
from pu_core.export.scoring import Scoring, write_scores
from pu_core.io.images.image_sets import skipped_warning
from pu_core.io.sources import read_image_path, read_path
from pu_core.io.tables.formats import NO_HEADER
from pu_core.io.tables.partitions import partitions, read_partitions
from pu_core.io.tables.prefetch import WORTH_A_PROCESS, Read, prefetch
from pu_core.io.tables.reader import read_batches, read_file
from pu_core.reporting.summary import calibration_in_words
from pu_core.scorers.model import Model


def main(arguments: argparse.Namespace) -> None:
    files = partitions(arguments.data)
    inputs = [arguments.data, *files, arguments.model, arguments.edges, *arguments.exclude]
    check_outputs([(arguments.out, SCORES)], inputs)
    if arguments.top is not None and arguments.top < 1:
        raise InputError(f"The top {arguments.top} rows were asked for. Ask for 1 or more.")
    model, notes = load_model(arguments.model), list[str]()
    lists = [read_file(path, header_row=NO_HEADER) for path in arguments.exclude]
    tell("Note", model.download_notices())
    for has_places in (False, True):
        scoring = Scoring(model, arguments.reasons, [ExclusionFilter(each) for each in lists], has_places)
        rows, flagged = _score(arguments, scoring, files, notes)
        if scoring.has_places or not scoring.n_repeats:
            break  # or else an ID came again after the header was written
    notes += [
        f"{each.listed.name} excludes {counted(each.matched, 'row')}."
        for each in scoring.exclusions
        if each.matched
    ]
    tell("Note", list(dict.fromkeys(notes)))
    tell("Warning", scoring.warnings())
    if not model.calibrated:
        tell("Note", [calibration_in_words(model)])
    print(f"Saved {arguments.out}: {counted(rows, 'row')}, {flagged:,} flagged.")
    tell("Note", [f"“predicted” is 1 where the score is {model.threshold:.3g} or more."])


def _score(
    arguments: argparse.Namespace, scoring: Scoring, files: dict[Path, dict[str, str]], notes: list[str]
) -> tuple[int, int]:
    model = scoring.model
    with ExitStack() as stack:
        parts: Iterable[Any]
        if arguments.scheduler:
            from pu_core.execution.cluster import connect
            from pu_core.execution.remote import score_partitions

            if not files or model.needs_edges or arguments.reasons:
                raise InputError(
                    "A cluster scores a folder of Parquet files, without edges or reasons. Leave out "
                    "--scheduler."
                )
            parts = score_partitions(stack.enter_context(connect(arguments.scheduler)), scoring, files)
        else:
            edges = read_edges(arguments)
            parts = (
                (scoring.scores(cells, edges), cells) for cells in _batches(arguments, model, files, notes)
            )
        return write_scores(scoring.finished(parts, arguments.top), arguments.out)


def _batches(
    arguments: argparse.Namespace, model: Model, files: dict[Path, dict[str, str]], notes: list[str]
) -> Iterable[pd.DataFrame]:
    path, reading = arguments.data, asdict(replace(reading_of(arguments), id=model.id_column))
    takes_images = model.preprocessor.input_noun == "image"
    if files and not takes_images:
        batches = _streamed(partial(read_partitions, files, **reading), files, notes)
        return [pd.concat(batches)] if model.needs_edges else batches
    table = read_path(path, **reading) if takes_images or model.needs_edges else read_image_path(path)
    if table is None:
        return _streamed(partial(read_batches, path, **reading), [path], notes)
    tell("Warning", skipped_warning(table))
    notes += table.notes
    return [table.cells]


def _streamed(read: Read, paths: Iterable[Path], notes: list[str]) -> Iterable[pd.DataFrame]:
    size = sum(path.stat().st_size for path in paths if path.is_file())
    return prefetch(read, notes) if size > WORTH_A_PROCESS else read(notes)
