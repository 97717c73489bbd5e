"""The review card on another page, for a few rows that were drawn at random."""

from functools import partial

import numpy as np
import streamlit as st

from pages.components.common.actions import button
from pages.components.common.tables import offer
from pages.components.review import card_view
from pu_core.files import file_stem
from pu_core.studio.review import Review


def show(review: Review, due: list[int], label: str, key: str) -> bool:
    """A button with `label` opens it. Returns whether it is open, with rows left to judge."""
    rows = st.session_state.get(key, [])  # they stay once they are answered, so that Undo does
    is_done = not set(rows) & set(due)
    with st.container():
        if due and is_done:
            opening = partial(st.session_state.update, {key: due})
            button(label, opening, f"open-{key}-{hash(tuple(due))}", icon=":material/casino:")
        elif due:
            with st.container(horizontal=True):
                button("Put them aside", partial(st.session_state.pop, key, None), f"close-{key}")
                name = f"{file_stem(review.run.name)}-sample.csv"
                offer("Check them elsewhere", partial(review.sample_batch, np.array(due)), name, "tertiary")
    with st.container():
        if rows:
            card_view.show(review, "sample", rows, len(rows), is_done)
    return not is_done
