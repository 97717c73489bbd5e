"""Which method, which prior, which device? Then: how is it going?"""

import streamlit as st

from pages.components.common import session
from pages.components.common.pickers import pick_run, ready_data, title_and_view, view_area
from pages.components.common.session import ALL_RUNS, SET_UP, WATCH
from pages.components.train import run_form, run_view
from pu_core.reporting.summary import run_table
from pu_core.workspace.run import Run
from pu_core.workspace.store import Workspace


def list_runs(runs: list[Run]) -> None:
    st.caption(
        "Tick a run to open it. Figures are from held-out rows; estimates rest on each run's own prior, "
        "so compare them only between runs with the same data and prior."
    )

    def open_ticked() -> None:
        for row in st.session_state.run_list.selection.rows:
            session.watch(runs[row])

    st.dataframe(
        run_table(runs),
        hide_index=True,
        on_select=open_ticked,
        selection_mode="single-row",
        key="run_list",
        placeholder="",
    )


runs = Workspace.open().runs()
if "view" not in st.session_state:
    # A link to a run, or a run in progress, is what someone who opens a new tab has come for.
    session.current_table()
    watching = "run" in st.query_params or any(run.is_active() for run in runs[:1])
    st.session_state.view = WATCH if watching else SET_UP
view = title_and_view("Train", [SET_UP, WATCH, ALL_RUNS] if runs else [SET_UP], "view")

with view_area(view, [SET_UP, WATCH, ALL_RUNS]):
    if view == SET_UP:
        if data := ready_data():
            run_form.show(data)
    elif view == WATCH:
        left, right = st.columns([3, 2])
        with left:
            run = pick_run(runs)
        with right:
            run_view.manage(run)
        run_view.show(run)
    else:
        list_runs(runs)
