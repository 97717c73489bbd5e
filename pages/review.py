"""Is this row positive? How many are left, and may I stop?"""

import streamlit as st

from pages.components.common.pickers import pick_view, title_and_run, view_area
from pages.components.review import audit_view, card_view, progress_view, verdicts_view

VIEWS = {"queue": "Find more", "audit": "Measure", "verdicts": "Your verdicts"}

if run := title_and_run("Review"):
    review = run.review(goal=progress_view.goal_of(run))
    with st.spinner("Lining up the rows…"):
        review.live.latest()
    progress_view.headline(review)
    left, right = st.columns([5, 2], gap="medium")
    with left:
        view = pick_view("review", VIEWS, "queue")
        with view_area(view, VIEWS):
            {"queue": card_view.show_queue, "audit": audit_view.show, "verdicts": verdicts_view.show}[view](
                review
            )
    with right:
        progress_view.finds(review)
        progress_view.ask_goal(run)
