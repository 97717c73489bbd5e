"""A finished run: what was trained, and its figures."""

import pandas as pd
import streamlit as st

from pages.components.common import address
from pages.components.common.cards import chart_cards, figure_cards
from pages.components.common.pickers import prior_slider
from pages.components.common.session import BY_RUN
from pages.components.common.text import literal, show_warnings
from pu_core.evaluation.catalogue import METRICS
from pu_core.notices import UNSETTLED_PRIOR
from pu_core.ranking.forecast import across_priors, cost_curve, usual_costs
from pu_core.ranking.segments import USUAL_SHARE, recall_by_labelling
from pu_core.reporting.figures import RunFigures
from pu_core.reporting.plots.insight import cost_figure, priors_figure, segments_figure
from pu_core.reporting.summary import segments_in_words, setup_in_words
from pu_core.training.reports import Ending
from pu_core.workspace.results import Results


def show(results: Results) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Stopped early" if results.outcome.ended == Ending.STOPPED else "Finished", anchor=False)
        if st.button("Explore the model", icon=":material/scatter_plot:"):
            st.switch_page("pages/explore.py")
        if st.button("Review rows", icon=":material/fact_check:"):
            st.switch_page("pages/review.py")
        if st.button("Get the list and the model", type="primary", icon=":material/download:"):
            st.switch_page("pages/use.py")
    st.caption(literal(setup_in_words(results)))
    _figures(RunFigures.of(results))
    chart_cards(
        *(
            (f"Recall by {name}", segments_figure(table), segments_in_words(USUAL_SHARE))
            for name, table in recall_by_labelling(results).items()
        )
    )
    if results.spec.data.loyal:
        _across_priors(results)
    if (
        results.run.drawing_path.exists()
        and "owners" in results.drawing
        and st.button("See the territories grow", icon=":material/hub:")
    ):
        address.switch("explore", "graph")


def _figures(figures: RunFigures) -> None:
    results, supposed = figures.results, None
    if ranking := figures.ranking_in_words():
        st.markdown(f"**The ranking:** {ranking}")
    cards = st.columns(len(METRICS), border=True, gap="small")
    if figures.audited:
        st.markdown(f"**Measured by the audit:** {figures.priors_in_words()}")
    else:
        own = results.outcome.prior
        left, right = st.columns([3, 2], gap="large", vertical_alignment="center")
        with right:
            prior = prior_slider("What if the prior were different?", own, results, results.run.id)
        source = "Estimated" if results.outcome.prior_range else "By your prior"
        if prior != own:
            source, supposed = "Supposing this prior", results.task.supposing(prior)
        left.markdown(f"**{source}:** {figures.priors_in_words(supposed)}")
    figure_cards(figures.figures(supposed), "run", cards)
    st.caption(literal(figures.summary()))
    # The sentence about the prior has said so already.
    show_warnings(each for each in figures.notices if supposed or each.code != UNSETTLED_PRIOR.code)


def _across_priors(results: Results) -> None:
    table, costs = _sensitivity(results)
    blank = "A blank is an impossible pair."
    chart_cards(
        (
            "Best length of the list",
            priors_figure(table, "size", "{:,.0f}"),
            f"The cheapest list of unlabeled rows, if the two priors were these. {blank}",
        ),
        (
            "Estimated precision",
            priors_figure(table, "precision", "{:.0%}"),
            "Targets among the rows that the model flags. The middle cell is this run's.",
        ),
        (
            "Cost",
            cost_figure(costs).update_layout(height=280),
            "Missed targets plus wasted contacts, at this run's costs. It rests on both priors.",
        ),
        across=3,
    )


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs=BY_RUN)
def _sensitivity(results: Results) -> tuple[pd.DataFrame, pd.Series]:
    return across_priors(results), cost_curve(results, *usual_costs(results))
