"""Sorting runs for a comparison: by the problem that they solve, then by everything but the seed."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.spec import DataSpec
from pu_core.data.tasks import Task
from pu_core.datasets.folders import tidy_name
from pu_core.errors import InputError
from pu_core.evaluation.catalogue import ALL_METRICS, Metric, audited_metrics, metrics_for
from pu_core.evaluation.metrics import EvaluationSet
from pu_core.methods.registry import find_method
from pu_core.review.audit import Audited
from pu_core.review.verdicts import Verdicts
from pu_core.runs.folder import RunFolder, State
from pu_core.runs.listing import UNREADABLE, RunSummary
from pu_core.runs.results import Results
from pu_core.runs.spec import RunSpec, spec_of
from pu_core.runs.storage import Storage
from pu_core.training.reports import Ending


@dataclass(eq=False)
class Configuration:
    """One method with its settings, over seeds."""

    spec: RunSpec
    finished: dict[int, Results] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    name: str = ""

    @property
    def is_ceiling(self) -> bool:
        return find_method(self.spec.method).needs_truth

    def add(self, results: Results) -> None:
        """A later run of a seed replaces an earlier one, unless it was stopped early."""
        seed = results.spec.seed
        try:
            has_scores = "test_score" in results.rows
        except InputError as error:
            self.failures.append(str(error))
            return
        if not has_scores:
            self.failures.append("It kept no held-out scores. Repeat it to compare it.")
        elif not (results.outcome.ended == Ending.STOPPED and seed in self.finished):
            self.finished[seed] = results


@dataclass
class ComparisonGroup:
    """Configurations on one problem. Equal seeds mean equal splits here, and only here."""

    data: DataSpec
    configurations: list[Configuration]

    @property
    def title(self) -> str:
        masking = self.data.hiding
        facts = [self.data.name, f"label {self.data.label}", self.data.sampling]
        if masking and masking.label_frequency:
            facts.append(f"{masking.label_frequency:.0%} labeled")
            if masking.favoured:
                facts.append(f"favouring {masking.favoured}")
        elif masking:
            facts.append(f"{masking.n_labeled:,} known, {masking.unlabeled_prior:.0%} hidden")
        if self.data.verdicts:
            facts.append(f"with verdicts {self.data.verdicts[:4]}")
        return ", ".join(facts)

    @property
    def failures(self) -> list[str]:
        return [
            f"{each.name} failed: {why}"
            for each in self.configurations
            for why in dict.fromkeys(each.failures)
        ]

    @property
    def ready(self) -> list[Configuration]:
        return [configuration for configuration in self.configurations if configuration.finished]

    @cached_property
    def seeds(self) -> list[int]:
        """The seeds on which most configurations can be compared; of several such sets, the largest."""
        finished = [set(configuration.finished) for configuration in self.ready]
        if not finished:
            return []
        options = [seeds for seeds in (*finished, set.intersection(*finished)) if seeds]
        return sorted(max(options, key=lambda seeds: (sum(seeds <= each for each in finished), len(seeds))))

    @property
    def ranked(self) -> list[Configuration]:
        return [each for each in self.ready if set(self.seeds) <= set(each.finished)]

    @property
    def _finished(self) -> list[Results]:
        return [results for each in self.configurations for results in each.finished.values()]

    @cached_property
    def _tasks(self) -> list[Task]:
        return [results.task for results in self._finished]

    @cached_property
    def audits(self) -> dict[str, Audited]:
        """By run ID. It is empty unless one finished audit measures every run."""
        runs = self._finished
        audits = {
            results.run.id: audited for results in runs if (audited := Verdicts.now(results).audited_model)
        }
        is_shared = len(audits) == len(runs) and len({results.dataset.id for results in runs}) == 1
        return audits if is_shared else {}

    @property
    def audited(self) -> Audited | None:
        return next(iter(self.audits.values()), None)

    @property
    def is_out_of_fold(self) -> bool:
        return all(results.is_out_of_fold for results in self._finished)

    @cached_property
    def usual_prior(self) -> float:
        """One prior by which to judge all: an audit's, or the median of the given or the estimated ones."""
        if self.audited:
            return self.audited.task.prior.value
        given = [task for task in self._tasks if task.prior.ends is None]
        return float(np.median([task.prior.value for task in given or self._tasks]))

    def evaluation_set(self, results: Results, prior: float) -> EvaluationSet:
        """A run's held-out rows under a prior, of which the same share is sought in every run."""
        sought_share = float(np.median([task.sought_prior / task.prior.value for task in self._tasks]))
        return results.evaluation_set(results.task.supposing(prior, sought_share))

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return audited_metrics(ALL_METRICS) if self.audited else metrics_for(self._tasks[0], ALL_METRICS)

    def differences(self) -> pd.DataFrame:
        """The settings in which the configurations differ; blank where one has no use for a setting."""
        rows = {}
        for configuration in self.configurations:
            classifier = configuration.spec.classifier()
            method = find_method(configuration.spec.method)
            used = [s for s in method.settings.values() if s.applies(classifier, self.data.traits)]
            prior = f"{configuration.spec.prior:.1%}" if configuration.spec.prior else "estimated"
            rows[configuration.name] = {"Method": method.name, "Prior": prior} | {
                s.label: s.show(getattr(classifier, s.name)) for s in used
            }
        table = pd.DataFrame(rows)
        return table[table.nunique(axis=1, dropna=False) > 1].fillna("")


