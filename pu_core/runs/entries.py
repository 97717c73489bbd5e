"""Sorting runs for a comparison: by the problem that they solve, then by everything but the seed."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.spec import DataSpec
from pu_core.errors import InputError
from pu_core.evaluation.figures import ALL_FIGURES, Figure, figures_for
from pu_core.evaluation.metrics import Footing
from pu_core.methods.registry import find_method
from pu_core.runs.results import Results, summary
from pu_core.runs.run import Run, State
from pu_core.runs.spec import RunSpec, spec_of
from pu_core.runs.workspace import Workspace


@dataclass(eq=False)
class Entry:
    """One method with its settings, over seeds."""

    spec: RunSpec
    finished: dict[int, Results] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    name: str = ""

    @property
    def is_ceiling(self) -> bool:
        return find_method(self.spec.method).needs_truth


@dataclass
class Contest:
    """Entries on one problem. Equal seeds mean equal splits here, and only here."""

    data: DataSpec
    entries: list[Entry]

    @property
    def title(self) -> str:
        hiding, facts = self.data.hiding, [self.data.name, f"label {self.data.label}", self.data.sampling]
        if hiding and hiding.label_frequency:
            facts.append(
                f"{hiding.label_frequency:.0%} labeled"
                + (f", favouring {hiding.favoured}" if hiding.favoured else "")
            )
        elif hiding:
            facts.append(f"{hiding.n_labeled:,} known, {hiding.unlabeled_prior:.0%} hidden")
        return ", ".join(facts)

    @property
    def ready(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.finished]

    @cached_property
    def seeds(self) -> list[int]:
        """The seeds on which most entries can be compared."""
        finished = [set(entry.finished) for entry in self.ready]
        options = [*finished, set.intersection(*finished)] if finished else [set()]
        return sorted(
            max(
                options, key=lambda seeds: (bool(seeds) * sum(seeds <= each for each in finished), len(seeds))
            )
        )

    @property
    def ranked(self) -> list[Entry]:
        return [entry for entry in self.ready if set(self.seeds) <= set(entry.finished)]

    @cached_property
    def usual_prior(self) -> float:
        """One prior by which to judge all entries: the median of the given ones, or else of the estimates."""
        outcomes = [results.outcome for entry in self.ready for results in entry.finished.values()]
        given = [outcome["prior"] for outcome in outcomes if outcome["prior_range"] is None]
        return float(np.median(given or [outcome["prior"] for outcome in outcomes]))

    def footing(self, results: Results, prior: float) -> Footing:
        """A run's held-out rows under a prior, and in Double PU one share of loyal rows for all entries."""
        return results.footing(prior, prior * self._loyal_share)

    @cached_property
    def _loyal_share(self) -> float:
        outcomes = [results.outcome for entry in self.ready for results in entry.finished.values()]
        return float(np.median([outcome.get("loyal_prior", 0) / outcome["prior"] for outcome in outcomes]))

    @property
    def figures(self) -> tuple[Figure, ...]:
        return figures_for(ALL_FIGURES, bool(self.data.loyal))

    def differences(self) -> pd.DataFrame:
        """The settings in which the entries differ; blank where one has no use for a setting."""
        rows = {}
        for entry in self.entries:
            classifier, method = entry.spec.classifier(), find_method(entry.spec.method)
            used = [s for s in method.settings.values() if s.applies(classifier, self.data.traits)]
            prior = f"{entry.spec.prior:.1%}" if entry.spec.prior else "estimated"
            rows[entry.name] = {"Method": method.name, "Prior": prior} | {
                s.label: s.show(getattr(classifier, s.name)) for s in used
            }
        table = pd.DataFrame(rows)
        return table[table.nunique(axis=1, dropna=False) > 1].fillna("")


def comparisons(workspace: Workspace) -> dict[str, list[Run]]:
    """The runs of each comparison, the newest comparison first."""
    found: dict[str, list[Run]] = {}
    for run in workspace.runs():
        with suppress(InputError):
            if comparison := spec_of(run).comparison:
                found.setdefault(comparison, []).append(run)
    return found


def contests(workspace: Workspace, runs: list[Run]) -> list[Contest]:
    grouped: dict[str, dict[str, Entry]] = {}
    for run in sorted(runs, key=lambda run: run.id):
        facts = summary(run)
        if facts["state"] == "damaged":
            continue
        spec = spec_of(run)
        entries = grouped.setdefault(_problem(spec), {})
        entry = entries.setdefault(
            _key([spec.method, spec.settings, spec.prior, spec.loyal_prior]), Entry(spec)
        )
        if State(facts["state"]).is_active:
            continue
        if facts["state"] != State.FINISHED:
            entry.failures.append(facts["message"] or f"It was {facts['state']}.")
        elif why := _unusable(results := Results(workspace, run)):
            entry.failures.append(why)
        else:
            entry.finished[spec.seed] = results
    for entries in grouped.values():
        _name(list(entries.values()))
    return [
        Contest(next(iter(entries.values())).spec.data, list(entries.values()))
        for entries in grouped.values()
    ]


def _unusable(results: Results) -> str | None:
    try:
        return (
            None if "test_score" in results.rows else "It kept no held-out scores. Repeat it to compare it."
        )
    except InputError as error:
        return str(error)


def _problem(spec: RunSpec) -> str:
    """What must be equal for runs to hold out the same rows."""
    data, hiding = spec.data, spec.data.hiding
    # Labels may be hidden anew for each seed, as long as every entry does so alike.
    drawn = hiding and asdict(replace(hiding, seed=0 if hiding.seed == spec.seed else hiding.seed))
    return _key(asdict(data) | {"name": None, "id": None, "hiding": drawn})


def _name(entries: list[Entry]) -> None:
    """Name each entry by what sets it apart."""
    for entry in entries:
        namesakes = [other.spec for other in entries if other.spec.method == entry.spec.method]
        shared = set.intersection(*(set(map(_key, spec.settings.items())) for spec in namesakes))
        own = {key: value for key, value in entry.spec.settings.items() if _key((key, value)) not in shared}
        prior = entry.spec.prior if len({spec.prior for spec in namesakes}) > 1 else None
        entry.name = replace(entry.spec, settings=own, prior=prior).label()
        if entry.spec.loyal_prior is not None and len({spec.loyal_prior for spec in namesakes}) > 1:
            entry.name += f", loyal prior {100 * entry.spec.loyal_prior:g}%"


def _key(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
