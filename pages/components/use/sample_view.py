"""Checking some random rows of the list, which measures its finds."""

from functools import partial

import streamlit as st

from pages.components.common import session
from pages.components.common.actions import button
from pages.components.common.tables import offer
from pages.components.review import card_view
from pu_core.files import file_stem
from pu_core.lists.shortlist import Shortlist
from pu_core.studio.lists import Lists


def show(lists: Lists, shortlist: Shortlist) -> None:
    sample, review = shortlist.sample, session.review_of(lists.run)
    key, due = f"sample-{lists.run.id}-{shortlist.size}", sample.due_rows.tolist()
    rows = st.session_state.get(key, [])  # they stay once they are answered, so that Undo does
    is_done, noun = not set(rows) & set(due), lists.results.spec.data.noun
    with st.container():
        if due and is_done:
            count = len(due)
            label = (
                f"Check {count} more, to narrow it"
                if sample.size
                else f"Measure it: check {count} random {noun}s"
            )
            opening = partial(st.session_state.update, {key: due})
            button(label, opening, f"open-{key}-{sample.size}", icon=":material/casino:")
        elif due:
            with st.container(horizontal=True):
                button("Put them aside", partial(st.session_state.pop, key, None), f"close-{key}")
                name = f"{file_stem(lists.run.name)}-sample.csv"
                offer("Check them elsewhere", partial(review.sample_batch, shortlist), name, "tertiary")
    with st.container():
        if rows:
            card_view.show(review, "sample", rows, len(rows), is_done)
