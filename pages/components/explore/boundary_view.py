"""The decision boundary, with a replay of how it moved."""

import numpy as np
import streamlit as st

from pages.components.common.cards import FULL_CHART
from pages.components.common.text import small_print
from pu_core.studio.explore import Exploration

_WHOLE, _COLUMNS = "The whole model", "Two columns"


def show(explored: Exploration) -> None:
    with st.container(horizontal=True):
        columns = ask_plane(explored)
        colourings = explored.colourings(classes_only=True)
        colouring = st.selectbox("Colour the dots by", colourings, format_func=colourings.__getitem__)
    with st.spinner("Scoring…"):
        boundary = explored.boundary(columns)
    st.markdown(boundary.in_words(explored.results.spec.data.noun))
    st.plotly_chart(explored.boundary_figure(boundary, colouring), config=FULL_CHART)
    reading = "Orange ground scores high and blue ground low."
    if not np.any(list(boundary.surfaces.values())[-1] >= boundary.threshold):
        reading = f"No ground reaches the cut-off of {boundary.threshold:.3g}, so there is no line."
    small_print(f"{reading} The slider goes back through training; “final” is the model that you download.")


def ask_plane(explored: Exploration) -> tuple[str, ...]:
    """Two columns, or none for the whole model."""
    if len(explored.own_plane) == 2 or len(explored.plain_columns) < 2:
        return explored.own_plane
    help = "With two columns, each spot shows how the model scores the real rows there."
    if st.selectbox("Show", [_WHOLE, _COLUMNS], help=help) == _WHOLE:
        return ()
    help = "Numbers come first, each kind in the order of how much the model leans on it."
    across = st.selectbox("Across", explored.axes, help=help)
    return across, st.selectbox("Up", [name for name in explored.axes if name != across])
