"""One run: its progress, its controls and its live curves."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from pages.components.common import address, session, trash_view
from pages.components.common.actions import guarded
from pages.components.common.cards import PLAIN_CHART
from pages.components.common.text import literal, message, plain_errors
from pages.components.train import drafts, result_view
from pu_core.execution import queue
from pu_core.reporting.plots.curves import run_charts, waiting_figure
from pu_core.reporting.progress import progress_of
from pu_core.reporting.summary import network_in_words
from pu_core.training.reports import LearnerReport
from pu_core.workspace.events import Event, start_of, training_steps
from pu_core.workspace.listing import RunSummary
from pu_core.workspace.run import Run, State
from pu_core.workspace.spec import spec_of
from pu_core.workspace.store import Workspace

_REFRESH_SECONDS = 1
_REDRAW_SECONDS = 2  # drawing charts takes a core from training
_CHARTS_IN_ROW = 3


def manage(run: Run) -> None:
    with st.container(horizontal=True, width="content"):
        trash_view.offer_renaming(run)
        help = "Start a new run from this one's settings."
        st.button(
            "Repeat",
            icon=":material/replay:",
            help=help,
            on_click=guarded(_repeat),
            args=(run,),
            key=f"repeat-{run.id}",
        )
        trash_view.offer_deleting(run, _loss_to_comparison(run))


def _repeat(run: Run, from_scratch: bool = False) -> None:
    run.check_present()
    spec = spec_of(run)
    dataset = Workspace.open().datasets.at(run.dataset_id() or "")
    drafts.start_from(dataset, spec.from_scratch() if from_scratch else spec)
    address.put(view=address.SET_UP)


def _loss_to_comparison(run: Run) -> str:
    spec = RunSummary.of(run).spec
    if spec is None or not spec.comparison:
        return ""
    return (
        f"This run is part of a comparison. Without it, seed {spec.seed} may drop out for every method "
        "there, and all of its figures change."
    )


def _act(run: Run, action: Callable[[], object]) -> Callable[[], None]:
    def act() -> None:
        run.check_present()
        action()

    return guarded(act)


def show(run: Run) -> None:
    state = run.state()
    if state.is_active:
        _progress(run)
        paused = _controls(run)
        if not paused:
            st.session_state.pop("paused_events", None)
            _live_charts(run)
        else:
            _charts(run, st.session_state.setdefault("paused_events", {}).setdefault(run.id, run.events()))
        return
    failure = run.failure()
    if state == State.FINISHED:
        result_view.show(session.results(run))
    elif state == State.CANCELLED:
        st.info("This run was cancelled, and left no model. **Repeat** starts it again.")
    elif state == State.INTERRUPTED:
        why = failure.message if failure else "Its process stopped before it had a result."
        st.warning(f"This run was interrupted. {message(why)} A network goes on from its last epoch.")
        st.button(
            "Resume",
            type="primary",
            icon=":material/play_arrow:",
            on_click=_act(run, run.resume),
            key=f"resume-{run.id}",
        )
    elif failure:
        st.error(f"This run did not finish. {message(failure.message)} **Repeat** starts from its settings.")
        if failure.no_encoder:
            st.button(
                "Train a CNN instead",
                type="primary",
                on_click=guarded(_repeat),
                args=(run, True),
                key=f"cnn-{run.id}",
            )
    _charts(run, run.events())


@st.fragment(run_every=_REFRESH_SECONDS)
def _progress(run: Run) -> None:
    if not run.is_active():
        st.rerun()
    with plain_errors():
        if run.state() == State.QUEUED:
            queue.wake(Workspace.open())
            st.progress(0.0, "Waiting for its turn")
            return
        events = run.events()
        if training_steps(events) and st.session_state.get("curves_began") != run.id:
            st.session_state.curves_began = run.id
            st.rerun()  # the first point should not wait for the charts' slower turn
        progress = progress_of(events)
        st.progress(progress.fraction, progress.describe())
        start = start_of(events)
        where = f"Training on {literal(start.device)}. " if start else ""
        where += f"The prior is {start.prior:.1%}. " if start and start.prior else ""
        where += f"{network_in_words(start.networks)} " if start and start.networks else ""
        st.caption(f"{where}You can close this tab: training goes on.")


def _controls(run: Run) -> bool:
    with st.container(horizontal=True, vertical_alignment="center"):
        help = "Ends training now. The model is the best step so far, and is not trained again."
        st.button(
            "Stop and keep the best",
            icon=":material/stop:",
            help=help,
            on_click=_act(run, run.request_stop),
            key=f"stop-{run.id}",
            disabled=run.stop_requested(),
        )
        st.button(
            "Cancel",
            icon=":material/close:",
            help="Ends training and keeps no model.",
            on_click=_act(run, run.cancel),
            key=f"cancel-{run.id}",
        )
        return st.toggle("Pause the charts", help="Holds them still so that you can zoom. Training goes on.")


@st.fragment(run_every=_REDRAW_SECONDS)
def _live_charts(run: Run) -> None:
    with plain_errors():
        _charts(run, run.events())


def _charts(run: Run, events: list[Event]) -> None:
    """New data blanks a chart while it redraws, so each is laid over its last drawing."""
    drawn = st.session_state.setdefault("drawn_charts", {})
    edition = f"{run.id}-{len(training_steps(events))}"
    if edition not in drawn:
        earlier = [(key, charts) for key, charts in drawn.items() if key.startswith(run.id)]
        drawn = st.session_state.drawn_charts = dict([*earlier[-1:], (edition, run_charts(events))])
    charts = drawn[edition]
    if not charts and run.is_active():
        # The browser then loads the chart library while the worker gets ready.
        st.plotly_chart(waiting_figure(), config={"staticPlot": True})
    layers = drawn if run.is_active() else {edition: charts}
    for start in range(0, len(charts), _CHARTS_IN_ROW):
        columns = st.columns(_CHARTS_IN_ROW)
        for column, (title, reading, _) in zip(columns, charts[start:], strict=False):
            with column.container(border=True, height="stretch", gap="xxsmall"):
                st.markdown(f"**{title}**")
                with st.container(key=f"layers-{title}"):
                    for key, layer in layers.items():
                        for figure in (figure for name, _, figure in layer if name == title):
                            st.plotly_chart(figure, key=f"{title}-{key}", config=PLAIN_CHART)
                st.caption(reading)
    if tried := next((step.tried for step in reversed(training_steps(events)) if step.tried), None):
        _tried(tried)
    elif charts and (start_event := start_of(events)) and not start_event.keeps_last:
        st.caption(
            "The upright line marks the best step so far, and any shading the warm-up. "
            "Drag to zoom; double-click to undo."
        )


def _tried(tried: list[LearnerReport]) -> None:
    st.markdown("**What it tried, and what it chose**")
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
    st.dataframe(pd.DataFrame(tried), hide_index=True, column_config=columns, placeholder="")
