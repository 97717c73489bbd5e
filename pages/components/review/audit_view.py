"""Measure: planning an audit, answering it, and what it found."""

from functools import partial

import streamlit as st

from pages.components.common.actions import button, submit, tell
from pages.components.common.cards import figure_cards
from pages.components.common.forms import Form
from pages.components.review import batches, card_view
from pu_core.errors import counted
from pu_core.review.audit import SMALLEST_SIZE, USUAL_SIZE, Audit
from pu_core.studio.review import Review


def show(review: Review) -> None:
    audits, noun = review.now.audits, review.results.spec.data.noun
    is_open = bool(len(review.now.pending_rows))
    with st.container():  # always there, so that the card below stays, with its Undo
        if is_open:
            st.caption(f"These random {noun}s come without scores, so that the model cannot sway you.")
            batches.offer_true_answers(review, is_audit=True)
    with st.container():
        if audits:
            card_view.show(review, "audit", total=len(review.now.drawn_rows), is_done=not is_open)
    if is_open:
        with st.expander("Check them elsewhere", type="compact"):
            batches.offer_batch(review, None)
    elif audits:
        _result(review, noun)
        st.subheader("Not narrow enough?", anchor=False)
        _plan(review, noun)
    else:
        st.markdown(
            f"Check a random sample of the unreviewed {noun}s: an **audit**. The figures on every page are "
            "then measured, however your known positives came to be known."
        )
        _plan(review, noun)
    for audit in audits[-1:]:
        button(
            "Discard this audit",
            partial(_discard, review, audit),
            f"discard-{audit.design}",
            type="tertiary",
            icon=":material/delete:",
            help="Its verdicts stay, but no figure rests on it any more.",
        )


def _plan(review: Review, noun: str) -> None:
    if not len(review.plan.rows):
        st.info(f"Every {noun} has been reviewed, so there is nothing to audit.")
        return
    size = st.number_input(
        f"How many {'more ' * review.plan.is_extension}{noun}s will you check?",
        SMALLEST_SIZE,
        100_000,
        step=50,
        width=260,
        help="You can extend the audit afterwards, until its range is narrow enough.",
        **Form(review.run.dataset, "review").bind("audit-size", USUAL_SIZE),
    )
    st.markdown(f"{review.promise_in_words(size)} {review.goal_in_words()}")
    key = f"audit-{review.run.id}-{len(review.now.audits)}"
    label = "Extend the audit" if review.plan.is_extension else "Start the audit"
    submit(label, partial(review.start_audit, size), key, type="primary", icon=":material/casino:")


def _result(review: Review, noun: str) -> None:
    rows = review.now.drawn_rows
    hits = int(review.now.labels.reviews.positive[rows].sum())
    st.success(f"The audit is finished: {hits:,} of its {counted(len(rows), noun)} were positive.")
    figures = review.run.figures()
    if figures.audited:
        found = review.progress.found
        st.markdown(figures.priors_in_words() + f" That counts the {found:,} found so far." * bool(found))
        figure_cards(figures.figures(), "audit")
    st.markdown(review.goal_in_words())


def _discard(review: Review, audit: Audit) -> None:
    tell("The audit is discarded. Its verdicts stay.", review.discard_audit(audit))
