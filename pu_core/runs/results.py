"""Reading what runs left behind: the list of runs, and a finished run's model and rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.columns import with_kinds
from pu_core.data.splits import at_most
from pu_core.errors import InputError
from pu_core.evaluation.figures import FIGURES
from pu_core.evaluation.metrics import Observed
from pu_core.export.model_file import load_model
from pu_core.export.score_file import best_first, row_names, score_table
from pu_core.features import PixelFeatures
from pu_core.priors.share import PriorEstimate
from pu_core.priors.wording import in_rows
from pu_core.runs.run import Run
from pu_core.runs.spec import RunSpec
from pu_core.runs.workspace import Workspace
from pu_core.sampling import Shares
from pu_core.scorers.model import Model

MAX_POINTS = 3000
MAX_PIXEL_POINTS = 1000  # each costs a pass through a convolutional network


def spec_of(run: Run) -> RunSpec:
    try:
        return RunSpec.from_json(run.record()["spec"])
    except (KeyError, TypeError) as error:
        raise run.damaged("spec.json") from error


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


def run_table(runs: list[Run]) -> pd.DataFrame:
    """The runs as a table to read."""
    rows = []
    for run in runs:
        facts = summary(run)
        row = {"Name": facts["name"], "Started": f"{run.created:%d %b, %H:%M}", "State": facts["state"]}
        row |= {"Method": facts["method"], "Prior": facts["prior"] and f"{facts['prior']:.1%}"}
        for figure in FIGURES if facts["metrics"] else ():
            heading = f"{figure.label} (est.)" if figure.needs_prior else figure.label
            row[heading] = figure.show(facts["metrics"][figure.key])
        rows.append(row)
    return pd.DataFrame(rows)


@dataclass(frozen=True)
class Results:
    """A finished run. Each part is read on first use."""

    workspace: Workspace
    run: Run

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

    def figures_at(self, prior: float) -> dict[str, Any]:
        """The run's figures if the prior were another. Nothing is trained again."""
        metrics = self.outcome["metrics"]
        shares = Shares(prior, float(self.rows["labeled"].mean()), self.spec.data.sampling)
        return metrics | Observed(metrics["recall"], metrics["flagged"], metrics["proxy_auc"]).figures(shares)

    def prior_in_rows(self, prior: float | None = None) -> str:
        """The run's own prior with its range, or another."""
        value, labeled = prior or self.outcome["prior"], self.rows["labeled"]
        ends = (None if prior else self.outcome["prior_range"]) or [value, value]
        data = self.spec.data
        return in_rows(
            PriorEstimate(value, *ends), int(labeled.sum()), int((~labeled).sum()), data.sampling, data.noun
        )

    @cached_property
    def _table(self) -> pd.DataFrame:
        return self.workspace.table(self.spec.data.table)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Every row in the table's order, exactly as the model file scores it."""
        names = row_names(self._table, self.spec.data.id).iloc[self.rows["row"]]
        scores = self.rows["score"].to_numpy()
        return score_table(names, scores, scores >= self.model.threshold)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The unlabeled rows, best first, allowing for the fact that they were not labeled."""
        labeled = self.rows["labeled"].to_numpy()
        shares = Shares(self.outcome["prior"], float(labeled.mean()), self.spec.data.sampling)
        scores = self.rows.get("unseen_score", self.rows["score"]).to_numpy()
        scored = self.scores.assign(score=scores, predicted=(scores >= self.model.threshold).astype(int))
        ranked = best_first(scored[~labeled])
        return ranked.assign(score=shares.given_unlabeled(ranked["score"].to_numpy()))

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
        cells = self._table.iloc[self.rows["row"][scored.index]].set_axis(scored.index)
        others = cells.drop(columns=self.spec.data.id or [])
        return scored.join(others, rsuffix=" (in the file)")

    @cached_property
    def points(self) -> pd.DataFrame:
        """A sample of `rows` that is small enough to draw, in which rare known positives all appear."""
        labeled = self.rows["labeled"].to_numpy()
        positives, unlabeled = np.flatnonzero(labeled), np.flatnonzero(~labeled)
        most = MAX_PIXEL_POINTS if isinstance(self.model.features, PixelFeatures) else MAX_POINTS
        room = int(np.clip(most * labeled.mean(), 0.1 * most, 0.9 * most))
        positives = positives[at_most(room, len(positives), 0)]
        unlabeled = unlabeled[at_most(most - len(positives), len(unlabeled), 0)]
        return self.rows.iloc[np.sort(np.concatenate([positives, unlabeled]))]

    @cached_property
    def point_inputs(self) -> pd.DataFrame:
        return with_kinds(self._table.iloc[self.points["row"]], self.spec.data.features)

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
