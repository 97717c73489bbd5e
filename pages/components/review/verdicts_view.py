"""The data set's verdicts, to change, clear and take away."""

import streamlit as st

from pages.components.common.downloads import offer
from pages.components.common.pictures import show_rows
from pages.components.review import batches
from pu_core.export.score_file import csv_bytes, with_columns
from pu_core.files import file_stem
from pu_core.review.batches import readable_cells
from pu_core.review.reviewer import Reviewer
from pu_core.review.verdicts import log_table, verdict_table

_SHOWN_ROWS = 1000


def show(reviewer: Reviewer) -> None:
    results = reviewer.results
    verdicts = results.verdicts()
    if len(verdicts):
        shown = verdict_table(results, verdicts[::-1].head(_SHOWN_ROWS))
        shown = with_columns(shown, readable_cells(results, shown.index.to_numpy()))
        key = f"verdicts-table-{results.run.id}-{hash(tuple(shown.index))}"
        event = show_rows(shown, key=key, on_select="rerun", selection_mode="multi-row")
        part = f"The latest {len(shown):,} of {len(verdicts):,}. " if len(verdicts) > len(shown) else ""
        st.caption(
            f"{part}Tick rows to change or clear their verdicts. Every run of this data set shares them."
        )
        batches.offer_marking(results, shown.index[event["selection"]["rows"]])
    else:
        st.info("There are no verdicts yet. **Find more** shows the first row to check.")
    if not results.dataset.verdicts.is_empty:
        stem = file_stem(results.dataset.name())
        with st.container(horizontal=True):
            offer(
                "The verdicts",
                lambda: csv_bytes(verdict_table(results, results.verdicts())),
                f"{stem}-verdicts.csv",
            )
            help = (
                "Every verdict that was ever given, with its time, even if it was changed or cleared later."
            )
            offer(
                "Their whole history", lambda: csv_bytes(log_table(results)), f"{stem}-history.csv", help=help
            )
    with st.expander("Add verdicts from a file", type="compact"):
        batches.ask_answers(results)
