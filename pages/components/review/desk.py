"""The rows in front of one reviewer, and the controls that judge them."""

import secrets
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import streamlit as st

from pages.components.common.actions import guarded
from pages.components.common.forms import Form
from pages.components.common.text import literal, plain_errors
from pages.components.review import row_view
from pu_core.data.verdicts import NEGATIVE, POSITIVE, UNSURE
from pu_core.review.auditing import drawn_rows, pending_rows
from pu_core.review.dossier import Dossier
from pu_core.review.reviewer import Reviewer
from pu_core.review.verdicts import record, undoing

_KEYS = {POSITIVE: "P", NEGATIVE: "N", UNSURE: "U"}
_GRID_COLUMNS, _GRID_SIZE = 5, 15


@dataclass
class Desk:
    """A row stays until it is judged, however the queue changes behind it. Verdicts are stored at once."""

    reviewer: Reviewer
    is_audit: bool
    count: int
    tab: str = field(default_factory=lambda: secrets.token_hex(4))
    rows: list[int] = field(default_factory=list)
    undos: list[pd.DataFrame] = field(default_factory=list)
    last: str = ""

    @classmethod
    def of(cls, reviewer: Reviewer, is_audit: bool, count: int) -> "Desk":
        key = f"desk-{is_audit}"
        desk: Desk | None = st.session_state.get(key)
        if desk is None or desk.reviewer is not reviewer or desk.count != count:
            desk = st.session_state[key] = cls(reviewer, is_audit, count)
        return desk

    def fill(self) -> None:
        """Drop what has been judged elsewhere, and take the next rows if none is left."""
        results = self.reviewer.results
        is_pending = np.isin(self.rows, pending_rows(results))
        answered = results.labels_now().reviews.answered
        self.rows = [
            row
            for row, pending in zip(self.rows, is_pending, strict=True)
            if pending == self.is_audit and not answered[row]
        ] or self.reviewer.show_next(self.tab, self.is_audit, self.count, politely=bool(self.undos))

    def judge(self, verdicts: pd.DataFrame, summary: str) -> None:
        undo = undoing(self.reviewer.results, verdicts.index)
        if record(self.reviewer.results, verdicts):
            self.undos.append(undo)
        self.last = summary

    def undo(self, depth: int) -> None:
        if depth == len(self.undos):
            record(self.reviewer.results, self.undos[-1])
            self.rows, self.last = self.undos.pop().index.tolist()[: self.count], "Taken back."


@st.fragment
def show(reviewer: Reviewer, is_audit: bool) -> None:
    results = reviewer.results
    if st.session_state.get("is_message_new"):
        st.rerun()  # the message bar lies outside this fragment
    with plain_errors():
        in_grid = results.spec.data.is_images and st.toggle(
            "Show a grid", **Form(results.dataset, "review").bind("grid", False)
        )
        desk = Desk.of(reviewer, is_audit, _GRID_SIZE if in_grid else 1)
        desk.fill()
        if is_audit and not desk.rows:
            st.rerun()
        if is_audit:
            size, pending = len(drawn_rows(results)), len(pending_rows(results))
            st.progress(1 - pending / size, f"{size - pending:,} of {size:,} answered")
        if not desk.rows:
            st.success(f"No {results.spec.data.noun} is left in the queue.")
            _offer_undo(desk)
        elif in_grid:
            _grid(desk)
        else:
            _single(desk, desk.rows[0])


def _single(desk: Desk, row: int) -> None:
    dossier, key = desk.reviewer.dossier(row, desk.is_audit), f"{desk.reviewer.results.run.id}-{row}"

    def judge(verdict: str) -> None:
        note = st.session_state.get(f"note-{key}", "").strip()
        desk.judge(pd.DataFrame({"verdict": verdict, "note": note}, [row]), f"{dossier.name}: {verdict}.")

    with st.container(horizontal=True, vertical_alignment="center"):
        for verdict, letter in _KEYS.items():
            st.button(
                verdict.capitalize(),
                type="primary" if verdict == POSITIVE else "secondary",
                shortcut=letter,
                on_click=guarded(judge),
                args=(verdict,),
                key=f"judge-{verdict}-{key}",
            )
        earlier = desk.reviewer.results.latest_entries()["note"].get(row, "")
        st.text_input(
            "Note",
            earlier,
            placeholder="A note, if you like",
            label_visibility="collapsed",
            key=f"note-{key}",
        )
        _offer_undo(desk)
    row_view.show(dossier, desk.last)


def _grid(desk: Desk) -> None:
    results, rows = desk.reviewer.results, desk.rows
    keys = [f"grid-{results.run.id}-{row}" for row in rows]

    def judge() -> None:
        verdicts = [st.session_state.get(key) or NEGATIVE for key in keys]
        summary = f"{verdicts.count(POSITIVE)} of the last {len(rows)} were positive."
        desk.judge(pd.DataFrame({"verdict": verdicts}, rows), summary)

    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Save, with the unmarked as negative"
        st.button(label, type="primary", shortcut="S", on_click=guarded(judge), key=f"save-{keys[0]}")
        _offer_undo(desk)
        st.caption(desk.last)
    columns = [column for _ in range(0, len(rows), _GRID_COLUMNS) for column in st.columns(_GRID_COLUMNS)]
    for column, row, key in zip(columns, rows, keys, strict=False):
        with column.container(gap="xxsmall"):
            dossier = Dossier.blind(results, row)
            assert dossier.picture is not None
            row_view.show_thumbnail(dossier.picture, dossier.name)
            marks = {POSITIVE: "Positive", UNSURE: "?"}
            st.segmented_control(
                literal(dossier.name),
                marks,
                format_func=marks.__getitem__,
                label_visibility="collapsed",
                key=key,
            )


def _offer_undo(desk: Desk) -> None:
    depth = len(desk.undos)
    st.button(
        "Undo",
        shortcut="Z",
        disabled=not depth,
        on_click=guarded(desk.undo),
        args=(depth,),
        key=f"take-back-{depth}",
    )
