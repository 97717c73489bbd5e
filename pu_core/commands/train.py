"""pu-studio train"""

import argparse
import json
import sys
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pu_core.commands.problem import read_problem
from pu_core.commands.shared import check_outputs, tell
from pu_core.export.score_file import table_bytes
from pu_core.files import write_bytes
from pu_core.runs.execute import Memory, execute
from pu_core.runs.progress import progress_of
from pu_core.runs.results import Results, summary
from pu_core.runs.run import Run
from pu_core.runs.saved_spec import spec_bytes
from pu_core.runs.spec import spec_of
from pu_core.runs.story import how_it_went
from pu_core.runs.workspace import Workspace


def main(arguments: argparse.Namespace) -> int:
    inputs = [arguments.data, arguments.positives, arguments.loyal_file, arguments.edges, arguments.spec]
    check_outputs([arguments.out, arguments.ranking, arguments.save_spec], inputs)
    workspace = Workspace.open()
    spec, dataset, findings, warnings = read_problem(arguments, [arguments.method], workspace)
    prior = spec.prior if arguments.prior is None else arguments.prior
    spec = replace(spec, prior=prior, cross_fit=arguments.cross_fit or spec.cross_fit)
    spec.check(dataset)
    tell("Note", [*filter(None, [spec.download_notice()])])
    run = workspace.create_run(spec, claimed=True)
    tell("Warning", early := [*warnings, *map(str, findings)])  # now, while it is worth stopping
    memory = Memory()
    memory.get("data", spec_of(run).data, lambda: dataset)
    memory.get("checks", spec_of(run).data, lambda: [finding.message for finding in findings])
    _execute_with_progress(workspace, run, memory)

    result = summary(run)
    if result["state"] != "finished":
        print(f"pu-studio: {result['message'] or 'The run was cancelled.'}", file=sys.stderr)
        return 2 if result["state"] == "failed" and not result.get("unexpected") else 1
    write_bytes(arguments.out, run.model_path.read_bytes())
    results = Results(workspace, run)
    if arguments.ranking:
        write_bytes(arguments.ranking, table_bytes(results.ranking, arguments.ranking.name))
        tell(
            "Note",
            [] if results.ranked_unseen else [f"{results.ranking_in_words()} --cross-fit avoids that."],
        )
    if arguments.save_spec:
        write_bytes(arguments.save_spec, spec_bytes(spec))
    late = result["warnings"][len(findings) :]
    tell("Warning", late)
    print(
        json.dumps(result | {"warnings": early + late})
        if arguments.json
        else _report(result, results, arguments.out)
    )
    return 0


def _execute_with_progress(workspace: Workspace, run: Run, memory: Memory) -> None:
    events: list[dict[str, Any]] = []
    layout = "{percentage:3.0f}% |{bar:24}| {desc}"
    interval = 0.1 if sys.stderr.isatty() else 2
    with tqdm(total=1.0, bar_format=layout, leave=False, mininterval=interval, miniters=0) as bar:

        def show(event: dict[str, Any]) -> None:
            events.append(event)
            progress = progress_of(events)
            bar.set_description_str(progress.describe(), refresh=False)
            bar.update(progress.fraction - bar.n)

        execute(workspace, run, show, memory)


def _report(result: dict[str, Any], results: Results, model: Path) -> str:
    metrics = result["metrics"]
    lines = [f"Saved {model} ({result['method']}, run {result['run_id']}).", ""]
    for figure in results.figures:
        true = f"; true value {figure.show(metrics[figure.true_key])}" if figure.true_key in metrics else ""
        lines.append(f"  {figure.label:<10}{figure.show(metrics[figure.key]):>7}  {figure.basis}{true}")
    return "\n".join([*lines, "", *textwrap.wrap(f"{results.prior_in_rows()} {how_it_went(result)}", 100)])
