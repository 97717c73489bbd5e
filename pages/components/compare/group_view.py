"""One contest: the leaderboard, and charts of its entries."""

from typing import Any

import streamlit as st

from pages.components.common import address
from pages.components.common.cards import PLAIN_CHART, chart_cards
from pages.components.common.pickers import prior_slider, view_area
from pages.components.common.text import literal, message
from pages.components.explore import boundary_view
from pu_core.comparison.groups import ComparisonGroup
from pu_core.comparison.leaderboard import LeaderboardRow, leaderboard
from pu_core.errors import counted
from pu_core.evaluation.catalogue import Metric
from pu_core.reporting.leaderboard import advice, as_table, basis_of
from pu_core.reporting.plots import comparison as charts

_BY_RUNS: dict[Any, Any] = {
    ComparisonGroup: lambda group: [
        [each.name, *((results.run.id, results.review_stamp()) for results in each.finished.values())]
        for each in group.configurations
    ]
}
_VIEWS = ["Leaderboard", "Gain and ROC", "Learning", "Scores", "Boundaries", "Settings and time"]


def show(group: ComparisonGroup) -> None:
    for configuration in group.configurations:
        if configuration.failures:
            failed = counted(len(configuration.failures), "run")
            st.warning(message(f"{configuration.name}: {failed} left out. {configuration.failures[0]}"))
        if configuration.finished and configuration not in group.ranked:
            st.info(literal(f"{configuration.name} is not ranked: it lacks seeds that the others share."))
    if not group.ranked:
        return
    metrics = {metric.key: metric for metric in group.metrics}
    left, right = st.columns([1, 2], gap="large")
    by = metrics[left.selectbox("Rank by", metrics, format_func=lambda key: metrics[key].label)]
    prior = group.usual_prior
    if group.audited is None:
        with right:
            first = next(iter(group.ranked[0].finished.values()))
            prior = prior_slider("Judge all by this prior", prior, first, group.title)
    board = _leaderboard(group, prior, by.key)
    (st.success if len(board) > 1 else st.info)(
        literal(f"By {by.label}: {advice(board)}"), icon=":material/leaderboard:"
    )
    view = st.segmented_control(
        "Charts", _VIEWS, default=_VIEWS[0], required=True, label_visibility="collapsed"
    )
    with view_area(view, _VIEWS):
        if view == "Leaderboard":
            _table(group, board, by)
        elif view == "Gain and ROC":
            chart_cards(
                (
                    "Gain",
                    charts.gain_figure(group),
                    "How many positives the top of the list holds. Seen on known positives.",
                ),
                (
                    "ROC",
                    charts.roc_figure(group, prior),
                    "Closer to the top left is better. It rests on the prior.",
                ),
                (
                    "Precision and recall",
                    charts.precision_figure(group, prior),
                    "Higher is better. It rests on the prior, and its left end on few rows.",
                ),
            )
        elif view == "Learning":
            reading = "On rows that did not train the model; bands span the seeds."
            chart_cards(
                (
                    "Ranking quality",
                    charts.learning_figure(group, "auc", "Estimated AUC"),
                    f"{reading} It rests on each run's own prior.",
                ),
                (
                    "Accuracy",
                    charts.learning_figure(group, "accuracy", "Estimated accuracy"),
                    f"{reading} It rests on each run's own prior.",
                ),
                (
                    "Assignment rate",
                    charts.learning_figure(group, "assignment_rate", "Share assigned"),
                    f"Unlabeled rows that the policy calls positive. {reading}",
                ),
            )
        elif view == "Scores":
            st.caption(
                "Held-out scores of one seed. Unlabeled rows under the orange hump are the likely finds."
            )
            chart_cards(
                *[(s.configuration.name, charts.scores_figure(group, s.configuration), "") for s in board],
                across=3,
            )
        elif view == "Boundaries":
            reading, drawings = boundary_view.side_by_side(
                [s.configuration.finished[group.seeds[0]] for s in board]
            )
            st.caption(reading)
            chart_cards(
                *[(s.configuration.name, *drawn) for s, drawn in zip(board, drawings, strict=True)], across=3
            )
        else:
            chart_cards(
                (
                    "Time against quality",
                    charts.time_figure(group, board, by),
                    "Up and to the left is better.",
                ),
                across=1,
            )
            st.markdown("**Settings that differ**")
            st.dataframe(group.differences())


def _table(group: ComparisonGroup, board: list[LeaderboardRow], by: Metric) -> None:
    st.plotly_chart(charts.intervals_figure(group, board, by), config=PLAIN_CHART)
    table = as_table(group, board, st.toggle("Show every interval"))
    pinned = {"Method": st.column_config.Column(pinned=True, width=190)}
    ticked = st.dataframe(
        table,
        hide_index=True,
        column_config=pinned,
        on_select="rerun",
        selection_mode="single-row",
        key=f"board-{hash(tuple(row.configuration.name for row in board))}",
    )
    st.caption(
        f"{literal(basis_of(group))} Intervals are 95%. "
        "Verdicts compare methods row by row, so overlapping intervals need not be a tie. The winner's "
        "figure is a little flattered by having won. Tick a method to open its run."
    )
    for row in ticked["selection"]["rows"]:
        address.switch("train", address.WATCH, board[row].configuration.finished[group.seeds[0]].run)


@st.cache_resource(max_entries=16, show_spinner="Ranking…", hash_funcs=_BY_RUNS)
def _leaderboard(group: ComparisonGroup, prior: float, by: str) -> list[LeaderboardRow]:
    return leaderboard(group, prior, by)
