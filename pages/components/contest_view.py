"""One contest: the leaderboard, and charts of its entries."""

from typing import Any

import streamlit as st

from pages.components import boundary_view, session
from pages.components.cards import PLAIN_CHART, chart_cards
from pages.components.pickers import prior_slider, view_area
from pages.components.text import literal
from pu_core.errors import counted
from pu_core.evaluation.figures import Figure
from pu_core.plots import comparison as charts
from pu_core.runs.entries import Contest
from pu_core.runs.leaderboard import Standing, advice, as_table, leaderboard

_BY_RUNS: dict[Any, Any] = {
    Contest: lambda contest: [[r.run.id for r in e.finished.values()] for e in contest.entries]
}
_VIEWS = ["Leaderboard", "Gain and ROC", "Learning", "Scores", "Boundaries", "Settings and time"]


def show(contest: Contest) -> None:
    for entry in contest.entries:
        if entry.failures:
            st.warning(
                literal(f"{entry.name}: {counted(len(entry.failures), 'run')} left out. {entry.failures[0]}")
            )
        if entry.finished and entry not in contest.ranked:
            st.info(literal(f"{entry.name} is not ranked: it lacks seeds that the others share."))
    if not contest.ranked:
        return
    figures = {figure.key: figure for figure in contest.figures}
    left, right = st.columns([1, 2], gap="large")
    by = figures[left.selectbox("Rank by", figures, format_func=lambda key: figures[key].label)]
    with right:
        first = next(iter(contest.ranked[0].finished.values()))
        prior = prior_slider("Judge all by this prior", contest.usual_prior, first, contest.title)
    standings = _leaderboard(contest, prior, by.key)
    (st.success if len(standings) > 1 else st.info)(
        literal(f"By {by.label}: {advice(standings)}"), icon=":material/leaderboard:"
    )
    view = st.segmented_control(
        "Charts", _VIEWS, default=_VIEWS[0], required=True, label_visibility="collapsed"
    )
    with view_area(view, _VIEWS):
        if view == "Leaderboard":
            _table(contest, standings, by)
        elif view == "Gain and ROC":
            chart_cards(
                (
                    "Gain",
                    charts.gain_figure(contest),
                    f"How many positives the top of the list holds: {figures['recall'].basis}.",
                ),
                (
                    "ROC",
                    charts.roc_figure(contest, prior),
                    "Closer to the top left is better. It rests on the prior.",
                ),
                (
                    "Precision and recall",
                    charts.precision_figure(contest, prior),
                    "Higher is better. It rests on the prior, and its left end on few rows.",
                ),
            )
        elif view == "Learning":
            reading = "On validation rows; bands span the seeds."
            chart_cards(
                (
                    "Ranking quality",
                    charts.learning_figure(contest, "auc", "Estimated AUC"),
                    f"{reading} It rests on each run's own prior.",
                ),
                (
                    "Accuracy",
                    charts.learning_figure(contest, "accuracy", "Estimated accuracy"),
                    f"{reading} It rests on each run's own prior.",
                ),
                (
                    "Assignment rate",
                    charts.learning_figure(contest, "assignment_rate", "Share assigned"),
                    f"Unlabeled rows that the policy calls positive. {reading}",
                ),
            )
        elif view == "Scores":
            st.caption(
                "Held-out scores of one seed. Unlabeled rows under the orange hump are the likely finds."
            )
            chart_cards(
                *[(s.entry.name, charts.scores_figure(contest, s.entry), "") for s in standings], across=3
            )
        elif view == "Boundaries":
            reading, drawings = boundary_view.side_by_side(
                [s.entry.finished[contest.seeds[0]] for s in standings]
            )
            st.caption(reading)
            chart_cards(
                *[(s.entry.name, *drawn) for s, drawn in zip(standings, drawings, strict=True)], across=3
            )
        else:
            chart_cards(
                (
                    "Time against quality",
                    charts.time_figure(contest, standings, by),
                    "Up and to the left is better.",
                ),
                across=1,
            )
            st.markdown("**Settings that differ**")
            st.dataframe(contest.differences())


def _table(contest: Contest, standings: list[Standing], by: Figure) -> None:
    st.plotly_chart(charts.intervals_figure(contest, standings, by), config=PLAIN_CHART)
    table = as_table(standings, st.toggle("Show every interval"))
    pinned = {"Method": st.column_config.Column(pinned=True, width=190)}
    ticked = st.dataframe(
        table, hide_index=True, column_config=pinned, on_select="rerun", selection_mode="single-row"
    )
    st.caption(
        f"Means of {counted(len(contest.seeds), 'seed')} on held-out rows, with 95% intervals. "
        "\\* rests on the prior. "
        "Verdicts compare methods row by row, so overlapping intervals need not be a tie. The winner's "
        "figure is a little flattered by having won. Tick a method to open its run."
    )
    for row in ticked["selection"]["rows"]:
        session.watch(standings[row].entry.finished[contest.seeds[0]].run)
        st.switch_page("pages/train.py")


@st.cache_resource(max_entries=16, show_spinner="Ranking…", hash_funcs=_BY_RUNS)
def _leaderboard(contest: Contest, prior: float, by: str) -> list[Standing]:
    return leaderboard(contest, prior, by)
