"""The top of the list on screen, and the verdicts on its rows."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common import address
from pages.components.common.actions import guarded, tell
from pages.components.common.pictures import show_rows
from pages.components.common.text import plain_errors
from pages.components.data.file_form import UPLOAD, ask_file, empty, once
from pages.components.train import drafts
from pu_core.data.verdicts import CLEARED, VERDICTS
from pu_core.errors import counted
from pu_core.export.score_file import with_columns
from pu_core.io.images.pictures import PICTURE
from pu_core.ranking.shortlist import Shortlist
from pu_core.reporting.lists import review_in_words
from pu_core.reporting.summary import calibration_in_words, ranking_in_words
from pu_core.review.verdicts import read_verdicts, record
from pu_core.workspace.results import Results
from pu_core.workspace.store import Workspace

_SHOWN_ROWS = 100


def show(shortlist: Shortlist, n_reasons: int, carried: list[str]) -> None:
    results = shortlist.results
    carried = [*carried, PICTURE] if results.spec.data.is_images else carried
    request = (results.run.id, shortlist.rows.head(_SHOWN_ROWS).to_csv(), n_reasons, carried)
    make = partial(shortlist.table, n_reasons, carried, _SHOWN_ROWS)
    shown, verdicts = once("shown-list", request, make, "Finding reasons…"), results.verdicts()["verdict"]
    if len(verdicts):
        column = verdicts.reindex(shown.index, fill_value="").to_frame()
        shown = with_columns(shown.iloc[:, :1], column, shown.iloc[:, 1:])
    ticking = {} if results.spec.data.hiding else {"on_select": "rerun", "selection_mode": "multi-row"}
    event = show_rows(
        shown,
        min(390, 38 + 35 * len(shown)),
        key=f"list-{results.run.id}-{hash(tuple(shown.index))}",
        **ticking,
    )
    part = f"The first {len(shown)} are shown. " if len(shortlist.rows) > len(shown) else ""
    st.caption(
        f"{part}Known positives are left out. {ranking_in_words(shortlist.ranked)} "
        f"{calibration_in_words(results.model)} “predicted” is the model's own yes (1) or no (0)."
        + " Tick the rows that you have checked, to give your verdict."
        * bool(ticking)
    )
    help = "Starts a run that trains five more times."
    if not shortlist.ranked.is_out_of_fold and st.button(
        "Rank with models that did not train on them", help=help, key=f"cross-fit-{results.run.id}"
    ):
        spec = replace(results.spec, cross_fit=True, comparison=None, scheduler=None)
        address.switch("train", address.WATCH, Workspace.open().create_run(spec))
    if ticking:
        _ask_verdicts(results, shown.index[event["selection"]["rows"]])
    if len(verdicts):
        _offer_next_run(results, verdicts)


def _ask_verdicts(results: Results, ticked: pd.Index) -> None:
    ticked = ticked[results.labels.unlabeled[ticked]]
    with st.container(horizontal=True):
        for verdict in (*VERDICTS, CLEARED) if len(ticked) else ():
            st.button(
                "Clear their verdicts" if verdict == CLEARED else f"Mark {len(ticked):,} as {verdict}",
                on_click=guarded(record),
                args=(results, pd.DataFrame({"verdict": verdict}, ticked)),
                key=f"mark-{verdict}-{results.run.id}-{hash(tuple(ticked))}",
            )
    with st.expander("Add verdicts from a file", type="compact"), plain_errors():
        label = "Your list, with a column “verdict” that says positive, negative or unsure"
        key = f"verdicts-{results.run.id}"
        if chosen := ask_file(UPLOAD, label, key, "Rows with a blank verdict are passed over."):
            added = record(results, read_verdicts(results, chosen.read(id=results.spec.data.id)))
            tell(f"{chosen.name} has {counted(added, 'new or changed verdict')}.")
            empty(key)
            st.rerun()


def _offer_next_run(results: Results, verdicts: pd.Series) -> None:
    left, right = st.container(border=True).columns([3, 1], vertical_alignment="center")
    left.markdown(review_in_words(verdicts))
    help = (
        "The positives become known ones, and the negatives are left out of the next list. Rows that were "
        "found this way are the obvious ones, so later figures may be a little rosy."
    )
    if right.button("Train again with them", type="primary", help=help, width="stretch"):
        drafts.start_from(results.dataset, results.spec)
        address.switch("train", address.SET_UP)
