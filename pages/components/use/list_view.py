"""The ranked list: how long it is, what to expect of it, and its downloads."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common.cards import chart_cards, figure_cards
from pages.components.common.forms import Form
from pages.components.common.tables import offer
from pages.components.common.text import literal
from pages.components.data import more_files
from pages.components.use import sample_view, top_view
from pu_core.data.definition import Purpose
from pu_core.export.score_file import EXCEL_ROWS
from pu_core.files import file_stem
from pu_core.lists.shortlist import MOST_WITH_REASONS, Shortlist
from pu_core.studio.lists import Lists

_BY_NUMBER, _BY_SCORE, _BY_COSTS = "A number", "A lowest score", "Costs"


def show(lists: Lists) -> None:
    ranked, dataset = lists.ranked, lists.run.dataset
    form = Form(dataset, "list")
    with st.container():  # always there, so that nothing below it is drawn anew
        _show_outcome(lists)
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with st.expander("Reasons, extra columns, exclusions and a control group", type="compact"):
        n_reasons, carried, control = _ask_options(form, lists)
    with st.container():
        more_files.show_attached(dataset, ranked.exclusions.contributions)
    if not len(ranked.ranking):
        st.warning("Your exclusions leave nobody. Remove them, or check that they are the right files.")
        return
    with controls:
        shortlist, costs = _ask_size(form, lists, lists.top(0, control))
    if costs is not None:
        chart_cards(lists.cost_chart(costs), across=1)
    if shortlist.size == 0:
        st.info("No row is worth acting on by this rule. Ease it, or choose a number.")
        return
    figure_cards(shortlist.figures(), "list")
    st.markdown(" ".join(shortlist.in_words()))
    sample_view.show(lists, shortlist)
    size, stem = len(shortlist.rows), file_stem(lists.run.name)
    name, table = f"{stem}-top-{size}", partial(lists.take, shortlist, n_reasons, carried)
    with st.container(horizontal=True):
        offer(f"Top {size:,} as CSV", table, f"{name}.csv", kind="primary")
        offer("As Excel", table, f"{name}.xlsx", disabled=size > EXCEL_ROWS)
        help = "One page for a manager, then the evidence."
        offer("The report", partial(lists.report_bytes, shortlist), f"{name}-report.html", help=help)
        everyone = partial(lists.with_verdicts, ranked.every_unlabeled)
        offer(f"All {len(ranked.every_unlabeled):,} unlabeled, best first", everyone, f"{stem}-ranking.csv")
        if lists.has_records:
            help = "Every record with its verdict and rank, for a reference manager."
            offer("All as RIS", lists.ris_bytes, f"{stem}.ris", help=help)
        offer("Every row, in the table's order", lambda: ranked.every_row, f"{stem}-scores.csv")
    top_view.show(lists, shortlist, n_reasons, carried)


def _show_outcome(lists: Lists) -> None:
    if outcome := lists.latest_outcome():
        st.header("Forecast against outcome", anchor=False)
        figure_cards(outcome.figures(), "outcome")
        st.markdown(literal(outcome.in_words()))
        chart_cards(lists.outcome_chart(outcome), across=1)
        st.header("Your list", anchor=False)


def _ask_options(form: Form, lists: Lists) -> tuple[int, list[str], float]:
    left, right = st.columns(2, gap="large")
    with left:
        help = f"For the first {MOST_WITH_REASONS:,} rows. They describe resemblance, not cause."
        n_reasons = st.number_input(
            "Reasons for each row", 0, lists.most_reasons, help=help, **form.bind("reasons", 3)
        )
        columns, usual = lists.columns_to_carry()
        carried = st.multiselect(
            "Carry along", columns, placeholder="No other column", **form.bind("carried", usual, columns)
        )
        help = (
            "A random part of the list, to leave alone. Comparing the two later shows what acting achieved. "
            "A list that is cut by a number grows to make room for it."
        )
        control = st.slider(
            "Control group", 0, 50, step=5, format="%d%%", help=help, **form.bind("control", 0)
        )
    with right:
        more_files.ask(form.dataset, Purpose.EXCLUSIONS)
    return n_reasons, carried, control / 100


def _ask_size(form: Form, lists: Lists, everyone: Shortlist) -> tuple[Shortlist, pd.Series | None]:
    control, ways = st.container(horizontal=True, width="content"), [_BY_NUMBER, _BY_SCORE, _BY_COSTS]
    way = st.segmented_control(
        "Cut the list by", ways, required=True, **form.bind("cut-by", _BY_NUMBER, ways)
    )
    if not lists.results.task.has_known_examples:
        label = f"Add the {len(lists.ranked.interested):,} known interested who are not loyal"
        everyone = replace(everyone, with_interested=st.toggle(label, **form.bind("interested", False)))
    if way == _BY_NUMBER:
        size = control.number_input(
            "How many can you act on?", 1, step=50, width=210, **form.bind("size", 100)
        )
        return replace(everyone, size=min(size, everyone.available)), None
    if way == _BY_SCORE:
        score = control.number_input(
            "Lowest score", 0.0, 1.0, step=0.05, format="%g", width=210, **form.bind("score", 0.5)
        )
        return everyone.within(everyone.reaching(score)), None
    labels = "Cost of a missed positive", "Cost of a wasted contact"
    missed, wasted = (
        control.number_input(label, 0.001, step=1.0, format="%g", width=210, **form.bind(label, start))
        for label, start in zip(labels, lists.usual_costs, strict=True)
    )
    costs = lists.costs(missed, wasted)
    return everyone.within(everyone.among_best(int(costs.idxmin()))), costs
