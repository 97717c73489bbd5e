"""What the review has found and what remains. The card has both parts drawn again after its verdicts."""

import streamlit as st

from pages.components.common import address
from pages.components.common.cards import PLAIN_CHART
from pages.components.common.forms import bound
from pages.components.common.text import plain_errors, show_warnings, small_print
from pages.components.train import drafts
from pu_core.charts import waiting_figure
from pu_core.review.progress import GOALS
from pu_core.studio.review import Review
from pu_core.studio.run import Run

_REFRESH_SECONDS = 15  # for the verdicts of others; each drawing holds up the browser, and so the card's keys


@st.fragment(run_every=_REFRESH_SECONDS)
def headline(review: Review) -> None:
    with plain_errors():
        review.run.check_present()
        st.button("Refresh", key="refresh-figures")  # hidden, like the one below; card.js clicks them
        progress = review.progress_so_far
        cards = progress.cards()
        for column, (name, value, basis) in zip(st.columns(len(cards), border=True), cards, strict=True):
            with column.container(gap=None):
                st.metric(name, value)
                st.caption(basis)
        small_print(progress.basis_in_words())
        with st.container():  # always there, so that nothing below it is drawn anew
            show_warnings(progress.conflicts)


@st.fragment
def finds(review: Review) -> None:
    with plain_errors(), st.container(border=True, gap="xsmall"):
        progress = review.progress_so_far
        st.markdown("**Finds so far**")
        st.button("Refresh", key="refresh-chart")
        # A chart from the start, since loading the first one would hold up a key.
        figure = review.plot() if progress.reviewed else waiting_figure("Your first verdict starts a chart.")
        st.plotly_chart(figure, key="finds", config=PLAIN_CHART)
        if advice := progress.stopping_in_words():
            st.markdown(f"**May I stop?** {advice}", help=progress.test_in_words())
        if progress.reviewed:
            offer_next_run(review.run)


def ask_goal(review: Review) -> None:
    st.slider(
        "What share of all positives do you need?",
        round(100 * GOALS[0]),
        round(100 * GOALS[-1]),
        format="%d%%",
        help="Your known positives count towards it. Systematic reviews usually ask for 95%.",
        **bound(
            f"goal-{review.run.dataset_id}",
            round(100 * review.goal),
            lambda goal: review.keep_goal(goal / 100),
        ),
    )


def offer_next_run(run: Run) -> None:
    help = "The queue learns by itself. A new run brings your verdicts into the model and the list as well."
    if st.button("Train again with them", help=help, icon=":material/replay:", key=f"retrain-{run.id}"):
        drafts.start_from(run.dataset, run.spec)
        address.switch("train", address.SET_UP)
