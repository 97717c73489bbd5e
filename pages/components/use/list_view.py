"""The ranked list: how long it is, what to expect of it, and its downloads."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.components.common import session
from pages.components.common.cards import chart_cards
from pages.components.common.downloads import offer
from pages.components.common.session import KEPT
from pages.components.common.text import literal, plain_errors
from pages.components.data.file_form import UPLOAD, ask_list, once
from pages.components.use import review_view
from pu_core.data import roles
from pu_core.data.attachments.id_lists import match_ids
from pu_core.explain.reasons import MOST_REASONS
from pu_core.export.score_file import EXCEL_ROWS, csv_bytes, excel_bytes
from pu_core.io.images.pictures import PICTURE
from pu_core.io.tables.formats import NO_HEADER
from pu_core.ranking.forecast import cost_curve, usual_costs
from pu_core.ranking.shortlist import MOST_WITH_REASONS, Shortlist
from pu_core.reporting.lists import forecast_cards, forecast_in_words
from pu_core.reporting.plots.insight import cost_figure
from pu_core.reporting.report import report_bytes
from pu_core.workspace.results import Results

_BY_NUMBER, _BY_SCORE, _BY_COSTS = "A number", "A lowest score", "Costs"


def show(results: Results, stem: str) -> None:
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with st.expander("Reasons, extra columns, exclusions and a control group", type="compact"):
        n_reasons, carried, everyone = _ask_options(results)
    if not everyone.available:
        st.warning("Your exclusion list leaves nobody. Remove it, or check that it is the right file.")
        return
    with controls:
        size, costs = _ask_size(everyone)
    if costs is not None:
        chart_cards(
            (
                "What a list would cost",
                cost_figure(costs),
                "Missed positives plus wasted contacts, from held-out rows. It rests on the prior.",
            ),
            across=1,
        )
    if size == 0:
        st.info("No row is worth acting on by this rule. Ease it, or choose a number.")
        return
    shortlist, data = replace(everyone, size=size), results.spec.data
    cards = forecast_cards(shortlist.forecast)
    for column, (name, value, basis) in zip(st.columns(3, border=True), cards, strict=True):
        column.metric(name, value)
        column.caption(basis)
    st.markdown(" ".join(forecast_in_words(shortlist.forecast, data.noun)))

    name, table = f"{stem}-top-{size}", partial(shortlist.table, n_reasons, carried)
    with st.container(horizontal=True):
        offer(f"Top {size:,} as CSV", lambda: csv_bytes(table()), f"{name}.csv", primary=True)
        offer(
            "As Excel",
            lambda: excel_bytes(table()),
            f"{name}.xlsx",
            disabled=len(shortlist.rows) > EXCEL_ROWS,
        )
        offer(
            "The report",
            partial(report_bytes, shortlist),
            f"{name}-report.html",
            help="One page for a manager, then the evidence.",
        )
        offer(
            f"All {len(session.ranked(results).ranking):,} unlabeled, best first",
            lambda: csv_bytes(session.ranked(results).ranking),
            f"{stem}-ranking.csv",
        )
        offer(
            "Every row, in the table's order",
            lambda: csv_bytes(session.ranked(results).scores),
            f"{stem}-scores.csv",
        )
    review_view.show(shortlist, n_reasons, carried)


def _ask_options(results: Results) -> tuple[int, list[str], Shortlist]:
    data, own, excluded = results.spec.data, results.run.id, None
    left, right = st.columns(2, gap="large")
    with left:
        why = results.model.preprocessor.no_reasons()
        help = why or f"For the first {MOST_WITH_REASONS:,} rows. They describe resemblance, not cause."
        n_reasons = st.number_input(
            "Reasons for each row",
            0,
            MOST_REASONS,
            0 if why else 3,
            help=help,
            disabled=bool(why),
            key=f"reasons-{own}",
            **KEPT,
        )
        columns = [
            name for name in results.table if name != data.id and not (data.is_images and name == PICTURE)
        ]
        usual = [name for name in columns if data.role_of(name) == roles.IGNORE and name != data.label]
        carried = st.multiselect(
            "Carry along", columns, usual[:10], placeholder="No other column", key=f"carried-{own}", **KEPT
        )
        help = (
            "A random part of a longer list, to leave alone. Comparing the two later shows what acting "
            "achieved."
        )
        control = (
            st.slider("Control group", 0, 50, 0, 5, "%d%%", help=help, key=f"control-{own}", **KEPT) / 100
        )
    with right, plain_errors():
        # The list outlives its upload widget, which a visit to another page empties.
        if chosen := ask_list(
            UPLOAD, "Leave out these IDs", f"exclude-{own}", "Such as a do-not-contact list."
        ):
            once(
                f"excluded-{own}",
                chosen,
                lambda: match_ids(results.table, chosen.read(header_row=NO_HEADER), data.id),
            )
        if kept := st.session_state.get(f"excluded-{own}-read"):
            excluded = kept[1].rows
            st.caption(literal(kept[1].report))
            if not chosen:
                st.button("Forget this list", on_click=st.session_state.pop, args=(f"excluded-{own}-read",))
    return n_reasons, carried, Shortlist(session.ranked(results), 0, excluded, control)


def _ask_size(everyone: Shortlist) -> tuple[int, pd.Series | None]:
    results, control = everyone.results, st.container(horizontal=True, width="content")
    own: dict[str, Any] = {"width": 210, **KEPT}
    way = st.segmented_control(
        "Cut the list by",
        [_BY_NUMBER, _BY_SCORE, _BY_COSTS],
        default=_BY_NUMBER,
        required=True,
        key="cut-by",
        **KEPT,
    )
    if way == _BY_NUMBER:
        size = control.number_input("How many can you act on?", 1, None, 100, 50, key="list-size", **own)
        return min(size, everyone.available), None
    if way == _BY_SCORE:
        return everyone.reaching(
            control.number_input("Lowest score", 0.0, 1.0, 0.5, 0.05, "%g", key="list-score", **own)
        ), None
    missed, wasted = (
        control.number_input(label, 0.001, None, start, 1.0, "%g", key=f"{label}-{results.run.id}", **own)
        for label, start in zip(
            ("Cost of a missed positive", "Cost of a wasted contact"), usual_costs(results), strict=True
        )
    )
    costs = cost_curve(results, missed, wasted)
    return min(int(costs.idxmin()), everyone.available), costs
