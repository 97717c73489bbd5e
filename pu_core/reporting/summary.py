"""A finished run and its model in plain words, for the dashboard, the report and the CLI alike."""

import pandas as pd

from pu_core.errors import counted
from pu_core.evaluation.catalogue import metrics_for
from pu_core.ranking.ranked import RankedRows
from pu_core.reporting.progress import duration
from pu_core.scorers.model import Model
from pu_core.training.reports import Ending
from pu_core.workspace.listing import RunSummary
from pu_core.workspace.outcome import RunOutcome
from pu_core.workspace.results import task_of
from pu_core.workspace.run import Run


def held_out_in_words(outcome: RunOutcome) -> str:
    metrics = outcome.metrics
    return (
        f"The figures come from {counted(outcome.rows.test, 'held-out row')} that were used neither to train "
        f"nor to choose. With {counted(outcome.test_positives, 'known positive')} among them, recall may "
        f"lie from {metrics['recall_low']:.0%} to {metrics['recall_high']:.0%}. All figures assume that "
        "known positives are typical of all positives; an audit would measure them instead."
    )


def training_in_words(outcome: RunOutcome) -> str:
    if outcome.refitted:
        final = "then trained again on all rows"
    elif outcome.ended == Ending.DIVERGED:
        final = "kept from before it diverged"
    else:
        final = "kept as it was when you stopped the run"
    return (
        f"The chosen {outcome.step_name} was number {outcome.best_step:,}; the model was {final}. It took "
        f"{duration(outcome.seconds)} on {outcome.device}."
    )


def ranking_in_words(ranked: RankedRows) -> str:
    if ranked.results.is_out_of_fold:
        return "Each row is scored by models that did not train on it."
    return "The model trained on these rows as unlabeled, which can push a hidden positive down the list."


def calibration_in_words(model: Model) -> str:
    if model.calibrated:
        return "Scores are estimated probabilities, and only as right as the prior behind them."
    return "Scores order the rows, but are not calibrated probabilities."


def run_table(runs: list[Run]) -> pd.DataFrame:
    """The runs as a table to read."""
    rows = []
    for summary in map(RunSummary.of, runs):
        run, spec, outcome = summary.run, summary.spec, summary.outcome
        prior = outcome.prior if outcome else spec.prior if spec else None
        row = {
            "Name": run.name(),
            "Started": f"{run.created:%d %b, %H:%M}",
            "State": str(summary.state),
            "Method": spec.method if spec else None,
            "Prior": f"{prior:.1%}" if prior else None,
        }
        if outcome:
            for metric in metrics_for(task_of(outcome)):
                heading = f"{metric.label} (est.)" if metric.needs_prior else metric.label
                row[heading] = metric.show(outcome.metrics[metric.key])
        rows.append(row)
    return pd.DataFrame(rows)
