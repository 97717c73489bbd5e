"""The rows that one method lists and another does not, and verdicts on them."""

import streamlit as st

from pages.components.common import session
from pages.components.common.cards import chart_cards
from pages.components.common.tables import gallery, pictures_in, show_rows
from pages.components.common.text import literal
from pages.components.review import sample_card
from pu_core.studio.comparison import Leaderboard

_USUAL_SIZE, _MOST_SHOWN = 200, 200


def show(board: Leaderboard) -> None:
    names = list(board.runs)
    if len(names) < 2:
        st.info("This takes two methods.")
        return
    with st.container(horizontal=True):
        first = st.selectbox("This one", names)
        second = st.selectbox("Against", [name for name in names if name != first])
        most = max(1, len(board.runs[first].ranked.ranking))
        size = st.number_input("Length of the list", 1, most, min(_USUAL_SIZE, -(-most // 5)), 50, width=180)
    difference, run = board.difference(first, second, size), board.runs[first]
    st.markdown(literal(difference.in_words()))
    due = difference.due_rows.tolist()
    label = f"Review {len(due)} {'more' if difference.gap else 'of them'}"
    is_open = sample_card.show(session.review_of(run), due, label, f"differ-{run.id}-{second}-{size}")
    if is_open:  # the tables would tell whose each row is
        return
    chart_cards(*board.difference_charts(difference))
    for name, area in zip((first, second), st.columns(2), strict=True):
        with area:
            st.markdown(f"**Only {literal(name)} lists these**")
            rows = difference.table(name, _MOST_SHOWN)
            (gallery if pictures_in(rows) else show_rows)(rows)
