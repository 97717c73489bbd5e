"""What a model learned: maps, boundaries, columns and graphs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from plotly.graph_objects import Figure

from pu_core.cache import Cache
from pu_core.charts import Chart
from pu_core.execution.background import UmapJob
from pu_core.explain import plots
from pu_core.explain.boundary import Boundary, on_columns, on_pca_plane, over_map, strongest_columns
from pu_core.explain.embedding import HIDDEN, INPUTS, Plane, spaces_of, vectors
from pu_core.explain.importance import effect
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
            points = vectors(self.points.model, self.points.inputs, space)
            plane = Plane.fit(points)
            return plane.project(points), plane.explained

        return self.cache.get("pca", space, make, 2)

    def umap(self, space: str) -> UmapJob:
        return UmapJob(self.results.storage, self.run.id, space)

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

    # Boundaries

    @cached_property
    def axes(self) -> list[str]:
        """The columns along which the boundary can be sliced."""
        return strongest_columns(self.points.model, self.points.inputs)

    def slice(self, columns: tuple[str, ...] = ()) -> Boundary:
        """Along two columns, or else on the PCA plane."""
        return self.cache.get("slice", columns, partial(self._slice, self.points.replay, columns), 4)

    def _slice(self, models: dict[str, Model], columns: Sequence[str]) -> Boundary:
        rows = self.points.inputs
        return (
            on_columns(models, rows, (columns[0], columns[1]))
            if len(columns) == 2
            else on_pca_plane(models, rows)
        )

    def approximation(self, coordinates: np.ndarray) -> Boundary:
        return over_map(self.points.replay_scores, coordinates, self.points.threshold)

    def boundary_figure(self, boundary: Boundary | None = None, colouring: str = "labeled") -> Figure:
        if boundary is None:
            boundary = (
                self.slice(tuple(self.axes[:2])) if self.has_columns else self.approximation(self.pca()[0])
            )
        return plots.boundary_figure(
            boundary, self.points.coloured, colouring, self.results.outcome.step_name
        )

    def beside(self, runs: dict[str, Results]) -> tuple[str, list[Chart]]:
        """Each run's boundary on one plane of this one's points, and how to read them."""
        if self.has_columns:
            boundaries = [self._slice({"final": each.model}, self.axes[:2]) for each in runs.values()]
            held = "Slices, with every other column held at its usual value."
            reading = "Exact boundaries." if boundaries[0].exact else held
        else:
            scores = (each.rows["score"][self.points.rows.index].to_numpy() for each in runs.values())
            boundaries = [over_map({"final": each}, self.pca()[0], THRESHOLD) for each in scores]
            reading = "Approximations over one map."
        charts = [
            Chart(
                name,
                plots.boundary_figure(each, self.points.rows, "labeled", None),
                f"It agrees with the whole model on {each.agreement:.0%} of the rows.",
            )
            for name, each in zip(runs, boundaries, strict=True)
        ]
        return f"{reading} Orange ground is called positive; orange dots are known positives.", charts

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
