"""What a model learned: maps, boundaries, columns and graphs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from pu_core.cache import Cache
from pu_core.charts import Chart
from pu_core.explain import plots
from pu_core.explain.boundary import (
    Axis,
    Boundary,
    Replay,
    along_score,
    axis_columns,
    of_rows,
    of_two_column_model,
    strongest_columns,
)
from pu_core.explain.embedding import HIDDEN, INPUTS, Plane, spaces_of, vectors
from pu_core.explain.importance import effect
from pu_core.explain.umap import umap_coordinates
from pu_core.graphs.layout import layout
from pu_core.preparing.edges import undirected
from pu_core.report.figures import segments_in_words
from pu_core.review.verdicts import Verdicts
from pu_core.runs.points import Points
from pu_core.runs.results import Results
from pu_core.runs.segments import USUAL_SHARE, recall_by_segment
from pu_core.scorers.model import THRESHOLD, Model

if TYPE_CHECKING:
    from pu_core.studio.run import Run

__all__ = ["INPUTS", "Exploration"]

_COLUMN = "column "  # leads the name of a user's column, which may be called "score" too


@dataclass(frozen=True, eq=False)
class Exploration:
    """Of one run at one cut-off, so that nothing in it goes stale."""

    run: "Run"
    points: Points
    cache: Cache = field(default_factory=Cache)

    @property
    def results(self) -> Results:
        return self.points.results

    @property
    def has_columns(self) -> bool:
        return self.points.model.preprocessor.has_columns

    @property
    def has_graph(self) -> bool:
        return self.results.run.drawing_path.exists()

    # Maps

    @property
    def spaces(self) -> dict[str, str]:
        """What can be mapped, the most telling first."""
        model = self.points.model
        names = {INPUTS: model.preprocessor.space_name, HIDDEN: "The network's last hidden layer"}
        order = -1 if model.preprocessor.image_shape else 1  # distances between raw pixels say little
        return {space: names[space] for space in spaces_of(model)[::order]}

    def pca(self, space: str = INPUTS) -> tuple[np.ndarray, float]:
        """The points' coordinates, and the share of the variation that they show."""

        def make() -> tuple[np.ndarray, float]:
            points = self._vectors(space)
            plane = Plane.fit(points)
            return plane.project(points), plane.explained

        return self.cache.get("pca", space, make, 2)

    def _vectors(self, space: str) -> np.ndarray:
        return self.cache.get(
            "vectors", space, partial(vectors, self.points.model, self.points.inputs, space), 2
        )

    def umap(self, space: str) -> np.ndarray:
        seed = self.results.spec.seed
        return self.cache.get("umap", space, lambda: umap_coordinates(self._vectors(space), seed), 2)

    def colourings(self, classes_only: bool = False) -> dict[str, str]:
        own = {
            name: title
            for name, title in plots.COLOURINGS.items()
            if name in (*self.points.coloured, "verdict")
        }
        if classes_only:
            return {name: title for name, title in own.items() if name in plots.CLASSES and name != "verdict"}
        return own | {_COLUMN + name: f"Column: {name}" for name in self.points.columns}

    def map_figure(self, coordinates: np.ndarray | None = None, colouring: str = "score") -> Figure:
        points = self.points
        said = Verdicts.now(self.results).current["verdict"]
        rows = points.coloured.assign(verdict=plots.verdict_classes(points.rows["labeled"], said))
        colours = colouring if colouring in rows else points.columns[colouring.removeprefix(_COLUMN)]
        names = self.run.ranked.scores.loc[rows.index].iloc[:, 0]
        coordinates = self.pca(next(iter(self.spaces)))[0] if coordinates is None else coordinates
        return plots.embedding_figure(coordinates, rows, names, colours)

    def panel(self, results: Results, coordinates: np.ndarray, lit: pd.Index) -> Figure:
        """A run's scores on a map of this one's points."""
        return plots.panel_figure(coordinates, results.rows["score"][self.points.rows.index], lit)

    def hidden_map(self) -> np.ndarray | None:
        """The points as its network sees them, if it has one."""
        return self.pca(HIDDEN)[0] if HIDDEN in self.spaces else None

    def policy_figure(self, coordinates: np.ndarray, results: Results) -> Figure | None:
        """Which of this one's points a run's policy takes, if it has one."""
        unlabeled = ~self.points.rows["labeled"].to_numpy()
        replay = self.cache.get("policy", results.run.id, partial(self.points.policy_replay, results), 4)
        weights = {step: each[unlabeled] for step, each in replay.items()}
        step_name = results.outcome.step_name
        return plots.policy_figure(coordinates[unlabeled], weights, step_name) if weights else None

    # Boundaries

    @property
    def plain_columns(self) -> list[str]:
        """Those that can be axes."""
        return axis_columns(self.points.model) if self.has_columns else []

    @cached_property
    def axes(self) -> list[str]:
        """The same, the strongest first."""
        return strongest_columns(self.points.model, self.points.inputs)

    @property
    def own_plane(self) -> tuple[str, ...]:
        """Its two columns, if it has no others."""
        plain = self.plain_columns
        return tuple(plain) if len(plain) == len(self.points.model.columns) == 2 else ()

    def boundary(self, columns: tuple[str, ...] = ()) -> Boundary:
        """On two columns, or else for the whole model."""
        points = self.points
        return self.cache.get(
            "boundary",
            columns,
            lambda: self._boundary(columns, points.replay_scores, lambda: points.replay, points.threshold),
            4,
        )

    def _boundary(
        self, columns: Sequence[str], replay: Replay, models: Callable[[], dict[str, Model]], threshold: float
    ) -> Boundary:
        if not (columns := columns or self.own_plane):
            return along_score(replay, self._vectors(INPUTS), threshold)
        across, up = (Axis.of(self.points.inputs[name]) for name in columns)
        if self.own_plane and not any(each.needs_edges for each in models().values()):
            return of_two_column_model(models(), across, up)
        return of_rows(replay, across, up, threshold)

    def boundary_figure(self, boundary: Boundary | None = None, colouring: str = "labeled") -> Figure:
        step_name = self.results.outcome.step_name
        return plots.boundary_figure(boundary or self.boundary(), self.points.coloured, colouring, step_name)

    def beside(self, results: Results, columns: Sequence[str] = ()) -> tuple[Figure, str]:
        """A run's boundary under this one's points, small, and how true it is."""
        scores = {"final": results.rows["score"][self.points.rows.index].to_numpy()}
        boundary = self._boundary(columns, scores, lambda: {"final": results.model}, THRESHOLD)
        figure = plots.boundary_figure(boundary, self.points.rows, "labeled", None)
        return figure, boundary.in_words(results.spec.data.noun)

    # Columns

    def importance_figure(self) -> Figure | None:
        return plots.importance_figure(self.points.importance) if self.has_columns else None

    def effect_figure(self, name: str) -> Figure:
        means = self.cache.get(
            "effect", name, partial(effect, self.points.model, self.points.inputs, name), 32
        )
        return plots.effect_figure(means)

    def segment_chart(self, column: str, share: float = USUAL_SHARE) -> Chart:
        figure = plots.segments_figure(recall_by_segment(self.results, column, share))
        return Chart(f"Recall by {column}", figure, segments_in_words(share))

    # Graphs

    @cached_property
    def _layout(self) -> np.ndarray:
        first, second = self.results.drawing["edges"]
        return layout(undirected(first, second, len(self.results.drawing["nodes"])))

    def graph_charts(self) -> list[Chart]:
        drawing = self.results.drawing
        nodes, charts = self.results.rows.iloc[drawing["nodes"]], []
        if "owners" in drawing:
            reading = (
                "Each colour is one particle's territory, and small grey nodes are free. Press Replay to see "
                "them grow."
            )
            charts.append(Chart("The competition", plots.territories_figure(self._layout, drawing), reading))
        title, reading = "Scores on the graph", "Linked nodes lie close together, and tend to score alike."
        if "negative" in nodes:
            title = "The reliable negatives"
            reading = (
                "The classifier starts from these against the known positives. They should lie far apart."
            )
        return [*charts, Chart(title, plots.selection_figure(self._layout, drawing, nodes), reading)]
