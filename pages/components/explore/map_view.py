"""The embedding: a map of the rows, with a lasso."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.components.common import session
from pages.components.common.cards import FULL_CHART
from pages.components.common.pickers import told_apart
from pages.components.common.session import BY_RUN
from pages.components.common.text import literal
from pages.components.common.waiting import is_done
from pages.components.explore import loop_view
from pu_core.execution.compile_job import CompileJob
from pu_core.execution.umap_job import UmapJob
from pu_core.explain.embedding import HIDDEN, INPUTS, Plane, spaces_of, vectors
from pu_core.reporting.plots.maps import COLOURINGS, embedding_figure, verdict_classes
from pu_core.workspace.listing import has_results
from pu_core.workspace.results import Results
from pu_core.workspace.run import State

_PCA, _UMAP = "PCA", "UMAP"
_COLUMN = "column "  # leads the name of a user's column, which may be called "score" too


def ask_map(results: Results, first: Any, second: Any) -> tuple[str, str]:
    """Which space to map, and with which layout."""
    spaces, preprocessor = spaces_of(results.model), results.model.preprocessor
    names = {INPUTS: preprocessor.space_name, HIDDEN: "The network's last hidden layer"}
    if preprocessor.image_shape:
        spaces.reverse()  # distances between raw pixels say little
    help = "A network's hidden layer shows the rows as the model sees them. Other models have none."
    space = first.selectbox("Map of", spaces, format_func=names.__getitem__, help=help)
    help = "PCA is instant and keeps large distances. UMAP takes seconds and keeps close neighbours together."
    return space, second.selectbox("Layout", [_PCA, _UMAP], help=help)


def map_of(results: Results, space: str, layout: str) -> tuple[np.ndarray, str]:
    """The coordinates, and how to read them. PCA stands in until UMAP is done."""
    if layout == _UMAP and (coordinates := _umap(UmapJob(results.workspace, results.run, space))) is not None:
        return coordinates, "UMAP: only closeness means anything, not the distance between groups."
    coordinates, explained = pca_map(results, space)
    return coordinates, f"PCA, which shows {explained:.0%} of the variation."


@st.cache_resource(max_entries=8, show_spinner="Drawing the map…", hash_funcs=BY_RUN)
def pca_map(results: Results, space: str) -> tuple[np.ndarray, float]:
    points = vectors(results.model, session.points(results).inputs, space)
    plane = Plane.fit(points)
    return plane.project(points), plane.explained


def show(results: Results) -> None:
    first, second, third, fourth = st.columns(4)
    space, layout = ask_map(results, first, second)
    colouring, beside = _ask_colouring(results, third), _ask_beside(results, fourth)
    runs = [results, beside] if beside else [results]
    loops = []
    for run, area in zip(runs, st.columns(len(runs)), strict=True):
        with area:
            if beside:
                st.markdown(f"**{literal(run.run.name())}**")
            loops.append(_draw(run, space if space in spaces_of(run.model) else INPUTS, layout, colouring))
    st.caption(
        f"Each dot is one {results.spec.data.noun}, and similar ones lie close together. The model trained "
        "on them. **Draw a loop around some dots to see them, judge them or exclude them.**"
    )
    for run, caught in zip(runs, loops, strict=True):
        if len(caught):
            loop_view.show(run, caught)


def _ask_colouring(results: Results, area: Any) -> str:
    points = session.points(results)
    names = {
        name: title for name, title in COLOURINGS.items() if name in points.coloured or name == "verdict"
    }
    names |= {_COLUMN + name: f"Column: {name}" for name in points.columns}
    return area.selectbox("Colour by", names, format_func=names.__getitem__)


def _ask_beside(results: Results, area: Any) -> Results | None:
    runs = {run.id: run for run in results.workspace.runs_of(results.dataset) if has_results(run)}
    runs.pop(results.run.id, None)
    titles = told_apart({key: f"{run.name()}  ·  {run.created:%d %b, %H:%M:%S}" for key, run in runs.items()})
    placeholder = "No other run" if runs else "There is no other run"
    chosen = area.selectbox(
        "Beside", runs, None, titles.__getitem__, placeholder=placeholder, disabled=not runs
    )
    return session.results(runs[chosen]) if chosen else None


def _draw(results: Results, space: str, layout: str, colouring: str) -> pd.Index:
    """Returns the rows inside the user's loop."""
    points, (coordinates, drawn) = session.points(results), map_of(results, space, layout)
    rows = points.coloured.assign(
        verdict=verdict_classes(points.rows["labeled"], results.verdicts()["verdict"])
    )
    colours = colouring if colouring in rows else points.columns.get(colouring.removeprefix(_COLUMN))
    if colours is None:
        colours, drawn = "score", f"{drawn} This run has no such colouring, so it shows scores."
    names = session.ranked(results).scores.loc[rows.index].iloc[:, 0]
    event = st.plotly_chart(
        embedding_figure(coordinates, rows, names, colours),
        on_select="rerun",
        selection_mode=("lasso", "box"),
        key=f"map-{results.run.id}-{space}-{drawn}-{colouring}",
        config=FULL_CHART,
    )
    st.caption(drawn)
    return pd.Index([int(point["customdata"][0]) for point in event["selection"]["points"]], dtype=int)


def _umap(job: UmapJob) -> np.ndarray | None:
    failed = "UMAP gave no map, so this is PCA."
    compiling = "UMAP is being compiled, which happens once. This is PCA meanwhile."
    is_ready = job.state() == State.FINISHED or is_done(
        CompileJob(job.workspace), compiling, failed, job.run.id
    )
    if is_ready and is_done(job, "UMAP is at work. This is PCA meanwhile.", failed):
        return job.coordinates()
    return None
