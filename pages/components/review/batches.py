"""Verdicts on many rows at once: by a file, by ticking, or from the true classes."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common import uploads
from pages.components.common.actions import asking, button, tell
from pages.components.common.tables import offer
from pages.components.common.text import literal, plain_errors
from pages.components.common.waiting import once
from pu_core.data.verdicts import CLEARED, VERDICTS
from pu_core.files import file_stem
from pu_core.io.tables.reader import Table
from pu_core.review.progress import BATCH_SIZE
from pu_core.studio.review import Recorded, Review


def _tell_of(recorded: Recorded, summary: str) -> None:
    tell(f"{summary} That makes {recorded.words}.", recorded.undo)


def offer_marking(review: Review, ticked: pd.Index) -> None:
    def mark(verdict: str) -> None:
        _tell_of(review.mark(ticked, verdict), f"Marked as {verdict}.")

    ticked = ticked[review.now.labels.unlabeled[ticked]]
    with st.container(horizontal=True, width="content"):
        for verdict in (*VERDICTS, CLEARED) if len(ticked) else ():
            label = "Clear their verdicts" if verdict == CLEARED else f"Mark {len(ticked):,} as {verdict}"
            button(label, partial(mark, verdict), f"mark-{verdict}-{review.run.id}-{hash(tuple(ticked))}")


def ask_answers(review: Review) -> None:
    label = "Your list, with a column that says positive, negative or unsure. Or only the IDs of the finds."
    key, help = f"verdicts-{review.run.id}", "Yes and no work too. Rows with a blank verdict are passed over."
    with plain_errors():
        if not (upload := uploads.ask(label, key, help=help)):
            if (unmatched := st.session_state.get(f"{key}-unmatched")) is not None and len(unmatched):
                offer(
                    f"The last file's {len(unmatched):,} unmatched",
                    unmatched.copy,
                    "unmatched.csv",
                    "tertiary",
                )
            return
        table = once(key, upload.identity, partial(review.read, upload.files))
        held = f"{key}-{upload.identity}-match"
        match = st.session_state.get(held, ())
        record: Callable[[], Recorded] | None = None
        if meanings := {literal(words): record for words, record in review.meanings(table, match).items()}:
            question = f"What does {literal(table.name)} say?"
            meaning = st.radio(question, meanings, None, key=f"{upload.identity}-meaning")
            is_confirmed = st.button(
                "Record these verdicts", f"{key}-record", type="primary", disabled=not meaning
            )
            if not (meaning and (is_confirmed or match)):
                return
            record = meanings[meaning]
        with asking(held, lambda _, answer: st.session_state.update({held: answer}), ["match"]):
            if not (record := record or _ask_author(review, table, match, upload.identity)):
                return
            recorded = record()
            _tell_of(recorded, recorded.report or f"{table.name} was read.")
            st.session_state[f"{key}-unmatched"] = recorded.unmatched
            uploads.clear(key)
            st.rerun()


def _ask_author(
    review: Review, table: Table, match: tuple[str, ...], key: str
) -> Callable[[], Recorded] | None:
    """Only if the file may be someone else's: as this reviewer's, it would replace their own verdicts."""
    as_own = partial(review.tell_table, table, match, as_lent=False)
    if not (doubt := review.doubt_about(table, match)):
        return as_own
    why, is_lent = doubt
    st.info(f"{literal(why)} Whose answers are these?", icon=":material/help:")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if st.button("Mine", key=f"{key}-mine"):
            return as_own
        name = (
            "" if is_lent else st.text_input("Or those of", placeholder="A name", key=f"{key}-by", width=220)
        )
        if st.button("Record them as theirs", key=f"{key}-theirs") and (is_lent or name.strip()):
            return partial(review.by(name).tell_table, table, match, as_lent=is_lent)
    return None


def offer_batch(review: Review, size: int | None) -> None:
    """So many of the queue or, without a size, the rest of the audit."""
    stem = f"{file_stem(review.run.name)}-{'batch' if size else 'audit'}"
    batch = partial(review.due_batch, size, audit=not size)
    with st.container(horizontal=True):
        offer("The batch as CSV", batch, f"{stem}.csv")
        offer("As Excel", batch, f"{stem}.xlsx")
    ask_answers(review)


def offer_true_answers(review: Review, is_audit: bool) -> None:
    """Where the true classes are known, a newcomer can see the whole loop without judging a row."""
    if "truth" in review.results.rows and (is_audit or review.progress_so_far.unreviewed):
        button(
            f"Answer {'the audit' if is_audit else f'the next {BATCH_SIZE}'} from the true classes",
            lambda: _tell_of(*review.answer_from_truth(is_audit)),
            f"true-answers-{is_audit}-{review.run.id}",
            icon=":material/fast_forward:",
            help="This data has true classes, so they can stand in for a reviewer.",
        )
