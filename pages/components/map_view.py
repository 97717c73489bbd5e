"""The embedding: a map of the rows, with a lasso."""

import numpy as np
import streamlit as st

from pages.components.text import literal
from pu_core.errors import counted
from pu_core.explain.embedding import HIDDEN, INPUTS, Plane, spaces_of, vectors
from pu_core.plots.maps import COLOURINGS, embedding_figure
from pu_core.runs.results import Results
from pu_core.runs.run import State
from pu_core.runs.umap_job import UmapJob

_SPACES = {INPUTS: "The input columns", HIDDEN: "The network's last hidden layer"}
_PCA, _UMAP = "PCA", "UMAP"


def show(results: Results) -> None:
    first, second, third = st.columns(3)
    help = "A network's hidden layer shows the rows as the model sees them. Other models have none."
    space = first.selectbox("Map of", spaces_of(results.model), format_func=_SPACES.__getitem__, help=help)
    help = "PCA is instant and keeps large distances. UMAP takes longer and keeps close neighbours together."
    layout = second.selectbox("Layout", [_PCA, _UMAP], help=help)
    colourings = [column for column in COLOURINGS if column in results.points]
    colouring = third.selectbox("Colour by", colourings, format_func=COLOURINGS.__getitem__)

    coordinates = _umap(UmapJob(results.workspace, results.run, space)) if layout == _UMAP else None
    drawn = "UMAP: only closeness means anything, not the distance between groups."
    if coordinates is None:
        points = vectors(results.model, results.point_inputs, space)
        plane = Plane.fit(points)
        coordinates, drawn = (
            plane.project(points),
            f"PCA, which shows {plane.explained:.0%} of the variation.",
        )

    scored = results.scores.loc[results.points.index]
    figure = embedding_figure(coordinates, results.points, scored.iloc[:, 0], colouring)
    event = st.plotly_chart(
        figure,
        on_select="rerun",
        selection_mode=("lasso", "box"),
        key=f"map-{results.run.id}-{space}-{layout}-{colouring}",
        config={"displaylogo": False},
    )
    st.caption(
        f"Each dot is a row, and similar rows lie close together. {drawn} The model trained on these rows. "
        "**Draw a loop around some dots to list them.**"
    )
    if caught := [int(point["customdata"][0]) for point in event["selection"]["points"]]:
        known = int(results.points.loc[caught, "labeled"].sum())
        st.subheader(
            f"{counted(len(caught), 'row')} selected, with {counted(known, 'known positive')}", anchor=False
        )
        st.dataframe(
            results.with_cells(scored.loc[caught].sort_values("score", ascending=False)), hide_index=True
        )


def _umap(job: UmapJob) -> np.ndarray | None:
    if job.state() is None:
        job.start()
    if job.state() == State.FINISHED:
        return job.coordinates()
    if job.state() == State.RUNNING:
        _wait_for(job)
    else:
        st.error(
            f"UMAP stopped without a result, so this is PCA. The details are in {literal(job.path('log'))}."
        )
        st.button("Try UMAP again", on_click=job.start)
    return None


@st.fragment(run_every=2)
def _wait_for(job: UmapJob) -> None:
    if job.state() != State.RUNNING:
        st.rerun()
    st.info(
        "UMAP is at work, and PCA stands in until it is done. "
        "The first map takes about two minutes; later ones take seconds.",
        icon="spinner",
    )
