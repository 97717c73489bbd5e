"""The decision boundary, with a replay of how it moved."""

from typing import Any

import streamlit as st

from pages.components.common.cards import FULL_CHART
from pages.components.explore.map_view import ask_map, map_of
from pu_core.explain.boundary import Boundary
from pu_core.studio.explore import Exploration

_COLUMNS, _PCA = "Two columns", "The PCA plane of all columns"


def show(explored: Exploration) -> None:
    boundary, colouring = (_slice if explored.has_columns else _approximation)(explored)
    st.plotly_chart(explored.boundary_figure(boundary, colouring), config=FULL_CHART)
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


def _ask_colouring(explored: Exploration, area: Any) -> str:
    colourings = explored.colourings(classes_only=True)
    return area.selectbox("Colour the dots by", colourings, format_func=colourings.__getitem__)


def _approximation(explored: Exploration) -> tuple[Boundary, str]:
    first, second, third = st.columns(3)
    colouring = _ask_colouring(explored, third)
    coordinates, _ = map_of(explored, *ask_map(explored, first, second))
    with st.spinner("Scoring…"):
        boundary = explored.approximation(coordinates)
    noun = explored.results.spec.data.noun
    st.markdown(
        f"**An approximation**: each spot has the mean score of the {noun}s nearest to it on this map. For "
        f"{boundary.agreement:.0%} of them, that gives the same answer as the real model."
    )
    return boundary, colouring


def _slice(explored: Exploration) -> tuple[Boundary, str]:
    axes = explored.axes
    columns: tuple[str, ...] = ()
    with st.container(horizontal=True):
        if len(axes) == 2:
            columns = tuple(name for name in explored.points.model.columns if name in axes)
        elif len(axes) > 2 and st.selectbox("Slice along", [_COLUMNS, _PCA]) == _COLUMNS:
            help = "Numbers come first, each kind in the order of how much the model leans on it."
            across = st.selectbox("Across", axes, help=help)
            columns = (across, st.selectbox("Up", [name for name in axes if name != across]))
        colouring = _ask_colouring(explored, st)
    with st.spinner("Scoring the plane…"):
        boundary = explored.slice(columns)
    if boundary.exact:
        st.markdown("**Exact.** The model has only these two columns, so this is its whole boundary.")
    else:
        held = "at its median or commonest value" if columns else "at its average"
        st.markdown(
            f"**A slice**, with everything else held {held}. For {boundary.agreement:.0%} of the rows, "
            "the slice gives the same answer as the whole model."
        )
    return boundary, colouring
