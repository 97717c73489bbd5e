"""The lists that were made: how each turned out, its downloads, and its outcomes."""

from functools import partial

import streamlit as st

from pages.components.common import address
from pages.components.common.actions import asking, button, tell
from pages.components.common.cards import chart_cards, figure_cards
from pages.components.common.pickers import distinct, pick
from pages.components.common.tables import offer
from pages.components.common.text import literal, plain_errors
from pages.components.common.waiting import once
from pages.components.data import database_form, file_form
from pu_core.files import file_stem
from pu_core.studio.dataset import Dataset
from pu_core.studio.sent import SentList, lists_chart, lists_table

_WHAT = "The list with a column of yes and no added, or those who converted"


def show(dataset: Dataset) -> None:
    if not (lists := {each.id: each for each in dataset.lists()}):
        st.info("There is none yet. Each list that you download is kept here, to be judged by its outcomes.")
        return
    with st.container():
        if len(lists) > 1:
            st.dataframe(lists_table(dataset), hide_index=True)
        if chart := lists_chart(dataset):
            chart_cards(chart, across=1)
    sent = lists.get(address.named("list") or "") or next(iter(lists.values()))
    address.put(list=sent.id)  # or a list made in another tab would take its place, and get its outcomes
    with st.container(horizontal=True, vertical_alignment="center"):
        titles = distinct({key: each.name for key, each in lists.items()})
        pick("List", titles, sent.id, lambda key: address.put(list=key), width=320)
        _offer_files(sent)
        help = "For a list that nobody acted on. Its rows then need no rest."
        button("Discard", partial(_discard, sent), f"discard-{sent.id}", type="tertiary", help=help)
    outcome = sent.outcome
    with st.container():
        figure_cards(outcome.figures(), "outcome")
        st.markdown(literal(outcome.in_words()))
    left, right = st.columns(2, gap="large")
    with left, plain_errors():
        _ask_outcomes(dataset, sent)
    with right:
        if outcome.act.answered:
            chart_cards(sent.rank_chart(), across=1)


def _offer_files(sent: SentList) -> None:
    stem, contacts = file_stem(sent.name), partial(sent.table, only_contacts=True)
    offer("Those to contact", contacts, f"{stem}-contacts.csv", "primary")
    offer("Those as Excel", contacts, f"{stem}-contacts.xlsx")
    offer("With its groups", sent.table, f"{stem}.csv")


def _ask_outcomes(dataset: Dataset, sent: SentList) -> None:
    st.subheader("Add outcomes", anchor=False)
    key = f"outcomes-{sent.id}"
    database_form.start_at(dataset.definition.source.query)
    help = "By any column that names them. Outcomes can come in parts, and late."
    chosen = file_form.ask_list(file_form.ask_way("outcomes-way"), _WHAT, key, help)
    with st.container(horizontal=True, vertical_alignment="center"):
        if names := sent.outcome_files:
            st.caption(f"So far from {literal(', '.join(dict.fromkeys(names)))}.", width="content")
            button("Remove them", partial(_clear, sent), f"clear-{key}", type="tertiary")
        if (unmatched := st.session_state.get(f"{key}-unmatched")) is not None and len(unmatched):
            offer(
                f"The last file's {len(unmatched):,} unmatched", unmatched.copy, "unmatched.csv", "tertiary"
            )
    if not chosen:
        return
    table = once(key, chosen, partial(sent.read, chosen.given, chosen.sheet))
    answers = st.session_state.setdefault(f"{key}-{chosen.identity}", {})
    with asking(key, answers.__setitem__, ["match", "listed"]):
        recorded = sent.record(table, **answers)
        tell(recorded.report, recorded.undo)
        st.session_state[f"{key}-unmatched"] = recorded.unmatched
        file_form.clear(key)
        st.rerun()


def _clear(sent: SentList) -> None:
    tell(f"The outcomes of “{sent.name}” are removed.", sent.clear_outcomes())


def _discard(sent: SentList) -> None:
    tell(f"“{sent.name}” is discarded.", sent.discard())
