"""What the review has found and what remains. Both parts follow the learning that goes on behind them."""

import streamlit as st

from pages.components.common import address
from pages.components.common.cards import PLAIN_CHART
from pages.components.common.text import plain_errors, show_warnings
from pages.components.train import drafts
from pu_core.reporting.plots.review import finds_figure
from pu_core.reporting.review import basis_in_words, disagreement_in_words, progress_cards, stopping_in_words
from pu_core.review.progress import finds_by_turn
from pu_core.review.reviewer import Reviewer
from pu_core.workspace.results import Results

_REFRESH_SECONDS = 1


@st.fragment(run_every=_REFRESH_SECONDS)
def headline(reviewer: Reviewer) -> None:
    with plain_errors():
        reviewer.results.run.check_present()
        progress, noun = reviewer.latest().progress, reviewer.results.spec.data.noun
        cards = progress_cards(progress, noun, reviewer.results.spec.data.may_be_biased)
        for column, (name, value, basis) in zip(st.columns(len(cards), border=True), cards, strict=True):
            with column.container(gap=None):
                st.metric(name, value)
                st.caption(basis)
        st.caption(basis_in_words(progress, noun))
        with st.container():  # always there, so that nothing below it is drawn anew
            show_warnings(disagreement_in_words(progress))


@st.fragment(run_every=2 * _REFRESH_SECONDS)
def finds(reviewer: Reviewer) -> None:
    results = reviewer.results
    with plain_errors(), st.container(border=True, gap="xsmall"):
        update = reviewer.latest()
        st.markdown("**Finds so far**")
        if not update.progress.reviewed:
            st.caption(
                "Your first verdict starts a chart here. Where its line levels off, the queue is running dry."
            )
            return
        figure = results.cache.get(
            "finds",
            update.stamp,
            lambda: finds_figure(finds_by_turn(results), update.progress, results.spec.data.noun),
        )
        st.plotly_chart(figure, key="finds", config=PLAIN_CHART)
        if advice := stopping_in_words(update.progress, results.spec.data.noun):
            st.markdown(f"**May I stop?** {advice}")
        st.caption(
            "Learning from your latest verdicts…"
            if reviewer.is_behind
            else "The queue has learned from every verdict."
        )
        offer_next_run(results)


def offer_next_run(results: Results) -> None:
    help = "The queue learns by itself. A new run brings your verdicts into the model and the list as well."
    if st.button(
        "Train again with them", help=help, icon=":material/replay:", key=f"retrain-{results.run.id}"
    ):
        drafts.start_from(results.dataset, results.spec)
        address.switch("train", address.SET_UP)
