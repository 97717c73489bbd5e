"""The top of the list on screen, and the verdicts on its rows."""

from functools import partial

import streamlit as st

from pages.components.common import session
from pages.components.common.tables import show_rows
from pages.components.common.text import small_print
from pages.components.common.waiting import once
from pages.components.review import batches, progress_view
from pu_core.data.verdicts import VERDICTS
from pu_core.lists.shortlist import GROUP, Shortlist
from pu_core.studio.lists import Lists

_SHOWN_ROWS = 100


def show(lists: Lists, shortlist: Shortlist, n_reasons: int, carried: list[str]) -> None:
    run, ranked, results = lists.run, lists.ranked, lists.results
    review = session.review_of(run)
    carried = [*carried, *results.model.preprocessor.picture_columns]
    request = (run, shortlist.rows.head(_SHOWN_ROWS).to_csv(), n_reasons, carried)
    shown = once(
        "shown-list", request, partial(shortlist.table, n_reasons, carried, _SHOWN_ROWS), "Finding reasons…"
    )
    shown = shown.drop(
        columns=[name for name in shown.filter(regex=r"^reason \d+$") if (shown[name] == "").all()]
    )
    verdicts = review.now.current["verdict"]
    if not shortlist.control_share:
        shown = shown.drop(columns=GROUP)
    if len(verdicts):
        shown = lists.with_verdicts(shown)
        shown = shown.iloc[:, [0, -1, *range(1, shown.shape[1] - 1)]]
    key = f"list-{run.id}-{hash(tuple(shown.index))}"
    event = show_rows(
        shown, min(390, 38 + 35 * len(shown)), key=key, on_select="rerun", selection_mode="multi-row"
    )
    part = f"The first {len(shown)} are shown. " if len(shortlist.rows) > len(shown) else ""
    small_print(
        "Tick the rows that you have checked, to give your verdict.",
        f"{part}Known positives, and rows that were judged positive or negative before this run, are left "
        f"out. {ranked.order_in_words()} {results.model.calibration_in_words()} {ranked.decision_in_words()}",
    )
    ticked = shown.index[event["selection"]["rows"]]
    batches.offer_marking(review, ticked)
    if results.has_exhibits:
        remark = "The last row that is ticked" if len(ticked) else "Tick another row to see its reasons"
        with st.spinner("Finding reasons…"):
            card = lists.card(int(ticked[-1] if len(ticked) else shown.index[0]))
        st.container(border=True).html(card.html(remark))
    with st.expander("Add verdicts from a file", type="compact", key="verdicts-file"):
        st.caption("For rows that someone checked. A campaign's outcomes go under **Your lists**.")
        batches.ask_answers(review)
    with st.container(border=len(verdicts) > 0, horizontal=True, vertical_alignment="center"):
        if len(verdicts):
            tally = ", ".join(f"{(verdicts == each).sum():,} {each}" for each in VERDICTS)
            st.markdown(f"Your verdicts: {tally}.", width="stretch")
            progress_view.offer_next_run(run)
