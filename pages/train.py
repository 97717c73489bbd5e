"""Which method, which prior, which device? Then: how is it going?"""

import streamlit as st

from pages.components.common import address, session, trash_view
from pages.components.common.address import ALL_RUNS, SET_UP, WATCH
from pages.components.common.pickers import is_ready, pick_dataset, pick_run, pick_view, title_bar, view_area
from pages.components.common.text import literal, small_print
from pages.components.train import run_form, run_view
from pu_core.studio.run import Run
from pu_core.studio.workspace import Workspace

VIEWS = {SET_UP: "New run", WATCH: "Watch", ALL_RUNS: "All runs"}


def list_runs(workspace: Workspace, first: str | None) -> None:
    small_print(
        "Tick a run to open it; figures are seen on known positives, and * rests on the prior. They are at a "
        "cut-off of 0.5, and without any audit. Compare judges runs on the same rows."
    )
    grouped: dict[str | None, list[Run]] = {first: []}
    for run in workspace.runs():
        grouped.setdefault(run.dataset_id, []).append(run)
    for dataset_id, runs in grouped.items():
        if runs:
            name = workspace.dataset(dataset_id).name if dataset_id else "Runs that cannot be opened"
            st.subheader(literal(name), anchor=False)
            run_list(workspace, runs)
    trash_view.show_trash(workspace)


def run_list(workspace: Workspace, runs: list[Run]) -> None:
    key = f"runs-{hash(tuple(runs))}"  # a tick is a place in the list that was shown

    def open_ticked() -> None:
        for row in st.session_state[key].selection.rows:
            address.watch(runs[row])

    st.dataframe(
        workspace.run_table(runs),
        hide_index=True,
        on_select=open_ticked,
        selection_mode="single-row",
        key=key,
        placeholder="",
    )


workspace = session.workspace()
dataset = address.dataset(workspace)
runs = dataset.runs() if dataset else []
offered = {SET_UP: True, WATCH: runs or address.named("run"), ALL_RUNS: workspace.runs(with_trashed=True)}
# A link to a run, or a run in progress, is what someone who opens a new tab has come for.
if address.named("run") and not address.named("view"):
    address.put(view=WATCH)
usual = WATCH if any(run.is_active for run in runs[:1]) else SET_UP
with title_bar("Train"):
    pick_dataset(workspace, dataset)
    view = pick_view("train", {name: title for name, title in VIEWS.items() if offered[name]}, usual)

with view_area(view, VIEWS):
    if view == SET_UP:
        if is_ready(dataset) and dataset:
            run_form.show(dataset)
    elif view == WATCH:
        bar = st.container(horizontal=True, horizontal_alignment="distribute")
        with bar:
            run = pick_run(workspace, runs)
        if run and run.is_present:
            with bar:
                run_view.manage(run)
            run_view.show(run)
        elif run:
            trash_view.show_gone(run)
    else:
        list_runs(workspace, dataset.id if dataset else None)
