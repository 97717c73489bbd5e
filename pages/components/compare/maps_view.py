"""Every method on one map. A loop in one panel lights the same rows in all."""

from functools import partial

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from pages.components.common.actions import button
from pages.components.common.cards import FULL_CHART, PLAIN_CHART
from pages.components.common.text import literal
from pages.components.explore.map_view import ask_layout, caught_by, map_of, show_loop
from pu_core.studio.comparison import Leaderboard
from pu_core.studio.explore import INPUTS

_ACROSS = 3


def show(board: Leaderboard) -> None:
    explored = board.run_of(0).explore()
    coordinates, drawn = map_of(explored, INPUTS, ask_layout(st, width=200))
    key = f"lit-{min(run.id for run in board.runs.values())}"
    lit = st.session_state.get(key, pd.Index([], dtype=int))
    st.caption(f"{drawn} Orange dots score high. **Draw a loop in one panel to light those rows in all.**")
    _panels(board.shared_panels(coordinates, lit), key, "shared")
    if own := board.own_panels(lit):
        st.subheader("As each network sees them", anchor=False, help="PCA of its last hidden layer.")
        _panels(own, key, "own")
    if len(lit):
        button("Clear the loop", partial(st.session_state.pop, key, None), f"clear-{key}")
        show_loop(explored.run, lit)
    for name, run in board.runs.items():
        if figure := explored.policy_figure(coordinates, run.results):
            st.subheader(f"The unlabeled rows that {literal(name)} takes as positive", anchor=False)
            st.plotly_chart(figure, key=f"policy-{name}", config=PLAIN_CHART)


def _panels(figures: dict[str, Figure], key: str, kind: str) -> None:
    def light(own: str) -> None:
        st.session_state[key] = caught_by(st.session_state[own])

    # A new loop makes new panels, so that none keeps an earlier loop of its own.
    loop, panels = hash(tuple(st.session_state.get(key, ()))), list(figures.items())
    for start in range(0, len(panels), _ACROSS):
        for column, (name, figure) in zip(st.columns(_ACROSS), panels[start:], strict=False):
            with column.container(border=True, gap="xxsmall"):
                st.markdown(f"**{literal(name)}**")
                own = f"panel-{kind}-{name}-{loop}"
                st.plotly_chart(
                    figure,
                    key=own,
                    on_select=partial(light, own),
                    selection_mode=("lasso", "box"),
                    config=FULL_CHART,
                )
