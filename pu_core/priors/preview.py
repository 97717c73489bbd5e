"""Every estimator's prior for all the data, to look at before a run."""

from dataclasses import dataclass

from pu_core.data.dataset import Dataset
from pu_core.data.sampling import PriorEstimate
from pu_core.data.tasks import DoubleTask, Task
from pu_core.features.choosing import PreprocessingOptions
from pu_core.notices import Notice
from pu_core.priors.estimate import AUTO, ESTIMATORS
from pu_core.priors.labelling import LabellingCheck
from pu_core.priors.settling import PREVIEW_SEED, PriorOptions, Settling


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


def preview_priors(dataset: Dataset) -> Preview:
    labels = dataset.labels
    splitter = dataset.splitter
    inputs = PreprocessingOptions().row_inputs(dataset.inputs, dataset.graph)
    settling = Settling(inputs, labels, splitter, PREVIEW_SEED)
    tasks = {}
    notices = {}
    for name in ESTIMATORS:
        tasks[name], notices[name] = settling.task(PriorOptions(estimator=name))
    evidence = settling.of_positives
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
        loyal_estimates={
            name: task.loyal_prior for name, task in tasks.items() if isinstance(task, DoubleTask)
        },
        notices=notices[AUTO],
    )
