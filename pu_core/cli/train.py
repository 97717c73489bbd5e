"""pu-studio train"""

import argparse
import json
import sys
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pu_core.cli.problem import read_problem
from pu_core.cli.shared import check_outputs, tell
from pu_core.execution.execute import Cache, execute
from pu_core.export.score_file import table_bytes
from pu_core.files import write_bytes
from pu_core.reporting.progress import progress_of
from pu_core.reporting.summary import run_summary
from pu_core.workspace.results import Results, summary
from pu_core.workspace.run import Run
from pu_core.workspace.saved_spec import spec_bytes
from pu_core.workspace.spec import spec_of
from pu_core.workspace.store import Workspace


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
    cache = Cache()
    cache.get("data", spec_of(run).data, lambda: dataset)
    cache.get("checks", spec_of(run).data, lambda: [finding.message for finding in findings])
    _execute_with_progress(workspace, run, cache)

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


def _execute_with_progress(workspace: Workspace, run: Run, cache: Cache) -> None:
    events: list[dict[str, Any]] = []
    layout = "{percentage:3.0f}% |{bar:24}| {desc}"
    interval = 0.1 if sys.stderr.isatty() else 2
    with tqdm(total=1.0, bar_format=layout, leave=False, mininterval=interval, miniters=0) as bar:

        def show(event: dict[str, Any]) -> None:
            events.append(event)
            progress = progress_of(events)
            bar.set_description_str(progress.describe(), refresh=False)
            bar.update(progress.fraction - bar.n)

        execute(workspace, run, show, cache)


def _report(result: dict[str, Any], results: Results, model: Path) -> str:
    metrics = result["metrics"]
    lines = [f"Saved {model} ({result['method']}, run {result['run_id']}).", ""]
    for metric in results.metrics:
        true = f"; true value {metric.show(metrics[metric.true_key])}" if metric.true_key in metrics else ""
        lines.append(f"  {metric.label:<10}{metric.show(metrics[metric.key]):>7}  {metric.basis}{true}")
    return "\n".join([*lines, "", *textwrap.wrap(f"{results.prior_in_rows()} {run_summary(result)}", 100)])
