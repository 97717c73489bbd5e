"""pu-studio review"""

import argparse
import json
import textwrap
from pathlib import Path

import numpy as np

from pu_core.cli.outputs import FileKind, check_outputs
from pu_core.cli.shared import finished_results, tell
from pu_core.errors import InputError, counted
from pu_core.export.score_file import write_tables
from pu_core.ranking.ranked import RankedRows
from pu_core.reporting.review import (
    basis_in_words,
    disagreement_in_words,
    goal_in_words,
    progress_cards,
    promise_in_words,
    stopping_in_words,
)
from pu_core.review.auditing import USUAL_SIZE, AuditPlan, check_size, pending_rows
from pu_core.review.batches import batch_table
from pu_core.review.progress import BATCH_SIZE
from pu_core.review.reviewer import Reviewer
from pu_core.review.verdicts import is_recorded, read_answers, read_verdicts, record, recorded_in_words
from pu_core.workspace.results import Results
from pu_core.workspace.store import Workspace


def main(arguments: argparse.Namespace) -> int:
    if arguments.out is None and (arguments.audit or arguments.size is not None):
        raise InputError("--audit and --size describe a batch. Say where to write it, with --out.")
    if arguments.size is not None and arguments.size < 1:
        raise InputError(f"A batch cannot have {arguments.size} rows. Give --size a number from 1.")
    results = finished_results(Workspace.open(), arguments.run_id)
    ranked = RankedRows(results)
    noun = results.spec.data.noun
    check_outputs([(arguments.out, _batch_kind(results))], [arguments.answers])
    if arguments.audit:
        check_size(arguments.size or USUAL_SIZE)
    if arguments.answers:
        answers = read_verdicts(results, read_answers(arguments.answers))
        tell(
            "Note", [f"{arguments.answers.name} has {recorded_in_words(answers, record(results, answers))}."]
        )

    reviewer = Reviewer(ranked)
    facts = {}
    if arguments.out:
        rows = _audit(reviewer, arguments.size) if arguments.audit else _queue(reviewer, arguments.size)
        write_tables([batch_table(results, rows)], arguments.out)
        tell("Note", [f"Saved {counted(len(rows), noun)} to {arguments.out}. Fill in its column verdict."])
        facts["batch"] = len(rows)
    progress = reviewer.current().progress
    warnings = disagreement_in_words(progress)
    tell("Warning", warnings)
    if arguments.json:
        print(json.dumps({"run_id": results.run.id, **progress.to_json(), **facts, "warnings": warnings}))
        return 0
    for name, value, basis in progress_cards(progress, noun, results.spec.data.may_be_biased):
        print(f"  {name:<16}{value:<16}{basis}")
    words = [basis_in_words(progress, noun), goal_in_words(AuditPlan.of(ranked), progress, noun)]
    if advice := stopping_in_words(progress, noun):
        words.append(f"May you stop? {advice}")
    print("", *textwrap.wrap(" ".join(words), 100), sep="\n")
    return 0


def _queue(reviewer: Reviewer, size: int | None) -> np.ndarray:
    return reviewer.current().queue.next_rows(reviewer.results, size or BATCH_SIZE)


def _audit(reviewer: Reviewer, size: int | None) -> np.ndarray:
    results = reviewer.results
    plan = AuditPlan.of(reviewer.ranked)
    if len(pending_rows(results)):
        tell("Note", ["An audit is under way, and its size is fixed. These are its rows without a verdict."])
    elif len(plan.rows):
        size = size or USUAL_SIZE
        tell("Note", [promise_in_words(plan, size, reviewer.current().progress, results.spec.data.noun)])
        plan.start(size)
    return pending_rows(results)


def _batch_kind(results: Results) -> FileKind:
    """A batch may replace an earlier one, but not one whose verdicts or notes would be lost with it."""

    def is_spent(path: Path) -> bool:
        table = read_answers(path)
        headings = batch_table(results, np.arange(0)).columns
        return set(table.cells) <= set(headings) and is_recorded(results, read_verdicts(results, table))

    return FileKind("batch whose verdicts and notes are all recorded", is_spent, is_table=True)
