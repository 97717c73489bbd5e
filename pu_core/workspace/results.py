"""Reading what runs left behind: the list of runs, and a finished run's model and rows."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.columns import with_kinds
from pu_core.data.sampling import ClassPriors, Loyalty
from pu_core.errors import InputError
from pu_core.evaluation.catalogue import METRICS, Metric, metrics_for
from pu_core.evaluation.metrics import EvaluationSet, Observed
from pu_core.explain.groups import three_groups
from pu_core.export.model_file import load_model
from pu_core.export.score_file import best_first, row_names, score_table, with_columns
from pu_core.features.images import PixelPreprocessor
from pu_core.priors.proportion import PriorEstimate
from pu_core.reporting.priors import both_priors, in_rows
from pu_core.scorers.model import Model
from pu_core.workspace.row_results import MAX_POINTS, point_rows
from pu_core.workspace.run import Run, State
from pu_core.workspace.spec import RunSpec, spec_of
from pu_core.workspace.store import Workspace

MAX_PIXEL_POINTS = 1000  # each costs a pass through a convolutional network


def summary(run: Run) -> dict[str, Any]:
    """A run in one JSON object. One that cannot be read has the state "damaged", and says why."""
    known = dict.fromkeys(["name", "created", "method", "data", "prior", "message"])
    known = {"run_id": run.id, **known, "metrics": {}, "warnings": []}
    try:
        spec = spec_of(run)
        known |= {"name": run.name(), "created": run.record()["created"], "method": spec.method}
        known |= {
            "data": spec.data.name,
            "sampling": spec.data.sampling,
            "seed": spec.seed,
            "prior": spec.prior,
        }
        return {**known, **run.outcome(), "state": run.state().value}
    except InputError as error:
        return {**known, "name": run.name(), "state": "damaged", "message": str(error)}


def has_results(run: Run) -> bool:
    try:
        stamps = tuple((run.folder / name).stat().st_mtime_ns for name in ("spec.json", "outcome.json"))
    except FileNotFoundError:
        return False
    return run.model_path.exists() and _is_finished(run, stamps)


@lru_cache(maxsize=4096)
def _is_finished(run: Run, stamps: tuple[int, ...]) -> bool:
    """Pages ask this of every run at every click. With `stamps`, changed files are read again."""
    return bool(summary(run)["state"] == State.FINISHED)


def run_table(runs: list[Run]) -> pd.DataFrame:
    """The runs as a table to read."""
    rows = []
    for run in runs:
        facts = summary(run)
        row = {"Name": facts["name"], "Started": f"{run.created:%d %b, %H:%M}", "State": facts["state"]}
        row |= {"Method": facts["method"], "Prior": facts["prior"] and f"{facts['prior']:.1%}"}
        for metric in metrics_for(METRICS, "loyal_prior" in facts) if facts["metrics"] else ():
            heading = f"{metric.label} (est.)" if metric.needs_prior else metric.label
            row[heading] = metric.show(facts["metrics"][metric.key])
        rows.append(row)
    return pd.DataFrame(rows)


@dataclass(frozen=True)
class Results:
    """A finished run. Each part is read on first use."""

    workspace: Workspace
    run: Run
    open_table: Callable[[str], pd.DataFrame] | None = None  # for a caller that has tables in memory

    @cached_property
    def spec(self) -> RunSpec:
        return spec_of(self.run)

    @cached_property
    def outcome(self) -> dict[str, Any]:
        return self.run.outcome()

    @cached_property
    def model(self) -> Model:
        return load_model(self.run.model_path)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """For each row: its place in the table, label, part, score, and any policy weight and true class."""
        try:
            return pd.read_parquet(self.run.rows_path)
        except (OSError, ValueError) as error:
            raise self.run.damaged(self.run.rows_path.name) from error

    @cached_property
    def test_rows(self) -> pd.DataFrame:
        """The held-out rows. Their `test_score` is from the model that did not train on them."""
        return self.rows[self.rows["part"] == "test"]

    @property
    def test_scores(self) -> np.ndarray:
        return self.test_rows["test_score"].to_numpy()

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return metrics_for(METRICS, bool(self.spec.data.loyal))

    def evaluation_set(self, prior: float | None = None, loyal_prior: float | None = None) -> EvaluationSet:
        """The held-out rows under the run's priors or others. By default the loyal keep their proportion."""
        rows, own = self.test_rows, self.outcome
        shares, loyalty = (
            ClassPriors(prior or own["prior"], self._labeled_share, self.spec.data.sampling),
            None,
        )
        if "loyal" in rows:
            in_proportion = own["loyal_prior"] * shares.prior / own["prior"]
            loyalty = Loyalty(
                rows["loyal"].to_numpy(),
                own["loyal_apart"],
                in_proportion if loyal_prior is None else loyal_prior,
            )
        return EvaluationSet(rows["labeled"].to_numpy(), shares, loyalty)

    @cached_property
    def _labeled_share(self) -> float:
        return float(self.rows["labeled"].mean())

    def metrics_at(self, prior: float) -> dict[str, Any]:
        """The run's figures if the prior were another. Nothing is trained again."""
        metrics = self.outcome["metrics"]
        observed = Observed(metrics["recall"], metrics["flagged"], metrics["proxy_auc"])
        return metrics | observed.metrics(self.evaluation_set(prior).sought)

    def prior_in_rows(self, prior: float | None = None) -> str:
        """The run's own prior with its range, or another."""
        value, labeled = prior or self.outcome["prior"], self.rows["labeled"]
        ends = (None if prior else self.outcome["prior_range"]) or [value, value]
        data = self.spec.data
        if data.loyal:
            loyal = self.outcome["loyal_prior"] * value / self.outcome["prior"]
            loyal_ends = (None if prior else self.outcome["loyal_prior_range"]) or [loyal, loyal]
            return both_priors(PriorEstimate(value, *ends), PriorEstimate(loyal, *loyal_ends))
        return in_rows(
            PriorEstimate(value, *ends), int(labeled.sum()), int((~labeled).sum()), data.sampling, data.noun
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        return (self.open_table or self.workspace.table)(self.spec.data.table)

    def cells(self, rows: pd.Index) -> pd.DataFrame:
        """The table's own cells for some of `rows`."""
        return self.table.iloc[self.rows["row"].to_numpy()[rows]].set_axis(rows)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Every row in the table's order, exactly as the model file scores it."""
        names = row_names(self.table, self.spec.data.id).iloc[self.rows["row"]]
        scores = self.rows["score"].to_numpy()
        return score_table(names, scores, scores >= self.model.threshold)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The unlabeled rows, best first, allowing for the fact that they were not labeled."""
        labeled = self.rows["labeled"].to_numpy()
        scores = self.rows.get("unseen_score", self.rows["score"]).to_numpy()
        scores = np.where(self.rows.get("no_target", False), 0.0, scores)
        scored = self.scores.assign(score=scores, predicted=(scores >= self.model.threshold).astype(int))
        ranked = best_first(scored[~labeled])
        if self.spec.data.loyal:
            return ranked
        shares = ClassPriors(self.outcome["prior"], self._labeled_share, self.spec.data.sampling)
        return ranked.assign(score=shares.given_unlabeled(ranked["score"].to_numpy()))

    @property
    def ranked_unseen(self) -> bool:
        """Whether each row of the ranking was scored by models that did not train on it."""
        return "unseen_score" in self.rows

    def ranking_in_words(self) -> str:
        if self.ranked_unseen:
            return "Each row is scored by models that did not train on it."
        return "The model trained on these rows as unlabeled, which can push a hidden positive down the list."

    @cached_property
    def borderline(self) -> pd.DataFrame:
        """The unlabeled rows, those nearest the threshold first."""
        unlabeled = self.scores[~self.rows["labeled"]]
        return unlabeled.sort_values("score", key=lambda scores: (scores - self.model.threshold).abs())

    @cached_property
    def doubted(self) -> pd.DataFrame:
        """The known positives, lowest score first."""
        return self.scores[self.rows["labeled"]].sort_values("score")

    def with_cells(self, scored: pd.DataFrame) -> pd.DataFrame:
        """Add the table's own columns to some rows of `scores` or `ranking`."""
        return with_columns(scored, self.cells(scored.index).drop(columns=self.spec.data.id or []))

    @cached_property
    def points(self) -> pd.DataFrame:
        """A sample of `rows` to draw."""
        most = MAX_PIXEL_POINTS if isinstance(self.model.features, PixelPreprocessor) else MAX_POINTS
        return self.rows.iloc[point_rows(self.rows["labeled"].to_numpy(), most)]

    @cached_property
    def point_inputs(self) -> pd.DataFrame:
        """What the model's `features` take: typed columns or, on a graph, smoothed vectors."""
        if self.model.needs_edges:
            return pd.DataFrame(self.drawing["vectors"])
        return with_kinds(self.cells(self.points.index), self.spec.data.features)

    @cached_property
    def coloured_points(self) -> pd.DataFrame:
        """The points, and in Double PU the group that each seems to belong to."""
        if "loyal" not in self.rows:
            return self.points
        loyal, prior = self.outcome["loyal_prior"], self.outcome["prior"]
        groups = three_groups(
            self.model.features.transform(self.point_inputs),
            self.points["score"].to_numpy() >= self.model.threshold,
            self.points["loyal"].to_numpy(),
            loyal / (1 - prior + loyal),
        )
        return self.points.assign(group=groups)

    @cached_property
    def drawing(self) -> dict[str, np.ndarray]:
        try:
            return dict(np.load(self.run.drawing_path, allow_pickle=False))
        except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise self.run.damaged(self.run.drawing_path.name) from error

    @cached_property
    def replay(self) -> dict[str, Model]:
        """The model at steps along the way to the chosen one and beyond, and then the exported model."""
        frames = {f"{step:,}": load_model(path) for step, path in self.run.frame_paths().items()}
        return {**frames, "final": self.model}

    @cached_property
    def replay_scores(self) -> dict[str, np.ndarray]:
        """What each model of the replay makes of the points."""
        *frames, _ = self.replay.items()
        prepared = frames[0][1].features.transform(self.point_inputs)  # the frames share their features
        scores = {step: model.scorer.score(prepared) for step, model in frames}
        return {**scores, "final": self.points["score"].to_numpy()}
