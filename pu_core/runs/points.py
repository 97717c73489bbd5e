"""The sample of a finished run's rows that maps and boundaries draw."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.data.columns import CATEGORY, DATE, NUMBER, as_kind, kind_of, with_kinds
from pu_core.data.tasks import DoubleTask
from pu_core.explain.embedding import three_groups
from pu_core.explain.importance import importance
from pu_core.export.model_file import open_model
from pu_core.preparing.pictures import PICTURE
from pu_core.runs.results import Results
from pu_core.runs.rows import point_rows
from pu_core.scorers.model import THRESHOLD, Model


@dataclass(frozen=True)
class Points:
    """Each part is made on first use."""

    results: Results
    threshold: float = THRESHOLD

    @cached_property
    def model(self) -> Model:
        return replace(self.results.model, threshold=self.threshold)

    @cached_property
    def importance(self) -> pd.Series:
        return importance(self.model, self.inputs)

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
        return with_kinds(results.cells(self.rows.index), results.spec.data.features)

    @cached_property
    def coloured(self) -> pd.DataFrame:
        """The rows, and in Double PU the group that each seems to belong to."""
        task = self.results.task
        model = self.model
        if not isinstance(task, DoubleTask):
            return self.rows
        groups = three_groups(
            model.preprocessor.transform(self.inputs),
            self.rows["score"].to_numpy() >= model.threshold,
            self.rows["loyal"].to_numpy(),
            task.loyal_prior.value / (1 - task.sought_prior),
        )
        return self.rows.assign(group=groups)

    @cached_property
    def columns(self) -> dict[str, pd.Series]:
        """The table's numbers, dates and categories, typed, to colour by."""
        data = self.results.spec.data
        cells = self.results.cells(self.rows.index)
        names = [name for name in cells if name != data.id and not (data.is_images and name == PICTURE)]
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
        prepared = frames[0][1].preprocessor.transform(self.inputs)  # the frames share their preprocessor
        scores = {step: model.scorer.score(prepared) for step, model in frames}
        return {**scores, "final": self.rows["score"].to_numpy()}
