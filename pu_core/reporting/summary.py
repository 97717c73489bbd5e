"""A finished run and its model in plain words, for the dashboard, the report and the CLI alike."""

import pandas as pd

from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.errors import counted
from pu_core.evaluation.catalogue import metrics_for
from pu_core.priors.estimate import ESTIMATORS
from pu_core.ranking.ranked import RankedRows
from pu_core.reporting.progress import duration
from pu_core.scorers.model import Model
from pu_core.training.reports import TAKEN, Ending, LearnerReport
from pu_core.workspace.listing import RunSummary
from pu_core.workspace.outcome import RunOutcome
from pu_core.workspace.results import Results, task_of
from pu_core.workspace.run import Run


def held_out_in_words(outcome: RunOutcome, noun: str) -> str:
    known = counted(outcome.test_positives, "known positive")
    if outcome.out_of_fold:
        return (
            f"The figures come from all {noun}s and all {known}, each scored by models that did not train on "
            "it. Ranges allow for chance and for the prior's range."
        )
    return (
        f"The figures come from {counted(outcome.rows.test, f'held-out {noun}')}, with {known}, that were "
        "used neither to train nor to choose. Ranges allow for chance and for the prior's range."
    )


def training_in_words(outcome: RunOutcome) -> str:
    took = f"It took {duration(outcome.seconds)} on {outcome.device}."
    if outcome.out_of_fold:
        stopped = f"You stopped the run at {outcome.step_name} {outcome.best_step:,}. "
        return stopped * (outcome.ended == Ending.STOPPED) + took
    if outcome.refitted:
        final = "then trained again on all rows"
    elif outcome.ended == Ending.DIVERGED:
        final = "kept from before it diverged"
    else:
        final = "kept as it was when you stopped the run"
    return f"The chosen {outcome.step_name} was number {outcome.best_step:,}; the model was {final}. {took}"


def setup_in_words(results: Results) -> str:
    """What was trained on what, since a run's name need not say so."""
    spec, rows = results.spec, counted(len(results.rows), results.spec.data.noun)
    estimator = ESTIMATORS[spec.classifier().prior_estimator].title
    prior = "a given prior" if spec.prior else f"the prior estimator “{estimator}”"
    verdicts = " and their verdicts" if spec.data.verdicts else ""
    setup = f"{spec.label()}, on {spec.data.name} ({rows}{verdicts}), with {prior} and seed {spec.seed}."
    return f"{setup} {network_in_words(results.outcome.networks)}".strip()


def network_in_words(networks: list[LearnerReport]) -> str:
    """Which network a run chose for its images, and why."""
    if not networks:
        return ""
    taken, *others = sorted(networks, key=lambda network: network.choice != TAKEN)
    if not others:
        return f"It took the {taken.learner}, since too few positives are known to try a CNN."
    return (
        f"It took the {taken.learner} after a short trial, with a proxy AUC of {taken.auc:.3f} out of fold "
        f"against {others[0].auc:.3f} for the {others[0].learner}."
    )


def decision_in_words(ranked: RankedRows) -> str:
    """What the column `predicted` of a list means."""
    results = ranked.results
    rule = f"“predicted” is 1 where the score is {results.threshold:.3g} or more."
    if results.labels.sampling == SINGLE_SAMPLE and results.task.has_known_examples:
        return (
            f"{rule} These scores allow for a row's having stayed unlabeled, so a new row's would be higher."
        )
    return rule


def ranking_in_words(ranked: RankedRows) -> str:
    noun = ranked.results.spec.data.noun
    if ranked.results.is_out_of_fold:
        return f"Each {noun} is scored by models that did not train on it."
    return f"The model trained on these {noun}s as unlabeled, which can push a hidden positive down the list."


def calibration_in_words(model: Model) -> str:
    if model.calibrated:
        return "Scores are estimated probabilities, and only as right as the prior behind them."
    return "Scores order the rows, but are not calibrated probabilities."


def segments_in_words(share: float) -> str:
    return (
        f"The share of the known positives in each segment (their number in brackets) that the best "
        f"{100 * share:.3g}% of the ranking holds, with 95% intervals. It is seen on known positives. "
        "Where it is low, the list misses most of the hidden ones too."
    )


def run_table(runs: list[Run]) -> pd.DataFrame:
    """The runs as a table to read. A star marks a metric that rests on the prior."""
    rows = []
    for summary in map(RunSummary.of, runs):
        run, spec, outcome = summary.run, summary.spec, summary.outcome
        row = {
            "Name": run.name(),
            "Started": f"{run.created:%d %b, %H:%M}",
            "State": "stopped early" if outcome and outcome.ended == Ending.STOPPED else str(summary.state),
            "Method": spec.method if spec else None,
            "Prior": f"{spec.prior:.1%}" if spec and spec.prior else None,
        }
        rows.append(row | (_estimates(outcome) if outcome else {}))
    return pd.DataFrame(rows)


def _estimates(outcome: RunOutcome) -> dict[str, str]:
    task = task_of(outcome)
    prior = task.prior
    cells = {"Prior": f"{prior.low:.0%} to {prior.high:.0%}" if prior.is_unsettled else f"{prior.value:.1%}"}
    for metric in metrics_for(task):
        is_open = metric.needs_prior and prior.is_unsettled
        value = "not settled" if is_open else metric.show(outcome.metrics[metric.key])
        cells[metric.label + " *" * metric.needs_prior] = value
    return cells
