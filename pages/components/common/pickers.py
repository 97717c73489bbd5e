"""Choosing a data set and a run to look at, a page's view, and a prior to judge by."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components.common import address, session, trash_view
from pages.components.common.forms import bound
from pages.components.common.text import empty_state, message
from pu_core.comparison.leaderboard import run_to_show
from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.errors import InputError
from pu_core.reporting.progress import progress_of
from pu_core.workspace.datasets.building import Build
from pu_core.workspace.datasets.stored import StoredDataset
from pu_core.workspace.listing import has_results
from pu_core.workspace.results import Results
from pu_core.workspace.run import Run
from pu_core.workspace.store import Workspace


def prior_slider(label: str, start: float, results: Results, key: str) -> float:
    """Priors that these labels allow, in steps that are fine where the prior is small."""
    lowest = float(results.rows["labeled"].mean()) if results.spec.data.sampling == SINGLE_SAMPLE else 0.0
    top = min(0.99, max(4 * start, 0.01))
    step = 10 ** math.floor(math.log10(top / 30))
    steps = (round(step * count, 8) for count in range(1, int(top / step) + 1))
    options = sorted(
        {start, *(prior for prior in steps if prior >= lowest and abs(prior - start) > step / 2)}
    )
    help = "Moves the figures that rest on the prior. Nothing is trained again, so the flagged rows stay."
    return st.select_slider(
        label, options, start, lambda prior: f"{100 * prior:.3g}%", f"prior-{key}-{start}", help
    )


def view_area(view: str | None, views: Iterable[str]) -> DeltaGenerator:
    """Each view has a place of its own. In a shared one, the browser first draws the last view again."""
    return {name: st.container() if name == view else st.empty() for name in views}[str(view)]


def title_bar(title: str) -> DeltaGenerator:
    """A row with the page's title, to which pickers are added."""
    bar = st.container(horizontal=True, vertical_alignment="center")
    bar.title(title, anchor=False)
    return bar


def told_apart(titles: dict[str, str]) -> dict[str, str]:
    """Number equal titles, in the order of their keys. A select box knows its choice only by the title."""
    seen: Counter[str] = Counter()
    distinct = {}
    for key, title in sorted(titles.items()):
        seen[title] += 1
        distinct[key] = title if seen[title] == 1 else f"{title}  ·  {seen[title]}"
    return distinct


def pick_view(page: str, views: dict[str, str], usual: str) -> str:
    """`views` has each one's title, by its name in the address."""
    wanted = (address.named("view"), address.remembered(page), usual, *views)
    view = next(name for name in wanted if name and name in views)
    address.put(view=view)
    address.remember(**{page: view})
    if len(views) > 1:
        st.segmented_control(
            "View",
            views,
            required=True,
            format_func=views.__getitem__,
            label_visibility="collapsed",
            **bound(f"view-{page}", view, lambda name: address.put(view=name)),
        )
    return view


def pick_dataset(workspace: Workspace, dataset: StoredDataset | None) -> None:
    names = told_apart({each.id: each.name() for each in workspace.datasets.all()})
    shown = dataset.id if dataset and dataset.id in names else None
    if dataset:
        address.put(dataset=dataset.id)
    if names:
        st.selectbox(
            "Data set",
            sorted(names, key=lambda key: (names[key].casefold(), key)),
            None if shown is None else 0,
            names.__getitem__,
            placeholder="Open a data set",
            label_visibility="collapsed",
            width=260,
            **bound("picked_dataset", shown, lambda key: address.open_dataset(key or address.NEW)),
        )


def pick_run(workspace: Workspace, runs: list[Run]) -> Run | None:
    """The one in the address, even if it is not among `runs`; or else the last one, or the likeliest."""
    by_id = {run.id: run for run in runs}
    named = address.named("run")
    run = workspace.run_at(named) if named else by_id.get(address.remembered("run") or "")
    if run is None and runs:
        finished = list(filter(has_results, runs))
        is_due = finished[:1] == runs[:1]
        run = session.memo("run", finished, partial(run_to_show, workspace, finished)) if is_due else runs[0]
    if run is not None and not named:
        address.put(run=run.id)
    address.remember(run=run.id if run else None)
    if runs:
        shown = run.id if run and run.id in by_id else None
        st.selectbox(
            "Run",
            by_id,
            None if shown is None else 0,
            told_apart(
                {each.id: f"{each.name()}  ·  {each.created:%d %b, %H:%M:%S}" for each in runs}
            ).__getitem__,
            placeholder="Open another run",
            label_visibility="collapsed",
            width=420,
            **bound("picked_run", shown, lambda run_id: address.put(run=run_id)),
        )
    return run


def ready_build(dataset: StoredDataset | None) -> Build | None:
    """The data as the Data page left it, or else the way there."""
    if dataset is None:
        why = "There is no data to train on yet. Load some, or pick a sample."
    elif not dataset.is_present():
        trash_view.show_gone(dataset)
        return None
    else:
        try:
            build = session.build(dataset)
            build.dataset_of(build.spec)
            return build
        except InputError as error:
            why = message(f"{dataset.name()} is not ready. {error}")
    empty_state(why, "pages/data.py", "Go to Data")
    return None


def title_and_results(title: str) -> Results | None:
    """A page's title with the choice of a finished run beside it, or else the way to get one."""
    workspace = Workspace.open()
    dataset = address.dataset(workspace)
    with title_bar(title):
        pick_dataset(workspace, dataset)
        runs = [run for run in workspace.runs_of(dataset) if has_results(run)] if dataset else []
        run = pick_run(workspace, runs)
    if dataset and not dataset.is_present():
        trash_view.show_gone(dataset)
    elif run and not run.is_present():
        trash_view.show_gone(run)
    elif run and has_results(run):
        return session.results(run)
    elif run and run.is_active():
        _wait_for(run)
    else:
        lack = "this one has no results" if run else "there is none yet"
        empty_state(f"This page needs a finished run, and {lack}.", "pages/train.py", "Go to Train")
    return None


@st.fragment(run_every=1)
def _wait_for(run: Run) -> None:
    if not run.is_active():
        st.rerun()
    progress = progress_of(run.events())
    st.progress(progress.fraction, progress.describe())
    st.caption("This run is training. The page opens by itself when it is done.")
