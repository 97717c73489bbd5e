"""Every estimator's prior for all the data, to look at before a run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pu_core.charts import ESTIMATE, NEUTRAL, TRUTH, new_figure
from pu_core.data.dataset import TypedData
from pu_core.data.sampling import PriorEstimate
from pu_core.data.tasks import DoubleTask, Task
from pu_core.features.choosing import PreprocessingOptions
from pu_core.notices import UNSETTLED_PRIOR, Notice
from pu_core.priors.estimate import AUTO, ESTIMATORS, PREVIEW_SEED, PriorEstimator, PriorOptions
from pu_core.priors.labelling import LabellingCheck
from pu_core.priors.words import labelling_in_words

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class Preview:
    estimates: dict[str, PriorEstimate]  # by the estimator's name
    labelling: LabellingCheck
    telling_column: str | None  # the one in which the known positives stand out most
    true_prior: float | None
    loyal_estimates: dict[str, PriorEstimate]  # in Double PU
    notices: list[Notice]  # about the recommended estimator's priors

    def task(self, estimator: str) -> Task:
        """The task with one estimator's priors."""
        prior = self.estimates[estimator]
        return DoubleTask(prior, self.loyal_estimates[estimator]) if self.loyal_estimates else Task(prior)

    def warnings(self) -> list[Notice]:
        return self.notices + [UNSETTLED_PRIOR] * self.estimates[AUTO].is_unsettled

    def plot(self, chosen: str) -> "Figure":
        return estimators_figure(self.estimates, chosen, self.true_prior)

    def labelling_in_words(self) -> str:
        return labelling_in_words(self.labelling, self.telling_column)


def preview_priors(dataset: TypedData) -> Preview:
    labels = dataset.labels
    splitter = dataset.splitter
    inputs = PreprocessingOptions().row_inputs(dataset.inputs, dataset.graph)
    estimator = PriorEstimator(inputs, labels, splitter, PREVIEW_SEED)
    tasks = {}
    notices = {}
    for name in ESTIMATORS:
        tasks[name], notices[name] = estimator.task(PriorOptions(estimator=name))
    evidence = estimator.of_positives
    check = evidence.check_labelling()
    preprocessor = evidence.preprocessor
    truth = None if labels.has_loyal else dataset.truth_of(labels.population)
    return Preview(
        estimates={name: task.prior for name, task in tasks.items()},
        labelling=check,
        telling_column=preprocessor.names[preprocessor.sources[check.column]]
        if preprocessor.has_columns
        else None,
        true_prior=None if truth is None else float(truth.mean()),
        loyal_estimates={name: task.loyal_prior for name, task in tasks.items() if task.loyal_prior},
        notices=notices[AUTO],
    )


def estimators_figure(estimates: dict[str, PriorEstimate], chosen: str, true_prior: float | None) -> "Figure":
    figure = new_figure("Share of positives in the population", height=80 + 28 * len(estimates))
    for name, estimate in reversed(estimates.items()):
        title, colour = ESTIMATORS[name].title, ESTIMATE if name == chosen else NEUTRAL
        figure.add_scatter(
            x=[estimate.low, estimate.high], y=[title] * 2, mode="lines", line_color=colour, hoverinfo="x"
        )
        figure.add_scatter(x=[estimate.value], y=[title], marker={"color": colour, "size": 11}, hoverinfo="x")
    if true_prior is not None:
        figure.add_vline(
            true_prior,
            line={"color": TRUTH, "dash": "dot"},
            annotation_text="True",
            annotation_position="top",
        )
    highest = np.max([estimate.high for estimate in estimates.values()])
    axis = {
        "tickformat": ".1~%",
        "hoverformat": ".1%",
        "range": [0, min(1, 1.1 * max(highest, true_prior or 0))],
    }
    return figure.update_layout(showlegend=False, xaxis=axis)
