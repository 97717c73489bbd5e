"""Is this row positive? How many are left, and may I stop?"""

import streamlit as st

from pages.components.common import session
from pages.components.common.pickers import pick_view, title_and_results, view_area
from pages.components.review import audit_view, progress_view, queue_view, verdicts_view

VIEWS = {"queue": "Find more", "audit": "Measure", "verdicts": "Your verdicts"}

if results := title_and_results("Review"):
    reviewer = session.reviewer(results)
    with st.spinner("Lining up the rows…"):
        reviewer.latest()
    progress_view.headline(reviewer)
    left, right = st.columns([5, 2], gap="medium")
    with left:
        view = pick_view("review", VIEWS, "queue")
        with view_area(view, VIEWS):
            {"queue": queue_view, "audit": audit_view, "verdicts": verdicts_view}[view].show(reviewer)
    with right:
        progress_view.finds(reviewer)
