"""Choosing a run to look at, a page's view, and a prior to judge by."""

import math
from collections.abc import Iterable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components.common import session
from pages.components.common.text import empty_state, literal
from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.data.spec import DataSpec
from pu_core.workspace.listing import has_results
from pu_core.workspace.results import Results
from pu_core.workspace.run import Run
from pu_core.workspace.store import Workspace


def ready_data() -> DataSpec | None:
    """The data as the Data page left it, or else the way there."""
    table = session.current_table()
    if table is None:
        empty_state(
            "There is no data to train on yet. Load some, or pick a sample.", "pages/data.py", "Go to Data"
        )
    elif table.problem or table.spec is None:
        empty_state(
            literal(f"{table.name} is not ready. {table.problem or ''}"), "pages/data.py", "Go to Data"
        )
    else:
        return table.spec
    return None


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


def pick_run(runs: list[Run]) -> Run:
    """The choice follows the user from page to page, and stands in the address."""
    by_id = {run.id: run for run in runs}
    wanted = st.session_state.get("run_id") or st.query_params.get("run")
    st.session_state.picked_run = wanted if wanted in by_id else runs[0].id
    chosen = st.selectbox(
        "Run",
        by_id,
        format_func=lambda run_id: f"{by_id[run_id].name()}  ·  {by_id[run_id].created:%d %b, %H:%M:%S}",
        key="picked_run",
        on_change=lambda: st.session_state.update(run_id=st.session_state.picked_run),
        label_visibility="collapsed",
    )
    st.query_params["run"] = st.session_state.run_id = chosen
    return by_id[chosen]


def title_and_view(title: str, views: list[str], state: str) -> str:
    """A page's title, with a switch between its views if there are several.

    The choice lives in the session under `state`, where any page can set it.
    """
    view = st.session_state[state] if len(views) > 1 else views[0]
    st.session_state[f"shown_{state}"] = view
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False)
        if len(views) > 1:
            st.segmented_control(
                "View",
                views,
                required=True,
                key=f"shown_{state}",
                on_change=lambda: st.session_state.update({state: st.session_state[f"shown_{state}"]}),
                label_visibility="collapsed",
            )
    return view


def view_area(view: str | None, views: Iterable[str]) -> DeltaGenerator:
    """Each view has a place of its own. In a shared one, the browser first draws the last view again."""
    return {name: st.container() if name == view else st.empty() for name in views}[str(view)]


def title_and_results(title: str) -> Results | None:
    """A page's title with the choice of a finished run beside it, or else the way to get one."""
    left, right = st.columns([1, 1], vertical_alignment="bottom")
    left.title(title, anchor=False)
    if finished := [run for run in Workspace.open().runs() if has_results(run)]:
        with right:
            run = pick_run(finished)
        return session.results(run)
    empty_state("This page needs a finished run, and there is none yet.", "pages/train.py", "Go to Train")
    return None
