"""One contest: the leaderboard, and charts of its entries."""

from dataclasses import replace

import streamlit as st

from pages.components.common import address
from pages.components.common.cards import PLAIN_CHART, chart_cards
from pages.components.common.pickers import pick_view, prior_slider, view_area
from pages.components.common.text import literal, message, small_print
from pages.components.compare import differences_view, maps_view
from pages.components.explore.boundary_view import ask_plane
from pu_core.comparison.groups import ComparisonGroup
from pu_core.errors import counted
from pu_core.files import file_stem
from pu_core.studio.comparison import CHARTS, Comparison, Leaderboard

_VIEWS = ["Leaderboard", "Where they differ", "Maps", "Boundaries", *CHARTS]


def show(comparison: Comparison, group: ComparisonGroup) -> None:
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
    by = left.selectbox("Rank by", metrics, format_func=lambda key: metrics[key].label)
    board = comparison.board(group, by=by)
    if group.audited is None:
        with right:
            first = comparison.workspace.run_at(next(iter(group.ranked[0].finished.values())).run.id)
            board = replace(
                board, prior=prior_slider("Judge all by this prior", board.prior, first, group.title)
            )
    with st.spinner("Ranking…"):
        box = st.success if len(board.rows) > 1 else st.info
    box(literal(f"By {board.metric.label}: {board.advice}"), icon=":material/leaderboard:")
    titles = {file_stem(title): title for title in _VIEWS}
    view = titles[pick_view("board", titles, next(iter(titles)), part="chart")]
    with view_area(view, _VIEWS):
        own = (_table, differences_view.show, maps_view.show, _boundaries)
        if view not in CHARTS:
            own[_VIEWS.index(view)](board)
            return
        reading, charts = board.charts(view)
        if reading:
            small_print(reading)
        chart_cards(*charts, across={"Scores": 3, "Settings and time": 1}.get(view, 2))
        if view == "Settings and time":
            st.markdown("**Settings that differ**")
            st.dataframe(group.differences())


def _boundaries(board: Leaderboard) -> None:
    with st.container(horizontal=True):
        columns = ask_plane(board.run_of(0).explore())
    st.caption("Orange ground scores high. Orange dots are known positives.")
    chart_cards(*board.boundary_charts(columns), across=3)


def _table(board: Leaderboard) -> None:
    st.plotly_chart(board.intervals_figure(), config=PLAIN_CHART)
    table = board.table(st.toggle("Show every interval"))
    pinned = {"Method": st.column_config.Column(pinned=True, width=190)}
    ticked = st.dataframe(
        table,
        hide_index=True,
        column_config=pinned,
        on_select="rerun",
        selection_mode="single-row",
        key=f"board-{hash(tuple(row.configuration.name for row in board.rows))}",
    )
    small_print(
        f"{literal(board.basis)} Intervals are 95%. Verdicts compare methods row by row, so overlapping "
        "intervals need not be a tie. The winner's figure is a little flattered by having won."
    )
    st.caption(r"\* rests on the prior. Tick a method to open its run.")
    for row in ticked["selection"]["rows"]:
        address.switch("train", address.WATCH, board.run_of(row))
