"""The priors of all the data, to look at before a run."""

from dataclasses import dataclass

from pu_core.data.dataset import Dataset
from pu_core.data.sampling import population_rows
from pu_core.data.spec import DataSpec
from pu_core.priors.estimate import ESTIMATORS, Evidence
from pu_core.priors.proportion import PriorEstimate
from pu_core.reporting.priors import both_priors, labelling_in_words
from pu_core.workspace.spec import RunSpec


@dataclass(frozen=True)
class Preview:
    estimates: dict[str, PriorEstimate]
    labelling: str  # whether the known positives look typical
    true_prior: float | None


def preview_priors(data: DataSpec, dataset: Dataset) -> Preview:
    inputs = RunSpec(data).classifier()._smoothed(dataset.inputs, dataset.graph)[1]
    evidence = Evidence(inputs, dataset.labeled, dataset.sampling, seed=0)
    truth = None if data.loyal else dataset.truth_of(population_rows(dataset.labeled, dataset.sampling))
    return Preview(
        {name: evidence.estimate(name) for name in ESTIMATORS},
        labelling_in_words(evidence.check_labelling(), evidence.features),
        None if truth is None else float(truth.mean()),
    )


def preview_both_priors(data: DataSpec, dataset: Dataset, estimator: str) -> str:
    """Double PU's two priors, in words."""
    classifier = RunSpec(data, settings={"prior_estimator": estimator}).classifier()
    inputs = classifier._smoothed(dataset.inputs, dataset.graph)[1]
    prior, loyal, notes = classifier._priors(inputs, dataset.labeled, dataset.loyalty, 0)
    assert loyal is not None
    return " ".join([both_priors(prior, loyal), *notes])
