"""Which method is best, and which model: leaderboards, and old against new."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from pu_core.charts import Chart
from pu_core.comparison.differences import Difference, overlaps
from pu_core.comparison.groups import ComparisonGroup, comparison_groups, comparisons
from pu_core.comparison.judging import Contender, Judgement, JudgingRows, judge
from pu_core.comparison.leaderboard import LeaderboardRow, advice, as_table, basis_of, grid_table, leaderboard
from pu_core.data.attachments.joining import join
from pu_core.data.roles import KNOWN
from pu_core.datasets.inputs import Inputs, Text, Texts
from pu_core.errors import InputError, counted, told_apart
from pu_core.evaluation.catalogue import Metric
from pu_core.export.related import reading_for
from pu_core.io.images.image_sets import skipped_warning
from pu_core.io.sources import read_given
from pu_core.preparing.names import match_columns
from pu_core.review.verdicts import Verdicts
from pu_core.studio.model import Model, load_model
from pu_core.studio.run import Run, RunFailed, wait_for

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from pu_core.studio.workspace import Workspace

CHARTS = ("Gain and ROC", "Learning", "Scores", "Settings and time")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Runs that are ranked against each other, on the same held-out rows."""

    workspace: "Workspace"
    runs: list[Run]

    def __repr__(self) -> str:
        head = f"<Comparison of {counted(len(self.runs), 'run')}>"
        if self.n_active:
            return f"{head} {self.n_active:,} are not done yet."
        boards = [self.board(group) for group in self.groups if group.ranked]
        return "\n".join(
            [head, *(f"{each.table().to_string(index=False)}\n{each.advice}" for each in boards)]
        )

    @property
    def id(self) -> str | None:
        return self.runs[0].spec.comparison

    @property
    def n_active(self) -> int:
        return sum(run.is_active for run in self.runs)

    def by_launch(self) -> dict[str, "Comparison"]:
        """The comparisons that these runs were started as, by ID, the newest first."""
        found = comparisons([run.folder for run in self.runs])
        return {
            key: Comparison(self.workspace, [Run(self.workspace, each) for each in runs])
            for key, runs in found.items()
        }

    def wait(self) -> Self:
        """Show its progress until every run has ended."""
        wait_for(self.workspace, self.runs)
        return self

    def cancel(self) -> None:
        """The runs that are not done."""
        for run in self.runs:
            if run.is_active:
                run.folder.cancel()

    @property
    def groups(self) -> list[ComparisonGroup]:
        """One for each problem that the runs solve."""
        return comparison_groups(self.workspace.storage, [run.folder for run in self.runs])

    def board(
        self, group: ComparisonGroup | None = None, prior: float | None = None, by: str = "auc"
    ) -> "Leaderboard":
        group = group or self.groups[0]
        if not group.ranked:
            raise RunFailed(" ".join(["No run has finished.", *group.failures]))
        return Leaderboard(self.workspace, group, prior or group.usual_prior, by)

    @property
    def leaderboard(self) -> pd.DataFrame:
        """A row for each method, best first: its `verdict`, and each metric with `_low` and `_high`."""
        return pd.DataFrame([row.as_record() for row in self.board().rows])

    @property
    def best(self) -> Run:
        """The leading method's first run."""
        return self.board().run_of(0)

    def plot(self) -> "Figure":
        """Each method's AUC, with its interval."""
        return self.board().intervals_figure()

    def to_show(self) -> Run:
        """Of finished runs, newest first: the newest or, if that was part of a comparison, its winner."""

        def find() -> Run:
            for comparison in self.by_launch().values():
                if self.runs[0] in comparison.runs:
                    with suppress(InputError):
                        return comparison.best
            return self.runs[0]

        return self.workspace.cache.get("run to show", self.runs, find, 8)

    def grid_table(self) -> pd.DataFrame | None:
        """If the runs are the policyPU paper's grid, its table."""
        groups = self.groups
        is_drawn = all(each.data.hiding and each.data.hiding.n_labeled for each in groups)
        return grid_table(groups) if is_drawn and len({each.data.table for each in groups}) == 1 else None


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """One problem's methods, judged by one prior and ranked by one metric."""

    workspace: "Workspace"
    group: ComparisonGroup
    prior: float
    by: str

    @cached_property
    def rows(self) -> list[LeaderboardRow]:
        state = [
            [
                each.name,
                *((results.run.id, Verdicts.now(results).stamp) for results in each.finished.values()),
            ]
            for each in self.group.configurations
        ]
        make = partial(leaderboard, self.group, self.prior, self.by)
        return self.workspace.cache.get("leaderboard", (state, self.prior, self.by), make, 16)

    @property
    def metric(self) -> Metric:
        return next(each for each in self.group.metrics if each.key == self.by)

    @property
    def advice(self) -> str:
        return advice(self.rows)

    @property
    def basis(self) -> str:
        return basis_of(self.group)

    def table(self, intervals: bool = False) -> pd.DataFrame:
        return as_table(self.group, self.rows, intervals)

    def run_of(self, place: int) -> Run:
        return Run(self.workspace, self.rows[place].configuration.finished[self.group.seeds[0]].run)

    @cached_property
    def runs(self) -> dict[str, Run]:
        """Each method's run of the first seed, by name, the best first."""
        return {row.configuration.name: self.run_of(place) for place, row in enumerate(self.rows)}

    def boundary_charts(self, columns: Sequence[str] = ()) -> list[Chart]:
        explored = self.run_of(0).explore()
        return [Chart(name, *explored.beside(run.results, columns)) for name, run in self.runs.items()]

    def shared_panels(self, coordinates: np.ndarray, lit: pd.Index) -> dict[str, "Figure"]:
        """Each method's scores on one map of the leader's points."""
        explored = self.run_of(0).explore()
        return {name: explored.panel(run.results, coordinates, lit) for name, run in self.runs.items()}

    def own_panels(self, lit: pd.Index) -> dict[str, "Figure"]:
        """The same points as each network sees them."""
        explored = self.run_of(0).explore()

        def map_of(run: Run) -> np.ndarray | None:
            # Kept apart, since the workspace holds fewer runs in memory than a comparison may have.
            return self.workspace.cache.get("hidden map", run.id, lambda: run.explore().hidden_map(), 64)

        return {
            name: explored.panel(run.results, coordinates, lit)
            for name, run in self.runs.items()
            if run.spec.uses_torch and (coordinates := map_of(run)) is not None
        }

    def difference(self, first: str, second: str, size: int) -> Difference:
        """Between two methods' lists of this length."""
        return Difference({name: self.runs[name].ranked for name in (first, second)}, size)

    def difference_charts(self, difference: Difference) -> list[Chart]:
        from pu_core.comparison import plots

        size = difference.size
        shares = overlaps({name: run.ranked for name, run in self.runs.items()}, size)
        reading = "On the diagonal they agree. The lines mark the end of each list."
        return [
            Chart(
                "Overlap", plots.overlap_figure(shares), f"How much of their top {size:,} two have in common."
            ),
            Chart("Ranks against ranks", plots.ranks_figure(difference.ranks, size), reading),
        ]

    def intervals_figure(self) -> "Figure":
        from pu_core.comparison import plots

        return plots.intervals_figure(self.group, self.rows, self.metric)

    def charts(self, view: str) -> tuple[str, list[Chart]]:
        """One of `CHARTS`: how to read them all, and each."""
        from pu_core.comparison import plots

        group = self.group
        if view == "Gain and ROC":
            return "", plots.curve_charts(group, self.prior)
        if view == "Learning":
            return "", plots.learning_charts(group, self.rows)
        if view == "Scores":
            reading = (
                "Held-out scores of one seed. Unlabeled rows under the orange hump are the likely finds."
            )
            each = [row.configuration for row in self.rows]
            return reading, [Chart(one.name, plots.scores_figure(group, one), "") for one in each]
        figure = plots.time_figure(group, self.rows, self.metric)
        return "", [Chart("Time against quality", figure, "Up and to the left is better.")]


