"""The ranked list: how long it is, what to expect of it, and its downloads."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common import session
from pages.components.common.cards import chart_cards, figure_cards
from pages.components.common.downloads import offer
from pages.components.common.forms import Form
from pages.components.common.text import literal
from pages.components.data import more_files
from pages.components.use import top_view
from pu_core.data import roles
from pu_core.data.columns import TEXT
from pu_core.data.definition import Purpose
from pu_core.evaluation.catalogue import Basis
from pu_core.explain.reasons.explainers import MOST_REASONS
from pu_core.export.score_file import EXCEL_ROWS, csv_bytes, excel_bytes
from pu_core.preparing.pictures import PICTURE
from pu_core.ranking.forecast import cost_curve, usual_costs
from pu_core.ranking.outcome import latest_outcome, remember
from pu_core.ranking.ranked import RankedRows
from pu_core.ranking.shortlist import MOST_WITH_REASONS, Shortlist
from pu_core.reporting.lists import additions_in_words, forecast_figures, forecast_in_words
from pu_core.reporting.outcome import BY_RANK, outcome_figures, outcome_in_words
from pu_core.reporting.plots.insight import cost_figure, hit_rate_figure
from pu_core.reporting.report import report_bytes
from pu_core.workspace.audited import Audited
from pu_core.workspace.results import Results

_BY_NUMBER, _BY_SCORE, _BY_COSTS = "A number", "A lowest score", "Costs"


def show(results: Results, stem: str) -> None:
    ranked, form = session.ranked(results), Form(results.dataset, "list")
    with st.container():  # always there, so that nothing below it is drawn anew
        _show_outcome(ranked)
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with st.expander("Reasons, extra columns, exclusions and a control group", type="compact"):
        n_reasons, carried, everyone = _ask_options(form, ranked)
    with st.container():
        more_files.show_attached(results.dataset, ranked.exclusions.contributions)
    if not everyone.available:
        st.warning("Your exclusions leave nobody. Remove them, or check that they are the right files.")
        return
    with controls:
        shortlist, costs = _ask_size(form, everyone)
    if costs is not None:
        basis = (Basis.AUDIT if Audited.of(results) else Basis.PRIOR).words
        chart_cards(
            (
                "What a list would cost",
                cost_figure(costs),
                f"Missed positives plus wasted contacts. {basis.capitalize()}.",
            ),
            across=1,
        )
    if shortlist.size == 0:
        st.info("No row is worth acting on by this rule. Ease it, or choose a number.")
        return
    size, data = len(shortlist.rows), results.spec.data
    figure_cards(forecast_figures(shortlist.forecast), "list")
    st.markdown(" ".join([*forecast_in_words(shortlist.forecast, data.noun), *additions_in_words(shortlist)]))

    name, table = f"{stem}-top-{size}", partial(_take, shortlist, n_reasons, carried)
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
            f"All {len(ranked.ranking):,} unlabeled, best first",
            lambda: csv_bytes(ranked.with_verdicts(ranked.ranking)),
            f"{stem}-ranking.csv",
        )
        offer(
            "Every row, in the table's order",
            lambda: csv_bytes(ranked.every_row),
            f"{stem}-scores.csv",
        )
    top_view.show(shortlist, n_reasons, carried)


def _show_outcome(ranked: RankedRows) -> None:
    if not (outcome := latest_outcome(ranked)):
        return
    st.header("Forecast against outcome", anchor=False)
    figure_cards(outcome_figures(outcome), "outcome")
    st.markdown(literal(outcome_in_words(outcome)))
    chart_cards(("Hit rate by rank", hit_rate_figure(outcome.by_rank()), BY_RANK), across=1)
    st.header("Your list", anchor=False)


def _take(shortlist: Shortlist, n_reasons: int, carried: list[str]) -> pd.DataFrame:
    remember(shortlist)
    return shortlist.ranked.with_verdicts(shortlist.table(n_reasons, carried))


def _ask_options(form: Form, ranked: RankedRows) -> tuple[int, list[str], Shortlist]:
    results = ranked.results
    data = results.spec.data
    left, right = st.columns(2, gap="large")
    with left:
        help = f"For the first {MOST_WITH_REASONS:,} rows. They describe resemblance, not cause."
        n_reasons = st.number_input(
            "Reasons for each row", 0, MOST_REASONS, help=help, **form.bind("reasons", 3)
        )
        columns = [
            name for name in results.table if name != data.id and not (data.is_images and name == PICTURE)
        ]
        usual = [name for name in columns if data.role_of(name) == roles.IGNORE and name != data.label]
        usual = [name for name in columns if data.features.get(name) == TEXT] + usual
        carried = st.multiselect(
            "Carry along", columns, placeholder="No other column", **form.bind("carried", usual[:10], columns)
        )
        help = (
            "A random part of the list, to leave alone. Comparing the two later shows what acting achieved. "
            "A list that is cut by a number grows to make room for it."
        )
        control = st.slider(
            "Control group", 0, 50, step=5, format="%d%%", help=help, **form.bind("control", 0)
        )
    with right:
        more_files.ask(results.dataset, Purpose.EXCLUSIONS)
    return n_reasons, carried, Shortlist(ranked, 0, control / 100)


def _ask_size(form: Form, everyone: Shortlist) -> tuple[Shortlist, pd.Series | None]:
    results, control = everyone.results, st.container(horizontal=True, width="content")
    ways = [_BY_NUMBER, _BY_SCORE, _BY_COSTS]
    way = st.segmented_control(
        "Cut the list by", ways, required=True, **form.bind("cut-by", _BY_NUMBER, ways)
    )
    if results.labels.has_loyal:
        label = f"Add the {len(everyone.ranked.interested):,} known interested who are not loyal"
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
    missed, wasted = (
        control.number_input(label, 0.001, step=1.0, format="%g", width=210, **form.bind(label, start))
        for label, start in zip(
            ("Cost of a missed positive", "Cost of a wasted contact"), usual_costs(results), strict=True
        )
    )
    costs = cost_curve(results, missed, wasted)
    return everyone.within(everyone.among_best(int(costs.idxmin()))), costs
