"""Verdicts on many rows at once: by a file, by ticking, or from the true classes."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from pages.components.common import session
from pages.components.common.actions import guarded, tell
from pages.components.common.downloads import offer
from pages.components.common.keeping import empty, once
from pages.components.common.text import literal, plain_errors
from pages.components.data.file_form import UPLOAD, ask_file
from pu_core.data.verdicts import CLEARED, POSITIVE, VERDICTS
from pu_core.export.score_file import csv_bytes, excel_bytes
from pu_core.files import file_stem
from pu_core.io.tables.reader import Table
from pu_core.review.auditing import pending_rows
from pu_core.review.batches import batch_table, true_verdicts
from pu_core.review.progress import BATCH_SIZE
from pu_core.review.reviewer import Reviewer
from pu_core.review.verdicts import (
    has_verdicts,
    latest_list,
    outcome_columns,
    read_answers,
    read_outcomes,
    read_verdicts,
    record,
    recorded_in_words,
    undoing,
)
from pu_core.workspace.results import Results


def record_with_undo(results: Results, verdicts: pd.DataFrame, summary: str) -> None:
    undo = undoing(results, verdicts.index)
    changed = recorded_in_words(verdicts, record(results, verdicts))
    tell(f"{summary} That makes {changed}.", partial(_take_back, results, undo))


def _take_back(results: Results, undo: pd.DataFrame) -> None:
    record(results, undo)


def offer_marking(results: Results, ticked: pd.Index) -> None:
    ticked = ticked[results.labels_now().unlabeled[ticked]]
    with st.container(horizontal=True, width="content"):
        for verdict in (*VERDICTS, CLEARED) if len(ticked) else ():
            st.button(
                "Clear their verdicts" if verdict == CLEARED else f"Mark {len(ticked):,} as {verdict}",
                on_click=guarded(record_with_undo),
                args=(results, pd.DataFrame({"verdict": verdict}, ticked), f"Marked as {verdict}."),
                key=f"mark-{verdict}-{results.run.id}-{hash(tuple(ticked))}",
            )


def ask_answers(results: Results) -> None:
    label = "Your list, with a column that says positive, negative or unsure. Or only the IDs of the finds."
    key = f"verdicts-{results.run.id}"
    with plain_errors():
        if not (
            chosen := ask_file(
                UPLOAD, label, key, "Yes and no work too. Rows with a blank verdict are passed over."
            )
        ):
            return
        table = once(key, chosen, partial(read_answers, chosen.given, session.allowlist()))
        verdicts = (
            read_verdicts(results, table)
            if has_verdicts(table)
            else _ask_meaning(results, table, f"{key}-{chosen.identity}")
        )
        if verdicts is not None:
            record_with_undo(results, verdicts, f"{chosen.name} was read.")
            empty(key)
            st.rerun()


def _ask_meaning(results: Results, table: Table, key: str) -> pd.DataFrame | None:
    """A campaign's outcomes come from another system, which knows of no column "verdict"."""
    read = partial(read_outcomes, results, table)
    ways = {
        f"Its column “{literal(name)}” has the verdicts": partial(read, name)
        for name in outcome_columns(table)
    }
    finds = f"All its {len(table.cells):,} rows are positive"
    if listed := latest_list(results):
        but = ", apart from its control group" if listed.control else ""
        ways[f"{finds}, and the rest of my last list of {len(listed.places):,} is negative{but}"] = partial(
            read, None, listed
        )
    ways[f"{finds}, and it says nothing of the others"] = partial(read, None)
    way = st.radio(f"What does {literal(table.name)} say?", ways, None, key=f"{key}-meaning")
    is_confirmed = st.button(
        "Record these verdicts", type="primary", disabled=way is None, key=f"{key}-record"
    )
    return ways[way]() if way and is_confirmed else None


def offer_batch(results: Results, rows: Callable[[], np.ndarray], name: str) -> None:
    """`rows` is asked on the click."""
    stem = f"{file_stem(results.run.name())}-{name}"
    with st.container(horizontal=True):
        offer("The batch as CSV", lambda: csv_bytes(batch_table(results, rows())), f"{stem}.csv")
        offer("As Excel", lambda: excel_bytes(batch_table(results, rows())), f"{stem}.xlsx")
    ask_answers(results)


def offer_true_answers(reviewer: Reviewer, is_audit: bool) -> None:
    """Where the true classes are known, a newcomer can see the whole loop without judging a row."""
    results = reviewer.results
    if "truth" not in results.rows or not len(reviewer.due_rows(is_audit)):
        return

    def answer() -> None:
        rows = pending_rows(results) if is_audit else reviewer.current().queue.next_rows(results, BATCH_SIZE)
        verdicts = true_verdicts(results, rows)
        hits = (verdicts["verdict"] == POSITIVE).sum()
        record_with_undo(results, verdicts, f"By the true classes, {hits:,} of {len(rows):,} are positive.")
        reviewer.current()

    st.button(
        f"Answer {'the audit' if is_audit else f'the next {BATCH_SIZE}'} from the true classes",
        icon=":material/fast_forward:",
        help="This data has true classes, so they can stand in for a reviewer.",
        on_click=guarded(answer),
        key=f"true-answers-{is_audit}-{results.run.id}",
    )
