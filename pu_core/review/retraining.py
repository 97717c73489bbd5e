"""Repeating a run with what has been learned since."""

from dataclasses import replace

from pu_core.workspace.datasets.building import with_verdicts_of
from pu_core.workspace.results import Results
from pu_core.workspace.spec import RunSpec


def with_all_verdicts(results: Results) -> RunSpec:
    """The run's rows and settings, with its data set's verdicts and audit as they are now."""
    spec, dataset = results.spec, results.dataset
    dataset.check_present()
    data = with_verdicts_of(dataset, spec.data, results.identity, results.workspace.content)
    return replace(spec, data=data, dataset=dataset.id, comparison=None, scheduler=None)
