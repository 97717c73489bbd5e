"""A finished run: what was trained, and its figures."""

import streamlit as st

from pages.components.common import address
from pages.components.common.cards import chart_cards, figure_cards
from pages.components.common.pickers import prior_slider
from pages.components.common.text import literal, show_warnings
from pu_core.report.figures import RunFigures
from pu_core.studio.run import Run


def show(run: Run) -> None:
    results, figures = run.results, run.figures()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Stopped early" if results.outcome.ended == "stopped" else "Finished", anchor=False)
        if st.button("Explore the model", icon=":material/scatter_plot:"):
            st.switch_page("pages/explore.py")
        if st.button("Review rows", icon=":material/fact_check:"):
            st.switch_page("pages/review.py")
        if st.button("Get the list and the model", type="primary", icon=":material/download:"):
            st.switch_page("pages/use.py")
    _figures(run, figures)
    chart_cards(*(run.explore().segment_chart(name) for name in results.spec.data.labelling_columns))
    chart_cards(*run.lists().charts_across_priors(), across=3)
    if (
        results.run.drawing_path.exists()
        and "owners" in results.drawing
        and st.button("See the territories grow", icon=":material/hub:")
    ):
        address.switch("explore", "graph")


def _figures(run: Run, figures: RunFigures) -> None:
    results, supposed = figures.results, None
    if ranking := figures.ranking_in_words():
        st.markdown(f"**The ranking:** {ranking}")
    cards = st.columns(len(figures.metrics), border=True, gap="small")
    basis = st.container()
    if figures.audited:
        st.markdown(f"**Measured by the audit:** {figures.priors_in_words()}")
    else:
        own = results.outcome.prior
        left, right = st.columns([3, 2], gap="large", vertical_alignment="center")
        with right:
            prior = prior_slider("What if the prior were different?", own, run, run.id)
        source = "Estimated" if results.outcome.prior_range else "By your prior"
        if prior != own:
            source, supposed = "Supposing this prior", results.task.supposing(prior)
        left.markdown(f"**{source}:** {figures.priors_in_words(supposed)}")
    with basis:
        details = literal(f"{figures.setup_in_words()} {figures.summary()}")
        figure_cards(figures.figures(supposed), "run", cards, details)
    show_warnings(figures.warnings(supposed))
