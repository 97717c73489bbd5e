"""The data set's verdicts, to change, clear and take away."""

import streamlit as st

from pages.components.common.tables import offer, show_rows
from pages.components.review import batches
from pu_core.files import file_stem
from pu_core.studio.review import Review

_SHOWN_ROWS = 1000


def show(review: Review) -> None:
    with st.container():  # always there, so that the box below stays open
        _show_verdicts(review)
    with st.expander("Add verdicts from a file", type="compact"):
        batches.ask_answers(review)


def _show_verdicts(review: Review) -> None:
    verdicts = review.visible_verdicts()
    if len(verdicts):
        shown = review.table(verdicts[::-1].head(_SHOWN_ROWS), with_cells=True)
        key = f"verdicts-table-{review.run.id}-{hash(tuple(shown.index))}"
        event = show_rows(shown, key=key, on_select="rerun", selection_mode="multi-row")
        part = f"The latest {len(shown):,} of {len(verdicts):,}. " if len(verdicts) > len(shown) else ""
        st.caption(
            f"{part}Tick rows to change or clear their verdicts. Every run of this data set shares them."
        )
        batches.offer_marking(review, shown.index[event["selection"]["rows"]])
    else:
        st.info("There are no verdicts yet. **Find more** shows the first row to check.")
    if len(review.now.history):
        stem = file_stem(review.run.dataset.name)
        help = "Every verdict that was ever given, with its time, even if it was changed or cleared later."
        with st.container(horizontal=True):
            offer(
                "The screening report", review.run.lists().report_bytes, f"{stem}-screening.html", "primary"
            )
            offer("The verdicts", lambda: review.table(review.now.current), f"{stem}-verdicts.csv")
            offer(
                "Their whole history",
                lambda: review.table(review.now.history),
                f"{stem}-history.csv",
                help=help,
            )
