"""Is this row positive? How many are left, and may I stop?"""

import streamlit as st

from pages.components.common import gate, session
from pages.components.common.pickers import pick_view, title_and_run, view_area
from pages.components.review import audit_view, card_view, progress_view, team_view, verdicts_view

VIEWS = {
    "queue": ("Find more", card_view.show_queue),
    "audit": ("Measure", audit_view.show),
    "verdicts": ("Your verdicts", verdicts_view.show),
    "conflicts": ("Conflicts", team_view.show_conflicts),
    "team": ("Team", team_view.show),
}

if run := title_and_run("Review"):
    review = session.review_of(run)
    with st.spinner("Lining up the rows…"):
        review.live.latest()
    progress_view.headline(review)
    left, right = st.columns([5, 2], gap="medium")
    with left:
        titles = {name: title for name, (title, _) in VIEWS.items() if name != "conflicts" or review.has_team}
        view = pick_view("review", titles, "queue")
        with st.container():
            if not review.reviewer and view != "team" and (review.has_team or gate.login()):
                team_view.ask_name("Others may review here too. What is your name?")
        with view_area(view, VIEWS):
            VIEWS[view][1](review)
    with right:
        with st.container():
            if review.reviewer:
                st.text(f"Reviewing as {review.reviewer}")
            team_view.show_criteria(review)
        progress_view.finds(review)
        progress_view.ask_goal(review)
