"""The rows in front of one reviewer, and the controls that judge them."""

import secrets
from dataclasses import dataclass, field
from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common.actions import button
from pages.components.common.forms import Form
from pages.components.common.tables import thumbnail
from pages.components.common.text import literal, plain_errors
from pages.components.review import batches
from pu_core.data.verdicts import NEGATIVE, POSITIVE, UNSURE
from pu_core.review.progress import BATCH_SIZE
from pu_core.studio.base import Undo
from pu_core.studio.review import Review

_KEYS = {POSITIVE: "P", NEGATIVE: "N", UNSURE: "U"}
_GRID_COLUMNS, _GRID_SIZE = 5, 15


@dataclass
class _Shown:
    """A row stays until it is judged, however the queue changes behind it. Verdicts are stored at once."""

    review: Review
    is_audit: bool
    count: int
    tab: str = field(default_factory=lambda: secrets.token_hex(4))
    rows: list[int] = field(default_factory=list)
    undos: list[tuple[list[int], Undo]] = field(default_factory=list)
    last: str = ""

    @classmethod
    def of(cls, review: Review, is_audit: bool, count: int) -> "_Shown":
        """Drop what has been judged elsewhere, and take the next rows if none is left."""
        key = f"shown-rows-{is_audit}"
        shown: _Shown | None = st.session_state.get(key)
        if shown is None or shown.review.live is not review.live or shown.count != count:
            shown = st.session_state[key] = cls(review, is_audit, count)
        shown.rows = review.live.still_due(shown.rows, is_audit) or review.live.show_next(
            shown.tab, is_audit, count, politely=bool(shown.undos)
        )
        return shown

    def judge(self, verdicts: pd.DataFrame, summary: str) -> None:
        if (recorded := self.review.record(verdicts)).count:
            self.undos.append((verdicts.index.tolist(), recorded.undo))
        self.last = summary

    def undo(self, depth: int) -> None:
        if depth == len(self.undos):
            self.undos[-1][1]()
            self.rows, self.last = self.undos.pop()[0][: self.count], "Taken back."


def show_queue(review: Review) -> None:
    batches.offer_true_answers(review, is_audit=False)
    show(review, is_audit=False)
    with st.expander("Check a batch elsewhere", type="compact"):
        binding = Form(review.run.dataset, "review").bind("size", BATCH_SIZE)
        batches.offer_batch(review, st.number_input("How many?", 1, 100_000, step=50, width=210, **binding))


@st.fragment
def show(review: Review, is_audit: bool) -> None:
    results = review.results
    if st.session_state.get("is_message_new"):
        st.rerun()  # the message bar lies outside this fragment
    with plain_errors():
        pictures = results.model.preprocessor.picture_columns
        in_grid = pictures and st.toggle(
            "Show a grid", **Form(review.run.dataset, "review").bind("grid", False)
        )
        shown = _Shown.of(review, is_audit, _GRID_SIZE if in_grid else 1)
        if is_audit and not shown.rows:
            st.rerun()
        if is_audit:
            size, pending = len(review.now.drawn_rows), len(review.now.pending_rows)
            st.progress(1 - pending / size, f"{size - pending:,} of {size:,} answered")
        if not shown.rows:
            st.success(f"No {results.spec.data.noun} is left in the queue.")
            _offer_undo(shown)
        elif in_grid:
            _grid(shown)
        else:
            _single(shown, shown.rows[0])


def _single(shown: _Shown, row: int) -> None:
    review = shown.review
    card, key = review.live.card(row, shown.is_audit), f"{review.run.id}-{row}"

    def judge(verdict: str) -> None:
        note = st.session_state.get(f"note-{key}", "").strip()
        shown.judge(pd.DataFrame({"verdict": verdict, "note": note}, [row]), f"{card.name}: {verdict}.")

    with st.container(horizontal=True, vertical_alignment="center"):
        for verdict, letter in _KEYS.items():
            kind = "primary" if verdict == POSITIVE else "secondary"
            button(
                verdict.capitalize(),
                partial(judge, verdict),
                f"judge-{verdict}-{key}",
                type=kind,
                shortcut=letter,
            )
        earlier = review.now.latest["note"].get(row, "")
        st.text_input(
            "Note",
            earlier,
            placeholder="A note, if you like",
            label_visibility="collapsed",
            key=f"note-{key}",
        )
        _offer_undo(shown)
    st.container(border=True).html(card.html(shown.last))


def _grid(shown: _Shown) -> None:
    review, rows = shown.review, shown.rows
    keys = [f"grid-{review.run.id}-{row}" for row in rows]

    def judge() -> None:
        verdicts = [st.session_state.get(key) or NEGATIVE for key in keys]
        summary = f"{verdicts.count(POSITIVE)} of the last {len(rows)} were positive."
        shown.judge(pd.DataFrame({"verdict": verdicts}, rows), summary)

    with st.container(horizontal=True, vertical_alignment="center"):
        button("Save, with the unmarked as negative", judge, f"save-{keys[0]}", type="primary", shortcut="S")
        _offer_undo(shown)
        st.caption(shown.last)
    columns = [column for _ in range(0, len(rows), _GRID_COLUMNS) for column in st.columns(_GRID_COLUMNS)]
    marks = {POSITIVE: "Positive", UNSURE: "?"}
    for column, row, key in zip(columns, rows, keys, strict=False):
        with column.container(gap="xxsmall"):
            card = review.live.card(row, is_audit=True)  # without reasons, which a grid has no room for
            assert card.picture is not None
            thumbnail(card.picture, card.name)
            st.segmented_control(
                literal(card.name),
                marks,
                format_func=marks.__getitem__,
                label_visibility="collapsed",
                key=key,
            )


def _offer_undo(shown: _Shown) -> None:
    depth = len(shown.undos)
    button("Undo", partial(shown.undo, depth), f"take-back-{depth}", shortcut="Z", disabled=not depth)
