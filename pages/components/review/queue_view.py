"""Find more: the rows that are likeliest to be positive, one after another."""

import streamlit as st

from pages.components.common.forms import Form
from pages.components.review import batches, desk
from pu_core.review.progress import BATCH_SIZE
from pu_core.review.reviewer import Reviewer


def show(reviewer: Reviewer) -> None:
    results = reviewer.results
    batches.offer_true_answers(reviewer, is_audit=False)
    desk.show(reviewer, is_audit=False)
    with st.expander("Check a batch elsewhere", type="compact"):
        binding = Form(results.dataset, "review").bind("size", BATCH_SIZE)
        size = st.number_input("How many?", 1, 100_000, step=50, width=210, **binding)
        batches.offer_batch(results, lambda: reviewer.current().queue.next_rows(results, size), "batch")
