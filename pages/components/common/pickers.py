"""Choosing a data set and a run to look at, a page's view, and a prior to judge by."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components.common import address, session, trash_view
from pages.components.common.forms import bound
from pages.components.common.text import empty_state, message
from pu_core.errors import InputError, told_apart
from pu_core.studio.dataset import Dataset
from pu_core.studio.run import Run
from pu_core.studio.workspace import Workspace


def prior_slider(label: str, start: float, run: Run, key: str) -> float:
    """Priors that these labels allow, in steps that are fine where the prior is small."""
    lowest = run.results.labels.lowest_prior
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


def distinct(titles: dict[str, str]) -> dict[str, str]:
    """Number equal titles, in the order of their keys. A select box knows its choice only by the title."""
    numbered = dict(zip(sorted(titles), told_apart(titles[key] for key in sorted(titles)), strict=True))
    return {key: numbered[key] for key in titles}


def run_titles(runs: Iterable[Run]) -> dict[str, str]:
    return distinct({run.id: f"{run.name}  ·  {run.created:%d %b, %H:%M:%S}" for run in runs})


def pick(
    label: str, titles: dict[str, str], chosen: str | None, save: Callable[[Any], object], **options: Any
) -> None:
    """One of some things that have IDs, and whose titles may change at any time."""
    shown = chosen if chosen in titles else None
    binding = bound(f"picked-{label}", shown, save, titles)
    options.setdefault("label_visibility", "collapsed")
    st.selectbox(label, titles, None if shown is None else 0, titles.__getitem__, **options, **binding)


def pick_view(page: str, views: dict[str, str], usual: str, part: str = "view") -> str:
    """`views` has each one's title, by its name in that `part` of the address."""
    wanted = (address.named(part), address.remembered(page), usual, *views)
    view = next(name for name in wanted if name and name in views)
    address.put(**{part: view})
    address.remember(**{page: view})
    if len(views) > 1:
        st.segmented_control(
            part.capitalize(),
            views,
            required=True,
            wrap=True,
            format_func=views.__getitem__,
            label_visibility="collapsed",
            **bound(f"view-{page}", view, lambda name: address.put(**{part: name})),
        )
    return view


def pick_dataset(workspace: Workspace, dataset: Dataset | None) -> None:
    if dataset:
        address.put(dataset=dataset.id)
    if datasets := sorted(workspace.datasets(), key=lambda each: (each.name.casefold(), each.id)):
        pick(
            "Data set",
            distinct({each.id: each.name for each in datasets}),
            dataset.id if dataset else None,
            lambda key: address.open_dataset(key or address.NEW),
            placeholder="Open a data set",
            width=260,
        )


def pick_run(workspace: Workspace, runs: list[Run]) -> Run | None:
    """The one in the address, even if it is not among `runs`; or else the last one, or the likeliest."""
    named = address.named("run")
    run = (
        workspace.run_at(named)
        if named
        else next((each for each in runs if each.id == address.remembered("run")), None)
    )
    if run is None and runs:
        finished = [each for each in runs if each.has_results]
        run = workspace.comparison(finished).to_show() if finished[:1] == runs[:1] else runs[0]
    if run is not None and not named:
        address.put(run=run.id)
    address.remember(run=run.id if run else None)
    if runs:
        chosen = run.id if run else None
        pick(
            "Run",
            run_titles(runs),
            chosen,
            lambda key: address.put(run=key),
            placeholder="Open another run",
            width=420,
        )
    return run


def is_ready(dataset: Dataset | None) -> bool:
    """Whether one can train on it as the Data page left it. If not, show the way there."""
    if dataset is None:
        why = "There is no data to train on yet. Load some, or pick a sample."
    elif not dataset.is_present:
        trash_view.show_gone(dataset)
        return False
    else:
        try:
            with st.spinner("Checking the data…"):
                return dataset.build.dataset is not None
        except InputError as error:
            why = message(f"{dataset.name} is not ready. {error.message}")
    empty_state(why, "pages/data.py", "Go to Data")
    return False


def title_and_run(title: str) -> Run | None:
    """A page's title with the choice of a finished run beside it, or else the way to get one."""
    workspace = session.workspace()
    dataset = address.dataset(workspace)
    with title_bar(title):
        pick_dataset(workspace, dataset)
        run = pick_run(workspace, [run for run in dataset.runs() if run.has_results] if dataset else [])
    if dataset and not dataset.is_present:
        trash_view.show_gone(dataset)
    elif run and not run.is_present:
        trash_view.show_gone(run)
    elif run and run.has_results:
        return run
    elif run and run.is_active:
        _wait_for(run)
    else:
        lack = "this one has no results" if run else "there is none yet"
        empty_state(f"This page needs a finished run, and {lack}.", "pages/train.py", "Go to Train")
    return None


@st.fragment(run_every=1)
def _wait_for(run: Run) -> None:
    if not run.is_active:
        st.rerun()
    progress = run.progress()
    st.progress(progress.fraction, progress.describe())
    st.caption("This run is training. The page opens by itself when it is done.")
