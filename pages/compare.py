"""Which run is best, and is the difference real?"""

import streamlit as st

from pages.components.common import address
from pages.components.common.forms import bound
from pages.components.common.pickers import (
    pick_dataset,
    pick_view,
    ready_build,
    title_bar,
    told_apart,
    view_area,
)
from pages.components.common.text import literal, plain_errors
from pages.components.compare import compare_form, group_view, old_and_new
from pu_core.comparison.groups import ComparisonGroup, comparison_groups, comparisons
from pu_core.errors import counted
from pu_core.execution import queue
from pu_core.reporting.leaderboard import grid_table
from pu_core.workspace.run import Run
from pu_core.workspace.store import Workspace

VIEWS = {"new": "New comparison", "results": "Results", "models": "Old against new"}
OF_DATASET, EVERYTHING = "dataset", "all"


@st.fragment(run_every=2)
def progress(runs: list[Run], active: int) -> None:
    if sum(run.is_active() for run in runs) != active:
        address.remember(run=None)  # so that the other pages open on the winner
        st.rerun()
    queue.wake(Workspace.open())
    left, right = st.columns([5, 1], vertical_alignment="bottom")
    done = len(runs) - active
    left.progress(done / len(runs), f"{done} of {counted(len(runs), 'run')} done. You can close this tab.")
    if right.button("Cancel the rest", width="stretch", key=f"cancel-{hash(tuple(runs))}"):
        for run in filter(Run.is_active, runs):
            run.cancel()
        st.rerun()


def pick_runs(workspace: Workspace, runs: list[Run]) -> list[Run]:
    """`runs` are those of the data set."""
    groups = {**comparisons(runs), OF_DATASET: runs, EVERYTHING: workspace.runs()}
    groups = {name: members for name, members in groups.items() if members}
    titles = {OF_DATASET: "All runs on this data set", EVERYTHING: "All runs in this workspace"}

    def describe(name: str) -> str:
        return (
            titles.get(name)
            or f"{counted(len(groups[name]), 'run')}  ·  {groups[name][-1].created:%d %b, %H:%M:%S}"
        )

    last = address.remembered("comparison")
    wanted = address.named("comparison") or (last if last in groups else next(iter(groups)))
    address.put(comparison=wanted)
    shown = wanted if wanted in groups else None
    st.selectbox(
        "Comparison",
        groups,
        None if shown is None else 0,
        told_apart({name: describe(name) for name in groups}).__getitem__,
        label_visibility="collapsed",
        **bound("picked_comparison", shown, lambda name: address.put(comparison=name)),
    )
    if shown is None:
        st.warning(
            "The runs of this comparison were deleted. The trash, under Train's All runs, may have them."
        )
    return groups.get(wanted or "", [])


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
if named := address.named("comparison"):
    of_named = comparisons(workspace.runs()).get(named)
    address.put(
        view=address.named("view") or "results", **{"dataset": of_named[0].dataset_id()} if of_named else {}
    )
dataset = address.dataset(workspace)
own = workspace.runs_of(dataset) if dataset else []
with title_bar("Compare"):
    pick_dataset(workspace, dataset)
    view = pick_view(
        "compare",
        {name: title for name, title in VIEWS.items() if name != "results" or workspace.runs()},
        "results" if comparisons(own) else "new",
    )
with view_area(view, VIEWS):
    if view == "new":
        if (build := ready_build(dataset)) and dataset:
            compare_form.show(dataset, build)
    elif view == "models":
        with plain_errors():
            old_and_new.show(workspace, dataset)
    else:
        runs = pick_runs(workspace, own)
        if active := sum(run.is_active() for run in runs):
            progress(runs, active)
        if found := comparison_groups(workspace, runs):
            group_view.show(pick_group(found))
