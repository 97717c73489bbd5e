"""pu-studio score"""

import argparse
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from pu_core.cli.inputs import Inputs, is_database
from pu_core.cli.outputs import SCORES, check_outputs
from pu_core.cli.shared import tell
from pu_core.data.attachments.exclusions import ExclusionFilter, check_answers
from pu_core.errors import InputError, counted
from pu_core.export.model_file import load_model
from pu_core.export.related import reading_for, recipes_of, with_related
from pu_core.export.score_file import check_top
from pu_core.export.scoring import Scoring, write_scores
from pu_core.features.encoder import encoding_on
from pu_core.io.databases.addresses import Request
from pu_core.io.databases.writing import check_target, write_table
from pu_core.io.images.image_sets import skipped_warning
from pu_core.io.sources import read_file_set, streamed
from pu_core.io.tables.parquet import partitions
from pu_core.reporting.summary import calibration_in_words
from pu_core.scorers.model import Model


def main(arguments: argparse.Namespace) -> None:
    inputs = Inputs(arguments)
    target = _target(inputs)
    check_top(arguments.top)
    model = load_model(arguments.model)
    lists = list(map(inputs.listed, arguments.exclude))
    check_answers(arguments.listed, lists)
    tell("Note", model.download_notices())

    notes: list[str] = []
    # If an ID first repeats after the header was written, a second pass adds the column of places.
    for has_places in (False, True):
        exclusions = [ExclusionFilter(each, tuple(arguments.listed)) for each in lists]
        scoring = Scoring(model, arguments.reasons, exclusions, has_places)
        with ExitStack() as stack, encoding_on(arguments.device):
            tables = scoring.finished(_parts(inputs, scoring, notes, stack), arguments.top)
            if isinstance(target, Path):
                rows, flagged = write_scores(tables, target)
            else:  # a database that is being read may take no writer
                scored = list(tables)
                rows = sum(map(len, scored))
                flagged = sum(int(each["predicted"].sum()) for each in scored)
        if scoring.has_places or not scoring.n_repeats:
            break
    if isinstance(target, Request):
        write_table(target, scored, arguments.replace)

    _tell_of_scoring(scoring, notes)
    saved = target if isinstance(target, Path) else f"the table {target.query.name} in {target.query.place}"
    print(f"Saved {saved}: {counted(rows, 'row')}, {flagged:,} flagged.")
    if not model.calibrated:
        print(calibration_in_words(model))


def _tell_of_scoring(scoring: Scoring, reading_notes: list[str]) -> None:
    excluded = [f"{each.listed.name} excludes {counted(each.matched, 'row')}." for each in scoring.exclusions]
    tell("Note", list(dict.fromkeys([*reading_notes, *excluded])))
    tell("Warning", scoring.warnings())


def _target(inputs: Inputs) -> Path | Request:
    """Where the scores go, once it is clear that they can."""
    arguments = inputs.arguments
    if not arguments.out_table:
        if not arguments.out or is_database(arguments.out):
            raise InputError(
                "Say where the scores go: a file (--out), or a database's new table (--out-table)."
            )
        check_outputs([(Path(arguments.out), SCORES)], [*inputs.paths, arguments.model])
        return Path(arguments.out)
    if not (target := inputs.out_table):
        raise InputError("DATA is no database. Name the one that takes the new table (--out).")
    check_target(target, arguments.replace, inputs.queries)
    return target


def _parts(inputs: Inputs, scoring: Scoring, notes: list[str], stack: ExitStack) -> Iterable[Any]:
    arguments = inputs.arguments
    model = scoring.model
    data = inputs.data
    if not arguments.scheduler:
        edges = inputs.edges()
        return ((scoring.scores(cells, edges), cells) for cells in _batches(inputs, model, notes))

    from pu_core.execution.cluster import connect
    from pu_core.execution.remote import score_partitions

    files = partitions(data) if isinstance(data, Path) else {}
    if not files or model.needs_edges or arguments.reasons or arguments.events:
        raise InputError(
            "A cluster scores a folder of Parquet files, without edges, events or reasons. Leave out "
            "--scheduler."
        )
    client = stack.enter_context(connect(arguments.scheduler))
    return score_partitions(client, scoring, files, reading_for(model, inputs.reading))


def _batches(inputs: Inputs, model: Model, notes: list[str]) -> Iterable[pd.DataFrame]:
    data = inputs.data
    reading = reading_for(model, inputs.reading)
    needs_all = model.needs_edges or recipes_of(model) or inputs.arguments.events
    if needs_all or model.preprocessor.input_noun == "image":
        table = inputs.table(reading)
    elif isinstance(data, Path) and (file_set := read_file_set(data)):
        table = file_set
    else:
        return streamed(data, notes, **asdict(reading))
    tell("Warning", skipped_warning(table))
    cells, reports, doubts = with_related(model, table.cells, inputs.events(reading), inputs.arguments.cutoff)
    notes += [*table.notes, *reports]
    tell("Warning", doubts)
    return [cells]