def comparisons(runs: list[RunFolder]) -> dict[str, list[RunFolder]]:
    """The runs of each comparison, the newest comparison first."""
    found: dict[str, list[RunFolder]] = {}
    for run in runs:
        with suppress(InputError):
            if comparison := spec_of(run).comparison:
                found.setdefault(comparison, []).append(run)
    return found


def comparison_groups(storage: Storage, runs: list[RunFolder]) -> list[ComparisonGroup]:
    grouped: dict[str, dict[str, Configuration]] = {}
    for run in sorted(runs, key=lambda run: run.id):
        summary = RunSummary.of(run)
        spec = summary.spec
        if spec is None or summary.state in UNREADABLE:
            continue
        configurations = grouped.setdefault(_problem(spec), {})
        configuration = configurations.setdefault(
            _key([spec.method, spec.settings, spec.prior, spec.loyal_prior]), Configuration(spec)
        )
        if summary.state == State.FINISHED:
            configuration.add(Results(storage, run, as_compared=True))
        elif not State(summary.state).is_active:
            configuration.failures.append(
                summary.failure.message if summary.failure else f"It was {summary.state}."
            )
    groups = [list(configurations.values()) for configurations in grouped.values()]
    for members in groups:
        _name(members)
    return [ComparisonGroup(members[0].spec.data, members) for members in groups]


def _problem(spec: RunSpec) -> str:
    """What must be equal for runs to hold out the same rows."""
    masking = spec.data.hiding
    # Labels may be hidden anew for each seed, as long as every configuration does so alike.
    drawn = masking and asdict(replace(masking, seed=0 if masking.seed == spec.seed else masking.seed))
    return _key(asdict(spec.data.problem()) | {"name": None, "id": None, "hiding": drawn})


def _name(configurations: list[Configuration]) -> None:
    """Name each configuration by what sets it apart."""
    for configuration in configurations:
        spec = configuration.spec
        namesakes = [other.spec for other in configurations if other.spec.method == spec.method]
        shared = set.intersection(*(set(map(_key, each.settings.items())) for each in namesakes))
        own = {key: value for key, value in spec.settings.items() if _key((key, value)) not in shared}
        prior = spec.prior if len({each.prior for each in namesakes}) > 1 else None
        configuration.name = replace(spec, settings=own, prior=prior).label()
        if spec.loyal_prior is not None and len({each.loyal_prior for each in namesakes}) > 1:
            configuration.name += f", loyal prior {100 * spec.loyal_prior:g}%"
        runs = configuration.finished.values()
        if given := next(filter(None, map(_given_name, runs)), None):
            configuration.name = f"{given} ({configuration.name})"
        if any(results.outcome.ended == Ending.STOPPED for results in runs):
            configuration.name += ", stopped early"


def compared_run_name(spec: RunSpec) -> str:
    return f"{spec.label()}, seed {spec.seed}"


def _given_name(results: Results) -> str | None:
    """The run's name, if the user chose it."""
    name = results.run.name()
    spec = results.spec
    usual = (tidy_name(each) for each in (spec.default_name(), compared_run_name(spec)))
    return None if name in usual else name


def _key(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
