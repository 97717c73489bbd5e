"""pu-studio evaluate"""

import argparse
import json
import textwrap
from dataclasses import replace
from functools import partial

from pu_core.cli.inputs import Inputs
from pu_core.cli.shared import tell
from pu_core.comparison.judging import Contender, JudgingRows, judge
from pu_core.export.model_file import load_model
from pu_core.export.related import reading_for
from pu_core.io.images.image_sets import skipped_warning
from pu_core.reporting.judgement import as_json, as_table, rows_in_words, winner_in_words
from pu_core.workspace.store import Workspace


def main(arguments: argparse.Namespace) -> None:
    contenders = [Contender(str(path), load_model(path)) for path in arguments.models]
    tell("Note", [*{notice for each in contenders for notice in each.model.download_notices()}])
    inputs = Inputs(arguments)
    reading = reading_for(contenders[-1].model, inputs.reading)
    table = inputs.table(reading)
    tell("Note", table.notes)
    tell("Warning", skipped_warning(table))
    rows = JudgingRows.of_table(
        table.cells,
        arguments.truth or arguments.label,
        is_truth=bool(arguments.truth),
        positive=arguments.positive,
        edges=inputs.edges(),
        unlabeled=arguments.unlabeled,
    )
    rows = replace(
        rows,
        events=partial(inputs.events, reading),
        cutoff=arguments.cutoff,
        are_new_cases=arguments.new_cases,
    )
    judgement = judge(contenders, rows, Workspace.open().content)
    tell("Warning", judgement.warnings)
    if arguments.json:
        print(json.dumps(as_json(judgement)))
        return
    print(as_table(judgement).to_string(index=False), "", winner_in_words(judgement), sep="\n")
    print(textwrap.fill(rows_in_words(judgement), 100))
