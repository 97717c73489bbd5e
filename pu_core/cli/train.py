"""pu-studio train"""

import argparse
import json
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from pu_core.cli.inputs import Inputs
from pu_core.cli.outputs import MODEL, SCORES, SETTINGS, RunOutputs, check_outputs
from pu_core.cli.problem import CommandProblem, read_problem
from pu_core.cli.shared import how_to_resume, tell
from pu_core.execution.execute import execute
from pu_core.notices import UNSETTLED_PRIOR
from pu_core.ranking.segments import USUAL_SHARE, recall_by_labelling
from pu_core.reporting.figures import RunFigures
from pu_core.reporting.progress import progress_of
from pu_core.reporting.summary import network_in_words
from pu_core.training.cache import Cache
from pu_core.workspace.events import Event
from pu_core.workspace.listing import RunSummary
from pu_core.workspace.results import Results
from pu_core.workspace.run import Run, State
from pu_core.workspace.spec import spec_of
from pu_core.workspace.store import Workspace


def main(arguments: argparse.Namespace) -> int:
    outputs = [(arguments.out, MODEL), (arguments.ranking, SCORES), (arguments.save_spec, SETTINGS)]
    check_outputs(outputs, [*Inputs(arguments).paths, arguments.spec])
    workspace = Workspace.open()
    problem = read_problem(arguments, [arguments.method], workspace)
    prior = problem.spec.prior if arguments.prior is None else arguments.prior
    spec = replace(problem.spec, prior=prior, cross_fit=arguments.cross_fit or problem.spec.cross_fit)
    spec.check(problem.dataset)
    wanted = RunOutputs.of(arguments.out, arguments.ranking, arguments.save_spec)
    return train_and_tell(workspace, replace(problem, spec=spec).saved(workspace), wanted, arguments)


def train_and_tell(
    workspace: Workspace, problem: CommandProblem, outputs: RunOutputs, arguments: argparse.Namespace
) -> int:
    tell("Note", [*filter(None, [problem.spec.download_notice()])])
    run = workspace.create_run(problem.spec, claimed=True)
    outputs.promise(run)
    early = problem.tell()  # now, while it is worth stopping
    cache = Cache()  # with what `execute` would otherwise work out again
    cache.get("data", spec_of(run).data, lambda: problem.dataset)
    cache.get("checks", spec_of(run).data, lambda: problem.findings)
    try:
        _execute_with_progress(workspace, run, cache)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(how_to_resume([run])) from None

    summary = RunSummary.of(run)
    if summary.outcome is None:
        failure = summary.failure
        print(
            f"pu-studio: {failure.message if failure else f'The run was {summary.state}.'}", file=sys.stderr
        )
        return 2 if failure and summary.state == State.FAILED and not failure.unexpected else 1
    results = Results(workspace, run)
    outputs.write(results)
    told = {*early, *(finding.notice.text for finding in problem.findings)}
    figures = RunFigures.of(results)
    late = [notice.text for notice in figures.notices if notice.text not in told]
    tell("Warning", [text for text in late if text != UNSETTLED_PRIOR.text])  # the figures say so themselves
    if arguments.json:
        print(
            json.dumps(
                summary.to_json() | figures.to_json() | {"warnings": early + late, "notes": problem.notes}
            )
        )
    else:
        print(_report(figures, arguments.out))
    return 0


def _execute_with_progress(workspace: Workspace, run: Run, cache: Cache) -> None:
    events: list[Event] = []
    layout = "{percentage:3.0f}% |{bar:24}| {desc}"
    interval = 0.1 if sys.stderr.isatty() else 2
    with tqdm(total=1.0, bar_format=layout, leave=False, mininterval=interval, miniters=0) as bar:

        def show(event: Event) -> None:
            events.append(event)
            progress = progress_of(events)
            bar.set_description_str(progress.describe(), refresh=False)
            bar.update(progress.fraction - bar.n)

        execute(workspace, run, show, cache)


def _report(figures: RunFigures, model: Path) -> str:
    results = figures.results
    lines = [f"Saved {model} ({results.spec.method}, run {results.run.id}).", ""]
    for figure in figures.figures():
        first, *others = textwrap.wrap(". ".join(figure.notes) + ".", 70)
        lines += [f"  {figure.label:<11}{figure.headline:<17}{first}", *(" " * 30 + line for line in others)]
    lines += ["", *textwrap.wrap(f"{figures.priors_in_words()} {figures.summary()}", 100)]
    lines += textwrap.wrap(network_in_words(results.outcome.networks), 100)
    for name, table in recall_by_labelling(results).items():
        lines += ["", f"Recall by {name}, in the best {USUAL_SHARE:.0%} (seen on known positives):"]
        lines += [
            f"  {row.Index}: {row.low:.0%} to {row.high:.0%} of {row.positives:,}"
            for row in table.itertuples()
        ]
    return "\n".join(lines)
