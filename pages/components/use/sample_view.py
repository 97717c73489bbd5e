"""Checking some random rows of the list, which measures its finds."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common.actions import button
from pages.components.common.tables import offer
from pu_core.data.verdicts import SAMPLED, VERDICTS
from pu_core.files import file_stem
from pu_core.lists.sample import SAMPLE_SIZE
from pu_core.lists.shortlist import Shortlist
from pu_core.studio.lists import Lists

_KEYS = dict(zip(VERDICTS, "PNU", strict=True))


def show(lists: Lists, shortlist: Shortlist) -> None:
    sample, review = shortlist.sample, lists.run.review()
    if not len(due := sample.due_rows):
        return
    size, noun = min(SAMPLE_SIZE, len(sample.rows) - sample.size), lists.results.spec.data.noun
    label = f"Check {size} more, to narrow it" if sample.size else f"Measure it: check {size} random {noun}s"
    is_open = st.session_state.get("open-sample") == (which := (lists.run.id, sample.size))
    toggle = partial(st.session_state.update, {"open-sample": None if is_open else which})
    button("Put them aside" if is_open else label, toggle, f"sample-{is_open}", icon=":material/casino:")
    if not is_open:
        return

    def judge(verdict: str) -> None:
        recorded = review.record(pd.DataFrame({"verdict": verdict, "picked": SAMPLED}, due[:1]))
        st.session_state[undos].append(recorded.undo)

    st.session_state.setdefault(undos := f"sample-undos-{lists.run.id}", [])
    with st.container(border=True):
        st.progress(1 - len(due) / size, f"{size - len(due)} of {size} answered")
        with st.container(horizontal=True):
            for verdict, letter in _KEYS.items():
                key = f"sample-{verdict}-{lists.run.id}-{due[0]}"
                button(verdict.capitalize(), partial(judge, verdict), key, shortcut=letter)
            stack = st.session_state[undos]
            button(
                "Undo", lambda: stack.pop()(), f"sample-undo-{len(stack)}", shortcut="Z", disabled=not stack
            )
            name = f"{file_stem(lists.run.name)}-sample.csv"
            offer("Check them elsewhere", partial(review.sample_batch, shortlist), name, "tertiary")
        st.html(review.live.card(int(due[0]), is_audit=True).html())
