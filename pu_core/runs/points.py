"""The sample of a finished run's rows that maps and boundaries draw."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.crossfit.blend import main_components
from pu_core.data.columns import CATEGORY, DATE, NUMBER, as_kind, kind_of, with_kinds
from pu_core.explain.importance import importance
from pu_core.export.model_file import open_model
from pu_core.runs.results import Results
from pu_core.runs.rows import point_rows
from pu_core.scorers.kernel import default_gamma, rbf_features
from pu_core.scorers.model import THRESHOLD, Model

_UNINTERESTED, _LOYAL, _TARGET = range(3)  # places among the map's classes of "group"
_SHARPNESS = 4  # so that a row's neighbourhood is a small part of the whole


@dataclass(frozen=True)
class Points:
    """Each part is made on first use."""

    results: Results
    threshold: float = THRESHOLD

    @cached_property
    def model(self) -> Model:
        return replace(self.results.model, threshold=self.threshold)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A sample of `Results.rows`."""
        results = self.results
        return results.rows.iloc[point_rows(results.labels.labeled, results.model.preprocessor.max_points)]

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """Their row inputs. A graph's are stored with the run, since they depend on every other node."""
        results = self.results
        if results.model.needs_edges:
            return pd.DataFrame(results.drawing["vectors"])
        return self._typed_for(results)

    def _typed_for(self, results: Results) -> pd.DataFrame:
        return with_kinds(results.cells(self.rows.index), results.spec.data.features)

    @cached_property
    def importance(self) -> pd.Series:
        return importance(self.model, self.inputs)

    @cached_property
    def coloured(self) -> pd.DataFrame:
        """The rows and, where none is known to be sought, the group that each seems to belong to."""
        return self.rows if self.results.task.has_known_examples else self.rows.assign(group=self._groups())

    def _groups(self) -> np.ndarray:
        """Of the rows that are no targets, those nearest to the known loyal count as loyal, by the priors."""
        task, known = self.results.task, self.results.labels.loyal[self.rows.index]
        targets = self.rows["score"].to_numpy() >= self.threshold
        loyal_share = (task.prior.value - task.sought_prior) / (1 - task.sought_prior)
        points = main_components(self.model.preprocessor.transform(self.inputs), 0)
        closeness = rbf_features(points, points, _SHARPNESS * default_gamma(points))
        loyal_nearby = closeness @ known / closeness.sum(axis=1)
        cut = np.quantile(loyal_nearby[~targets], 1 - loyal_share) if not targets.all() else np.inf
        return np.select([known, targets, loyal_nearby > cut], [_LOYAL, _TARGET, _LOYAL], _UNINTERESTED)

    @cached_property
    def columns(self) -> dict[str, pd.Series]:
        """The table's numbers, dates and categories, typed, to colour by."""
        data = self.results.spec.data
        cells = self.results.cells(self.rows.index)
        names = [name for name in cells if name not in (data.id, *self.model.preprocessor.picture_columns)]
        kinds = {name: data.features.get(name) or kind_of(cells[name]) for name in names}
        return {
            name: as_kind(cells[name], kind)
            for name, kind in kinds.items()
            if kind in (NUMBER, DATE, CATEGORY)
        }

    @cached_property
    def replay(self) -> dict[str, Model]:
        """The model at steps along the way to the chosen one and beyond, and then the exported model."""
        frames = {f"{step:,}": open_model(path) for step, path in self.results.run.frame_paths().items()}
        return {**frames, "final": self.model}

    @cached_property
    def replay_scores(self) -> dict[str, np.ndarray]:
        """What each model of the replay makes of the points."""
        *frames, _ = self.replay.items()
        return {**_scores_by(dict(frames), self.inputs), "final": self.rows["score"].to_numpy()}

    def policy_replay(self, results: Results) -> dict[str, np.ndarray]:
        """The points' weights by the policy of a run on the same rows, step by step; nothing without one."""
        frames = {
            f"{step:,}": open_model(path) for step, path in results.run.frame_paths(of_policy=True).items()
        }
        if not frames:
            return {}
        if results.model.needs_edges:  # its own points are the same, and only they are smoothed
            return _scores_by(frames, Points(results).inputs)
        return _scores_by(frames, self._typed_for(results))


def _scores_by(frames: dict[str, Model], inputs: pd.DataFrame) -> dict[str, np.ndarray]:
    prepared = next(iter(frames.values())).preprocessor.transform(inputs)  # they share their preprocessor
    return {step: model.scorer.score(prepared) for step, model in frames.items()}