class EvaluateOptions(Inputs):
    label: Text = None
    truth: Text = None
    positive: Texts = ()
    unlabeled: Texts = ()
    positives: Any = None
    new_cases: bool = False
    audit: bool = False  # for a run's own rows: whether its data set's audit judges them


def evaluate(workspace: "Workspace", models: Any, on: Any, options: dict[str, Any]) -> Judgement:
    chosen = EvaluateOptions.of(on, allowlist=workspace.allowlist, **options)
    chosen.refuse("exclude")
    given = (
        models.items()
        if isinstance(models, Mapping)
        else models
        if isinstance(models, list | tuple)
        else [models]
    )
    contenders = [_contender(place, each) for place, each in enumerate(given, start=1)]
    names = told_apart([each.name for each in contenders])
    contenders = [replace(each, name=name) for each, name in zip(contenders, names, strict=True)]
    remarks: list[str] = []
    if isinstance(on, Run):
        rows = JudgingRows.of_run(on.results, chosen.audit)
    elif bool(chosen.label) + bool(chosen.truth) + (chosen.positives is not None) != 1:
        raise InputError(
            "Name the column of known positives (--label), or a file of them (--positives), or else the "
            "true classes (--truth)."
        )
    else:
        reading = reading_for(contenders[-1].model, chosen.reading)
        table, column = chosen.read(reading), str(chosen.truth or chosen.label)
        if chosen.positives is not None:
            reader = partial(read_given, chosen.second(chosen.positives, "positives"), chosen.allowlist)
            id_column = next(
                iter(match_columns([contenders[-1].model.id_column or ""], table.cells).values()), None
            )
            read = partial(reader, **asdict(reading.beside(chosen.second_sheet)))
            joined = join(table, read, KNOWN, id_column, None, chosen.listed, chosen.match)
            table, column = replace(joined.table, notes=(*table.notes, joined.report)), KNOWN
        rows = JudgingRows.of_table(
            table.cells,
            column,
            bool(chosen.truth),
            list(chosen.positive) or None,
            chosen.read_edges(),
            chosen.unlabeled,
        )
        rows = replace(
            rows, events=partial(chosen.read_events, reading), cutoff=chosen.cutoff, notes=table.notes
        )
        remarks = skipped_warning(table)
    judgement = judge(contenders, replace(rows, are_new_cases=chosen.new_cases), workspace.storage.content)
    return replace(judgement, warnings=[*remarks, *judgement.warnings])


def _contender(place: int, given: Any) -> Contender:
    """A run, a model or a path, perhaps in a pair behind its name."""
    name, model = given if isinstance(given, tuple) else (None, given)
    if isinstance(model, Run):
        return Contender.of_run(model.results, name or model.name)
    if isinstance(model, Model):
        return Contender(name or f"Model {place}", model)
    return Contender(name or str(model), load_model(model))
