"""Which run is best, and is the difference real?"""

import streamlit as st

from pages.components.common.pickers import ready_data, title_and_view, view_area
from pages.components.common.text import literal
from pages.components.compare import compare_form, group_view
from pu_core.comparison.groups import ComparisonGroup, comparison_groups, comparisons
from pu_core.errors import counted
from pu_core.execution import queue
from pu_core.reporting.leaderboard import grid_table
from pu_core.workspace.run import Run
from pu_core.workspace.spec import spec_of
from pu_core.workspace.store import Workspace

NEW, RESULTS, EVERYTHING = "New comparison", "Results", "all"


@st.fragment(run_every=2)
def progress(runs: list[Run], active: int) -> None:
    if sum(run.is_active() for run in runs) != active:
        st.rerun()
    queue.wake(Workspace.open())
    left, right = st.columns([5, 1], vertical_alignment="bottom")
    done = len(runs) - active
    left.progress(done / len(runs), f"{done} of {counted(len(runs), 'run')} done. You can close this tab.")
    if right.button("Cancel the rest", width="stretch"):
        for run in filter(Run.is_active, runs):
            run.cancel()
        st.rerun()


def pick_runs(workspace: Workspace) -> list[Run]:
    groups = {**comparisons(workspace), EVERYTHING: workspace.runs()}

    def describe(name: str) -> str:
        runs = groups[name]
        if name == EVERYTHING:
            return "All runs in this workspace"
        started = f"{runs[-1].created:%d %b, %H:%M:%S}"
        return f"{spec_of(runs[0]).data.name}  ·  {counted(len(runs), 'run')}  ·  {started}"

    wanted = st.session_state.get("comparison") or st.query_params.get("comparison")
    st.session_state.picked_comparison = wanted if wanted in groups else next(iter(groups))
    chosen = st.selectbox(
        "Comparison",
        groups,
        format_func=describe,
        key="picked_comparison",
        on_change=lambda: st.session_state.update(comparison=st.session_state.picked_comparison),
        label_visibility="collapsed",
    )
    st.query_params["comparison"] = chosen
    return groups[chosen]


def pick_group(found: list[ComparisonGroup]) -> ComparisonGroup:
    if len(found) == 1:
        return found[0]
    if len({each.data.table for each in found}) == 1 and all(
        each.data.hiding and each.data.hiding.n_labeled for each in found
    ):
        st.dataframe(grid_table(found))
        st.caption(
            "True accuracy on held-out unlabeled rows, for n known positives and a hidden share: "
            "mean ± standard deviation over seeds."
        )
    st.info(literal(f"These runs solve {len(found)} different problems, so each is ranked apart."))
    return found[
        st.selectbox(
            "Problem", range(len(found)), format_func=lambda place: f"{place + 1}. {found[place].title}"
        )
    ]


workspace = Workspace.open()
st.session_state.setdefault("compare_view", RESULTS if comparisons(workspace) else NEW)
view = title_and_view("Compare", [NEW, RESULTS] if workspace.runs() else [NEW], "compare_view")
with view_area(view, [NEW, RESULTS]):
    if view == NEW:
        if data := ready_data():
            compare_form.show(data)
    else:
        runs = pick_runs(workspace)
        if active := sum(run.is_active() for run in runs):
            progress(runs, active)
        if found := comparison_groups(workspace, runs):
            group_view.show(pick_group(found))
