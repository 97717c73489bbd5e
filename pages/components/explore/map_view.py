"""The embedding: a map of the rows, with a lasso."""

from typing import Any

import numpy as np
import streamlit as st

from pages.components.common import session
from pages.components.common.cards import FULL_CHART
from pages.components.common.pictures import GALLERY_SIZE, scored_gallery, show_rows
from pages.components.common.session import BY_RUN
from pages.components.common.waiting import is_done
from pu_core.data.subsample import at_most
from pu_core.errors import counted
from pu_core.execution.umap_job import UmapJob
from pu_core.explain.embedding import HIDDEN, INPUTS, Plane, spaces_of, vectors
from pu_core.reporting.plots.maps import COLOURINGS, embedding_figure
from pu_core.workspace.results import Results

_PCA, _UMAP = "PCA", "UMAP"


def pick_map(results: Results, first: Any, second: Any) -> tuple[np.ndarray, str, str]:
    """Ask which map to draw. Returns its coordinates, how to read it, and a name for the choice."""
    spaces = spaces_of(results.model)
    preprocessor = results.model.preprocessor
    names = {INPUTS: preprocessor.space_name, HIDDEN: "The network's last hidden layer"}
    if preprocessor.image_shape:
        spaces.reverse()  # distances between raw pixels say little
    help = "A network's hidden layer shows the rows as the model sees them. Other models have none."
    space = first.selectbox("Map of", spaces, format_func=names.__getitem__, help=help)
    help = "PCA is instant and keeps large distances. UMAP takes longer and keeps close neighbours together."
    layout = second.selectbox("Layout", [_PCA, _UMAP], help=help)
    if layout == _UMAP and (coordinates := _umap(UmapJob(results.workspace, results.run, space))) is not None:
        return (
            coordinates,
            "UMAP: only closeness means anything, not the distance between groups.",
            space + _UMAP,
        )
    coordinates, explained = pca_map(results, space)
    return coordinates, f"PCA, which shows {explained:.0%} of the variation.", space + _PCA


@st.cache_resource(max_entries=8, show_spinner="Drawing the map…", hash_funcs=BY_RUN)
def pca_map(results: Results, space: str) -> tuple[np.ndarray, float]:
    points = vectors(results.model, session.points(results).inputs, space)
    plane = Plane.fit(points)
    return plane.project(points), plane.explained


def show(results: Results) -> None:
    first, second, third = st.columns(3)
    colourings = [column for column in COLOURINGS if column in session.points(results).coloured]
    colouring = third.selectbox("Colour by", colourings, format_func=COLOURINGS.__getitem__)
    coordinates, drawn, choice = pick_map(results, first, second)
    noun = results.spec.data.noun
    scored = session.ranked(results).scores.loc[session.points(results).rows.index]
    figure = embedding_figure(coordinates, session.points(results).coloured, scored.iloc[:, 0], colouring)
    event = st.plotly_chart(
        figure,
        on_select="rerun",
        selection_mode=("lasso", "box"),
        key=f"map-{results.run.id}-{choice}-{colouring}",
        config=FULL_CHART,
    )
    st.caption(
        f"Each dot is one {noun}, and similar ones lie close together. {drawn} The model trained on them. "
        "**Draw a loop around some dots to see them.**"
    )
    if caught := [int(point["customdata"][0]) for point in event["selection"]["points"]]:
        known = counted(int(session.points(results).rows.loc[caught, "labeled"].sum()), "known positive")
        st.subheader(f"{counted(len(caught), noun)} selected, with {known}", anchor=False)
        rows = results.with_cells(scored.loc[caught].sort_values("score", ascending=False))
        if results.spec.data.is_images:
            scored_gallery(rows.iloc[at_most(GALLERY_SIZE, len(rows), 0)])
        show_rows(rows)


def _umap(job: UmapJob) -> np.ndarray | None:
    waiting = (
        "UMAP is at work, and PCA stands in until it is done. "
        "The first map takes about two minutes; later ones take seconds."
    )
    return job.coordinates() if is_done(job, waiting, "UMAP gave no map, so this is PCA.") else None
