"""The top of the list on screen, and the verdicts on its rows."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages.components.common import address
from pages.components.common.keeping import once
from pages.components.common.pictures import show_rows
from pages.components.review import batches, progress_view, row_view
from pu_core.data.verdicts import VERDICTS
from pu_core.export.score_file import with_columns
from pu_core.preparing.pictures import PICTURE
from pu_core.ranking.shortlist import Shortlist
from pu_core.reporting.summary import calibration_in_words, decision_in_words, ranking_in_words
from pu_core.review.dossier import Dossier
from pu_core.workspace.store import Workspace

_SHOWN_ROWS = 100


def show(shortlist: Shortlist, n_reasons: int, carried: list[str]) -> None:
    results = shortlist.results
    carried = [*carried, PICTURE] if results.spec.data.is_images else carried
    request = (results.run.id, shortlist.rows.head(_SHOWN_ROWS).to_csv(), n_reasons, carried)
    make = partial(shortlist.table, n_reasons, carried, _SHOWN_ROWS)
    shown, verdicts = once("shown-list", request, make, "Finding reasons…"), results.verdicts()["verdict"]
    shown = shown.drop(
        columns=[name for name in shown.filter(regex=r"^reason \d+$") if (shown[name] == "").all()]
    )
    if len(verdicts):
        column = verdicts.reindex(shown.index, fill_value="").to_frame()
        shown = with_columns(shown.iloc[:, :1], column, shown.iloc[:, 1:])
    event = show_rows(
        shown,
        min(390, 38 + 35 * len(shown)),
        key=f"list-{results.run.id}-{hash(tuple(shown.index))}",
        on_select="rerun",
        selection_mode="multi-row",
    )
    part = f"The first {len(shown)} are shown. " if len(shortlist.rows) > len(shown) else ""
    st.caption(
        f"{part}Known positives, and rows that were judged before this run, are left out. "
        f"{ranking_in_words(shortlist.ranked)} "
        f"{calibration_in_words(results.model)} {decision_in_words(shortlist.ranked)} "
        "Tick the rows that you have checked, to give your verdict."
    )
    help = "Starts a run that trains five more times."
    if not shortlist.ranked.results.is_out_of_fold and st.button(
        "Rank with models that did not train on them", help=help, key=f"cross-fit-{results.run.id}"
    ):
        spec = replace(results.spec, cross_fit=True, comparison=None, scheduler=None)
        address.switch("train", address.WATCH, Workspace.open().create_run(spec))
    ticked = shown.index[event["selection"]["rows"]]
    batches.offer_marking(results, ticked)
    if results.has_exhibits:
        row = int(ticked[-1] if len(ticked) else shown.index[0])
        dossier = once(
            "exhibit", (results.run.id, row), partial(Dossier.explained, results, row), "Finding reasons…"
        )
        row_view.show(
            dossier, "The last row that is ticked" if len(ticked) else "Tick another row to see its reasons"
        )
    with st.expander("Add verdicts from a file, such as a campaign's outcomes", type="compact"):
        st.caption("The top of this page then shows the forecast against what happened.")
        batches.ask_answers(results)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        tally = ", ".join(f"{(verdicts == each).sum():,} {each}" for each in VERDICTS)
        st.markdown(
            f"Your verdicts: {tally}."
            if len(verdicts)
            else "Check a few rows, and these figures become measurements.",
            width="stretch",
        )
        if st.button("Go to Review", icon=":material/fact_check:"):
            st.switch_page("pages/review.py")
        if len(verdicts):
            progress_view.offer_next_run(results)
