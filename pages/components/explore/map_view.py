"""The embedding: a map of the rows with a lasso, and what can be done with those inside it."""

import math
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.components.common import address, session
from pages.components.common.actions import button, tell
from pages.components.common.cards import FULL_CHART
from pages.components.common.forms import bound
from pages.components.common.pickers import run_titles
from pages.components.common.tables import GALLERY_SIZE, gallery, show_rows
from pages.components.common.text import literal, small_print
from pages.components.review import batches
from pu_core.errors import counted
from pu_core.studio.explore import Exploration
from pu_core.studio.run import Run

_PCA, _UMAP = "PCA", "UMAP"


def ask_layout(area: Any, **options: Any) -> str:
    help = "PCA keeps large distances. UMAP keeps close neighbours together."
    return area.selectbox("Layout", [_PCA, _UMAP], help=help, **options)


def map_of(explored: Exploration, space: str, layout: str) -> tuple[np.ndarray, str]:
    """The coordinates, and how to read them."""
    if layout == _UMAP:
        with st.spinner("Laying out the map…"):
            return explored.umap(space), "UMAP: only closeness counts, not the distance between groups."
    coordinates, explained = explored.pca(space)
    return coordinates, f"PCA, which shows {explained:.0%} of the variation."


def show(explored: Exploration) -> None:
    first, second, third, fourth = st.columns(4)
    spaces = explored.spaces
    help = "A network's hidden layer shows the rows as the model sees them. Other models have none."
    space = first.selectbox("Map of", spaces, format_func=spaces.__getitem__, help=help)
    layout = ask_layout(second)
    colourings = explored.colourings()
    colouring = third.selectbox("Colour by", colourings, format_func=colourings.__getitem__)
    with fourth:
        beside = _ask_beside(explored.run)
    shown = [explored, beside.explore()] if beside else [explored]
    loops = []
    for each, area in zip(shown, st.columns(len(shown)), strict=True):
        with area:
            if beside:
                st.markdown(f"**{literal(each.run.name)}**")
            loops.append(
                _draw(each, space if space in each.spaces else next(iter(each.spaces)), layout, colouring)
            )
    small_print(
        "Draw a loop around some dots to see them, judge them or exclude them. Each dot is one "
        f"{explored.results.spec.data.noun}, and similar ones lie close together. The model trained on them."
    )
    for each, caught in zip(shown, loops, strict=True):
        if len(caught):
            show_loop(each.run, caught)


def _ask_beside(run: Run) -> Run | None:
    titles = run_titles(each for each in run.dataset.runs() if each.has_results and each != run)
    if not titles:
        return None
    chosen = address.remembered("beside") if address.remembered("beside") in titles else None
    st.selectbox(
        "Beside",
        titles,
        None,
        titles.__getitem__,
        placeholder="No other run",
        **bound("beside", chosen, lambda run_id: address.remember(beside=run_id), titles),
    )
    return run.workspace.run_at(chosen) if chosen else None


def _draw(explored: Exploration, space: str, layout: str, colouring: str) -> pd.Index:
    """Returns the rows inside the user's loop."""
    coordinates, drawn = map_of(explored, space, layout)
    if colouring not in explored.colourings():
        colouring, drawn = "score", f"{drawn} This run has no such colouring, so it shows scores."
    event = st.plotly_chart(
        explored.map_figure(coordinates, colouring),
        on_select="rerun",
        selection_mode=("lasso", "box"),
        key=f"map-{explored.run.id}-{space}-{drawn}-{colouring}",
        config=FULL_CHART,
    )
    st.caption(drawn)
    return caught_by(event)


def caught_by(event: Any) -> pd.Index:
    return pd.Index([int(point["customdata"][0]) for point in event["selection"]["points"]], dtype=int)


def show_loop(run: Run, caught: pd.Index) -> None:
    results = run.results
    noun, is_known = results.spec.data.noun, results.labels.labeled[caught]
    known = counted(int(is_known.sum()), "known positive")
    st.subheader(f"{counted(len(caught), noun)} selected, with {known}", anchor=False)
    if len(others := caught[~is_known]):
        what = counted(len(others), noun)
        with st.container(horizontal=True):
            batches.offer_marking(session.review_of(run), others)
            button(
                f"Exclude {len(others):,}",
                lambda: tell(
                    f"Excluded {what}.", run.lists().exclude(others, f"A loop of {what} on the map")
                ),
                f"exclude-{run.id}-{hash(tuple(others))}",
                help="Keeps them off every list of this data set. The Data page can take that back.",
            )
        st.caption("Give a verdict only if it holds for all of them. Known positives stay as they are.")
    rows = results.with_cells(run.ranked.scores.loc[caught].sort_values("score", ascending=False))
    gallery(rows.iloc[:: math.ceil(len(rows) / GALLERY_SIZE)])
    show_rows(rows)
