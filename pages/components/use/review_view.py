"""The top of the list on screen, and the verdicts on its rows."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common import session
from pages.components.common.pictures import show_rows
from pages.components.common.text import plain_errors
from pages.components.data.file_form import UPLOAD, ask_file, once
from pu_core.export.score_file import with_columns
from pu_core.io.images.pictures import PICTURE
from pu_core.ranking.shortlist import Shortlist
from pu_core.reporting.lists import review_in_words
from pu_core.reporting.summary import calibration_in_words, ranking_in_words
from pu_core.review.verdicts import VERDICTS, read_verdicts, record, reviewed_table, verdicts_of
from pu_core.workspace.results import Results
from pu_core.workspace.store import Workspace

_SHOWN_ROWS = 100


def show(shortlist: Shortlist, n_reasons: int, carried: list[str]) -> None:
    results = shortlist.results
    carried = [*carried, PICTURE] if results.spec.data.is_images else carried
    request = (results.run.id, shortlist.rows.head(_SHOWN_ROWS).to_csv(), n_reasons, carried)
    make = partial(shortlist.table, n_reasons, carried, _SHOWN_ROWS)
    shown, verdicts = once("shown-list", request, make, "Finding reasons…"), verdicts_of(results)
    if len(verdicts):
        column = verdicts.reindex(shown.index, fill_value="").to_frame()
        shown = with_columns(shown.iloc[:, :1], column, shown.iloc[:, 1:])
    ticking = {} if results.spec.data.hiding else {"on_select": "rerun", "selection_mode": "multi-row"}
    event = show_rows(shown, min(390, 38 + 35 * len(shown)), **ticking)
    part = f"The first {len(shown)} are shown. " if len(shortlist.rows) > len(shown) else ""
    st.caption(
        f"{part}Known positives are left out. {ranking_in_words(shortlist.ranked)} "
        f"{calibration_in_words(results.model)} “predicted” is the model's own yes (1) or no (0)."
        + " Tick the rows that you have checked, to give your verdict."
        * bool(ticking)
    )
    help = "Starts a run that trains five more times."
    if not shortlist.ranked.is_out_of_fold and st.button(
        "Rank with models that did not train on them", help=help
    ):
        spec = replace(results.spec, cross_fit=True, comparison=None, scheduler=None)
        session.watch(Workspace.open().create_run(spec))
        st.switch_page("pages/train.py")
    if ticking:
        _ask_verdicts(results, shown.index[event["selection"]["rows"]])
    if len(verdicts):
        _offer_next_run(results, verdicts)


def _ask_verdicts(results: Results, ticked: pd.Index) -> None:
    with st.container(horizontal=True):
        for verdict in VERDICTS if len(ticked) else ():
            if st.button(f"Mark {len(ticked):,} as {verdict}"):
                record(results, pd.Series(verdict, ticked))
                st.rerun()
    with st.expander("Add verdicts from a file", type="compact"), plain_errors():
        label = "Your list, with a column “verdict” that says positive, negative or unsure"
        own = f"verdicts-{results.run.id}"
        chosen = ask_file(UPLOAD, label, own, "Rows with a blank verdict are passed over.")
        if chosen and st.session_state.get(own) != chosen:
            record(results, read_verdicts(results, chosen.read()))
            st.session_state[own] = chosen
            st.rerun()


def _offer_next_run(results: Results, verdicts: pd.Series) -> None:
    left, right = st.container(border=True).columns([3, 1], vertical_alignment="center")
    left.markdown(review_in_words(verdicts))
    help = (
        "The positives become known ones, and the negatives are left out of the next list. Rows that were "
        "found this way are the obvious ones, so later figures may be a little rosy."
    )
    if right.button("Train again with them", type="primary", help=help, width="stretch"):
        data = results.spec.data
        digest = Workspace.open().add_table(reviewed_table(results), data.name)
        session.repeat(replace(results.spec, data=replace(data, table=digest)))
        st.switch_page("pages/train.py")
