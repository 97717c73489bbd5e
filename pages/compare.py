"""Which run is best, and is the difference real?"""

import streamlit as st

from pages.components.common import address, session
from pages.components.common.actions import submit
from pages.components.common.pickers import (
    distinct,
    is_ready,
    pick,
    pick_dataset,
    pick_view,
    title_bar,
    view_area,
)
from pages.components.common.text import literal, plain_errors
from pages.components.compare import compare_form, group_view, old_and_new
from pu_core.errors import counted
from pu_core.studio.comparison import Comparison
from pu_core.studio.workspace import Workspace

VIEWS = {"new": "New comparison", "results": "Results", "models": "Old against new"}
OF_DATASET, EVERYTHING = "dataset", "all"


@st.fragment(run_every=2)
def progress(comparison: Comparison, active: int) -> None:
    if comparison.n_active != active:
        address.remember(run=None)  # so that the other pages open on the winner
        st.rerun()
    comparison.workspace.wake()
    left, right = st.columns([5, 1], vertical_alignment="bottom")
    total = len(comparison.runs)
    left.progress(
        1 - active / total, f"{total - active} of {counted(total, 'run')} done. You can close this tab."
    )
    with right:
        submit(
            "Cancel the rest", comparison.cancel, f"cancel-{hash(tuple(comparison.runs))}", width="stretch"
        )


def pick_runs(workspace: Workspace, own: Comparison) -> Comparison:
    groups = {**own.by_launch(), OF_DATASET: own, EVERYTHING: workspace.comparison(workspace.runs())}
    groups = {name: each for name, each in groups.items() if each.runs}
    titles = {OF_DATASET: "All runs on this data set", EVERYTHING: "All runs in this workspace"}

    def describe(name: str) -> str:
        runs = groups[name].runs
        return titles.get(name) or f"{counted(len(runs), 'run')}  ·  {runs[-1].created:%d %b, %H:%M:%S}"

    last = address.remembered("comparison")
    wanted = address.named("comparison") or (last if last and last in groups else next(iter(groups)))
    address.put(comparison=wanted)
    pick(
        "Comparison",
        distinct({name: describe(name) for name in groups}),
        wanted,
        lambda name: address.put(comparison=name),
    )
    if wanted not in groups:
        st.warning(
            "The runs of this comparison were deleted. The trash, under Train's All runs, may have them."
        )
    return groups.get(wanted) or workspace.comparison([])


def show_results(comparison: Comparison) -> None:
    if active := comparison.n_active:
        progress(comparison, active)
    if len(found := comparison.groups) > 1 and (grid := comparison.grid_table()) is not None:
        st.dataframe(grid)
        st.caption(
            "True accuracy on held-out unlabeled rows, for n known positives and a hidden share: "
            "mean ± standard deviation over seeds."
        )
    place = 0
    if len(found) > 1:
        st.info(literal(f"These runs solve {len(found)} different problems, so each is ranked apart."))
        place = st.selectbox(
            "Problem", range(len(found)), format_func=lambda place: f"{place + 1}. {found[place].title}"
        )
    if found:
        group_view.show(comparison, found[place])


workspace = session.workspace()
if named := address.named("comparison"):
    of_named = workspace.comparison(workspace.runs()).by_launch().get(named)
    address.put(
        view=address.named("view") or "results",
        **{"dataset": of_named.runs[0].dataset_id} if of_named else {},
    )
dataset = address.dataset(workspace)
own = workspace.comparison(dataset.runs() if dataset else [])
with title_bar("Compare"):
    pick_dataset(workspace, dataset)
    view = pick_view(
        "compare",
        {name: title for name, title in VIEWS.items() if name != "results" or workspace.runs()},
        "results" if own.by_launch() else "new",
    )
with view_area(view, VIEWS):
    if view == "new":
        if is_ready(dataset) and dataset:
            compare_form.show(dataset)
    elif view == "models":
        with plain_errors():
            old_and_new.show(workspace, dataset)
    else:
        show_results(pick_runs(workspace, own))
