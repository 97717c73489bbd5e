"""One run: its progress, its controls and its live curves."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common import address, trash_view
from pages.components.common.actions import button
from pages.components.common.cards import PLAIN_CHART
from pages.components.common.text import literal, message, plain_errors, small_print
from pages.components.train import drafts, result_view
from pu_core.charts import waiting_figure
from pu_core.runs.events import Event
from pu_core.runs.folder import State
from pu_core.studio.run import Run

_REFRESH_SECONDS = 1
_REDRAW_SECONDS = 2  # drawing charts takes a core from training
_CHARTS_IN_ROW = 3


def manage(run: Run) -> None:
    with st.container(horizontal=True, width="content"):
        trash_view.offer_renaming(run)
        help = "Start a new run from this one's settings."
        button("Repeat", partial(_repeat, run), f"repeat-{run.id}", icon=":material/replay:", help=help)
        trash_view.offer_deleting(run, _loss_to_comparison(run))


def _repeat(run: Run, from_scratch: bool = False) -> None:
    run.check_present()
    drafts.start_from(run.dataset, run.spec.from_scratch() if from_scratch else run.spec)
    address.put(view=address.SET_UP)


def _loss_to_comparison(run: Run) -> str:
    spec = run.summary.spec
    if spec is None or not spec.comparison:
        return ""
    return (
        f"This run is part of a comparison. Without it, seed {spec.seed} may drop out for every method "
        "there, and all of its figures change."
    )


def show(run: Run) -> None:
    state = run.state
    if state.is_active:
        _progress(run)
        paused = _controls(run)
        if not paused:
            st.session_state.pop("paused_events", None)
            _live_charts(run)
        else:
            _charts(run, st.session_state.setdefault("paused_events", {}).setdefault(run.id, run.events()))
        return
    failure = run.summary.failure
    if state == State.FINISHED:
        result_view.show(run)
    elif state == State.CANCELLED:
        st.info("This run was cancelled, and left no model. **Repeat** starts it again.")
    elif state == State.INTERRUPTED:
        why = failure.message if failure else "Its process stopped before it had a result."
        st.warning(f"This run was interrupted. {message(why)} A network goes on from its last epoch.")
        button("Resume", run.resume, f"resume-{run.id}", type="primary", icon=":material/play_arrow:")
    elif failure:
        st.error(f"This run did not finish. {message(failure.message)} **Repeat** starts from its settings.")
        if failure.no_encoder:
            button("Train a CNN instead", partial(_repeat, run, True), f"cnn-{run.id}", type="primary")
    _charts(run, run.events())


@st.fragment(run_every=_REFRESH_SECONDS)
def _progress(run: Run) -> None:
    if not run.is_active:
        st.rerun()
    with plain_errors():
        if run.state == State.QUEUED:
            run.workspace.wake()
            st.progress(0.0, "Waiting for its turn")
            return
        progress = run.progress()
        if progress.steps and st.session_state.get("curves_began") != run.id:
            st.session_state.curves_began = run.id
            st.rerun()  # the first point should not wait for the charts' slower turn
        st.progress(progress.fraction, progress.describe())
        st.caption(f"{literal(progress.setting_in_words())} You can close this tab: training goes on.")


def _controls(run: Run) -> bool:
    with st.container(horizontal=True, vertical_alignment="center"):
        help = "Ends training now. The model is the best step so far, and is not trained again."
        is_stopping = run.folder.stop_requested()
        button(
            "Stop and keep the best",
            run.stop,
            f"stop-{run.id}",
            icon=":material/stop:",
            help=help,
            disabled=is_stopping,
        )
        button(
            "Cancel",
            run.cancel,
            f"cancel-{run.id}",
            icon=":material/close:",
            help="Ends training and keeps no model.",
        )
        return st.toggle("Pause the charts", help="Holds them still so that you can zoom. Training goes on.")


@st.fragment(run_every=_REDRAW_SECONDS)
def _live_charts(run: Run) -> None:
    with plain_errors():
        _charts(run, run.events())


def _charts(run: Run, events: list[Event]) -> None:
    """New data blanks a chart while it redraws, so each is laid over its last drawing."""
    drawn = st.session_state.setdefault("drawn_charts", {})
    progress = run.progress(events)
    edition = f"{run.id}-{len(progress.steps)}"
    if edition not in drawn:
        earlier = [(key, charts) for key, charts in drawn.items() if key.startswith(run.id)]
        drawn = st.session_state.drawn_charts = dict([*earlier[-1:], (edition, run.charts(events))])
    charts = drawn[edition]
    if not charts and run.is_active:
        # The browser then loads the chart library while the worker gets ready.
        st.plotly_chart(waiting_figure("The curves will appear here"), config={"staticPlot": True})
    layers = drawn if run.is_active else {edition: charts}
    for start in range(0, len(charts), _CHARTS_IN_ROW):
        columns = st.columns(_CHARTS_IN_ROW)
        for column, (title, _, reading) in zip(columns, charts[start:], strict=False):
            with column.container(border=True, height="stretch", gap="xxsmall"):
                st.markdown(f"**{title}**")
                with st.container(key=f"layers-{title}"):
                    for key, layer in layers.items():
                        for figure in (figure for name, figure, _ in layer if name == title):
                            st.plotly_chart(figure, key=f"{title}-{key}", config=PLAIN_CHART)
                small_print(reading)
    if tried := next((step.tried for step in reversed(progress.steps) if step.tried), None):
        _tried(tried)
    elif charts and progress.start and not progress.start.keeps_last:
        small_print(
            "The upright line marks the best step so far. Any shading is the warm-up. "
            "Drag to zoom; double-click to undo."
        )


def _tried(tried: Sequence[object]) -> None:
    help = (
        "Known positives against unlabeled rows, out of fold. It needs no prior, and lies below the true AUC."
    )
    columns = {
        "learner": st.column_config.TextColumn("Learner"),
        "choice": st.column_config.TextColumn("It chose"),
        "auc": st.column_config.NumberColumn("Proxy AUC", format="%.3f", help=help),
        "weight": st.column_config.ProgressColumn(
            "Weight in the blend", min_value=0, max_value=1, format="percent", color="violet"
        ),
    }
    with st.expander("What it tried, and what it chose", type="compact"):
        st.dataframe(pd.DataFrame(tried), hide_index=True, column_config=columns, placeholder="")
