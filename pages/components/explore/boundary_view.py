"""The decision boundary, with a replay of how it moved."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from pages.components.common import session
from pages.components.common.cards import FULL_CHART
from pages.components.common.session import BY_RUN
from pages.components.explore.map_view import ask_map, map_of, pca_map
from pu_core.explain.approximation import over_map
from pu_core.explain.boundary import Boundary, on_columns, on_pca_plane, strongest_columns
from pu_core.explain.embedding import INPUTS
from pu_core.reporting.plots.maps import CLASSES, COLOURINGS, boundary_figure
from pu_core.workspace.results import Results

_COLUMNS, _PCA = "Two columns", "The PCA plane of all columns"


def show(results: Results) -> None:
    boundary, colouring = (_slice if results.model.preprocessor.has_columns else _approximation)(results)
    figure = boundary_figure(boundary, session.points(results).coloured, colouring, results.outcome.step_name)
    st.plotly_chart(figure, config=FULL_CHART)
    reading = (
        "Orange ground is where the model says positive, blue where it says negative, and the line is "
        "the boundary."
    )
    if list(boundary.surfaces.values())[-1].max() < boundary.threshold:
        reading = (
            f"No score on this plane reaches the cut-off of {boundary.threshold:.3g}, so there is no line. "
            "Paler ground scores higher."
        )
    st.caption(f"{reading} The slider goes back through training; “final” is the model that you download.")


def side_by_side(runs: list[Results]) -> tuple[str, list[tuple[go.Figure, str]]]:
    """Each run's boundary on one plane: how to read them, and each figure with its agreement."""
    first, figures = runs[0], []
    if not first.model.preprocessor.has_columns:
        reading = "Approximations over one map."
        coordinates = pca_map(first, INPUTS)[0]
        scores = [results.rows["score"][session.points(first).rows.index].to_numpy() for results in runs]
        boundaries = [over_map({"final": each}, coordinates, first.model.threshold) for each in scores]
    else:
        models, rows = [{"final": results.model} for results in runs], session.points(first).inputs
        columns = _strongest(first)[:2]
        boundaries = [
            on_columns(each, rows, (columns[0], columns[1]))
            if len(columns) == 2
            else on_pca_plane(each, rows)
            for each in models
        ]
        reading = (
            "Exact boundaries."
            if boundaries[0].exact
            else "Slices, with every other column held at its usual value."
        )
    for boundary in boundaries:
        figure = boundary_figure(boundary, session.points(first).rows, "labeled", None)
        figures.append((figure, f"It agrees with the whole model on {boundary.agreement:.0%} of the rows."))
    return f"{reading} Orange ground is called positive; orange dots are known positives.", figures


def _ask_colouring(results: Results, area: Any) -> str:
    colourings = [
        column for column in COLOURINGS if column in CLASSES and column in session.points(results).coloured
    ]
    return area.selectbox("Colour the dots by", colourings, format_func=COLOURINGS.__getitem__)


def _approximation(results: Results) -> tuple[Boundary, str]:
    first, second, third = st.columns(3)
    colouring = _ask_colouring(results, third)
    coordinates, _ = map_of(results, *ask_map(results, first, second))
    with st.spinner("Scoring…"):
        boundary = over_map(session.points(results).replay_scores, coordinates, results.model.threshold)
    st.markdown(
        f"**An approximation**: each spot has the mean score of the {results.spec.data.noun}s nearest to it "
        f"on this map. For {boundary.agreement:.0%} of them, that gives the same answer as the real model."
    )
    return boundary, colouring


def _slice(results: Results) -> tuple[Boundary, str]:
    ranked, columns = _strongest(results), None
    with st.container(horizontal=True):
        if len(ranked) == 2:
            first, second = (name for name in results.model.columns if name in ranked)
            columns = (first, second)
        elif len(ranked) > 2 and st.selectbox("Slice along", [_COLUMNS, _PCA]) == _COLUMNS:
            help = "Numbers come first, each kind in the order of how much the model leans on it."
            across = st.selectbox("Across", ranked, help=help)
            columns = (across, st.selectbox("Up", [name for name in ranked if name != across]))
        colouring = _ask_colouring(results, st)

    boundary = _boundary(results, columns)
    if boundary.exact:
        st.markdown("**Exact.** The model has only these two columns, so this is its whole boundary.")
    else:
        held = "at its median or commonest value" if columns else "at its average"
        st.markdown(
            f"**A slice**, with everything else held {held}. For {boundary.agreement:.0%} of the rows, "
            "the slice gives the same answer as the whole model."
        )
    return boundary, colouring


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs=BY_RUN)
def _strongest(results: Results) -> list[str]:
    return strongest_columns(results.model, session.points(results).inputs)


@st.cache_resource(max_entries=8, show_spinner="Scoring the plane…", hash_funcs=BY_RUN)
def _boundary(results: Results, columns: tuple[str, str] | None) -> Boundary:
    if columns is None:
        return on_pca_plane(session.points(results).replay, session.points(results).inputs)
    return on_columns(session.points(results).replay, session.points(results).inputs, columns)
