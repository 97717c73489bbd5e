"""pu-studio train"""

import argparse
import json
import sys
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pu_core.commands.shared import check_outputs, read_problem, tell
from pu_core.evaluation.figures import FIGURES
from pu_core.export.score_file import csv_bytes
from pu_core.files import write_bytes
from pu_core.methods.registry import DEFAULT_METHOD
from pu_core.runs.execute import execute
from pu_core.runs.progress import progress_of
from pu_core.runs.results import Results, summary
from pu_core.runs.run import Run
from pu_core.runs.story import how_it_went
from pu_core.runs.workspace import Workspace


def main(arguments: argparse.Namespace) -> int:
    check_outputs(
        [arguments.out, arguments.ranking], inputs=[arguments.data, arguments.positives or arguments.data]
    )
    workspace = Workspace.open()
    spec, dataset, warnings = read_problem(arguments, [arguments.method or DEFAULT_METHOD], workspace)
    spec = replace(spec, prior=arguments.prior)
    spec.check(dataset)
    tell("Note", [*filter(None, [spec.download_notice()])])
    run = workspace.create_run(spec, claimed=True)
    _execute_with_progress(workspace, run)

    result = summary(run)
    if result["state"] != "finished":
        print(f"pu-studio: {result['message'] or 'The run was cancelled.'}", file=sys.stderr)
        return 2 if result["state"] == "failed" and not result.get("unexpected") else 1
    write_bytes(arguments.out, run.model_path.read_bytes())
    if arguments.ranking:
        write_bytes(arguments.ranking, csv_bytes(Results(workspace, run).ranking))
    result["warnings"] = warnings + result["warnings"]
    tell("Warning", result["warnings"])
    print(
        json.dumps(result)
        if arguments.json
        else _report(result, Results(workspace, run).prior_in_rows(), arguments.out)
    )
    return 0


def _execute_with_progress(workspace: Workspace, run: Run) -> None:
    events: list[dict[str, Any]] = []
    layout = "{percentage:3.0f}% |{bar:24}| {desc}"
    interval = 0.1 if sys.stderr.isatty() else 2
    with tqdm(total=1.0, bar_format=layout, leave=False, mininterval=interval, miniters=0) as bar:

        def show(event: dict[str, Any]) -> None:
            events.append(event)
            progress = progress_of(events)
            bar.set_description_str(progress.describe(), refresh=False)
            bar.update(progress.fraction - bar.n)

        execute(workspace, run, show)


def _report(result: dict[str, Any], prior: str, model: Path) -> str:
    metrics = result["metrics"]
    lines = [f"Saved {model} ({result['method']}, run {result['run_id']}).", ""]
    for figure in FIGURES:
        true = f"; true value {figure.show(metrics[figure.true_key])}" if figure.true_key in metrics else ""
        lines.append(f"  {figure.label:<10}{figure.show(metrics[figure.key]):>7}  {figure.basis}{true}")
    return "\n".join([*lines, "", *textwrap.wrap(f"{prior} {how_it_went(result)}", 100)])
