"""Measure: planning an audit, answering it, and what it found."""

from functools import partial

import streamlit as st

from pages.components.common.actions import guarded, tell
from pages.components.common.cards import figure_cards
from pages.components.common.forms import Form
from pages.components.review import batches, desk
from pu_core.errors import counted
from pu_core.reporting.figures import RunFigures
from pu_core.reporting.review import goal_in_words, promise_in_words
from pu_core.review.auditing import SMALLEST_SIZE, USUAL_SIZE, AuditPlan, drawn_rows, pending_rows
from pu_core.review.reviewer import Reviewer
from pu_core.workspace.datasets.audits import Audit
from pu_core.workspace.results import Results


def show(reviewer: Reviewer) -> None:
    results = reviewer.results
    audits, noun = results.audits(), results.spec.data.noun
    if len(pending_rows(results)):
        st.caption(
            f"These {noun}s were drawn at random, and come without scores so that the model cannot sway you."
        )
        batches.offer_true_answers(reviewer, is_audit=True)
        desk.show(reviewer, is_audit=True)
        with st.expander("Check them elsewhere", type="compact"):
            batches.offer_batch(results, partial(pending_rows, results), "audit")
    elif audits:
        _result(reviewer)
        with st.expander("Start another audit", type="compact"):
            st.caption(
                "Once finished, it replaces this one. Auditing until you like the answer spoils the range."
            )
            _plan(reviewer)
    else:
        st.markdown(
            f"The queue shows only likely {noun}s, so it cannot tell what hides among the rest. An **audit** "
            f"can: you check a random sample of all unreviewed {noun}s. The prior, precision, recall and AUC "
            "on every page are then measured, however your known positives came to be known."
        )
        _plan(reviewer)
    if audits:
        help = "Its verdicts stay, but no figure rests on it any more."
        st.button(
            "Discard this audit",
            type="tertiary",
            icon=":material/delete:",
            help=help,
            on_click=guarded(_discard),
            args=(results, audits[-1]),
            key=f"discard-{audits[-1].design}",
        )


def _plan(reviewer: Reviewer) -> None:
    results = reviewer.results
    plan, progress, noun = AuditPlan.of(reviewer.ranked), reviewer.current().progress, results.spec.data.noun
    if not len(plan.rows):
        st.info(f"Every {noun} has been reviewed, so there is nothing to audit.")
        return
    size = st.number_input(
        f"How many {noun}s will you check?",
        SMALLEST_SIZE,
        100_000,
        step=50,
        width=260,
        help="Choose before you start. Stopping once the figures look good would make them wrong.",
        **Form(results.dataset, "review").bind("audit-size", USUAL_SIZE),
    )
    st.markdown(f"{promise_in_words(plan, size, progress, noun)} {goal_in_words(plan, progress, noun)}")
    st.button(
        "Start the audit",
        type="primary",
        icon=":material/casino:",
        on_click=guarded(lambda: AuditPlan.of(reviewer.ranked).start(size)),
        key=f"audit-{results.run.id}-{len(results.audits())}",
    )


def _result(reviewer: Reviewer) -> None:
    results, rows = reviewer.results, drawn_rows(reviewer.results)
    hits, noun = int(results.labels_now().reviews.positive[rows].sum()), results.spec.data.noun
    st.success(f"The audit is finished: {hits:,} of its {counted(len(rows), noun)} were positive.")
    figures = RunFigures.of(results)
    if figures.audited:
        st.markdown(figures.priors_in_words())
        figure_cards(figures.figures(), "audit")
    st.markdown(goal_in_words(AuditPlan.of(reviewer.ranked), reviewer.current().progress, noun))


def _discard(results: Results, audit: Audit) -> None:
    audits = results.dataset.audits
    audits.set_discarded(audit.design, True)
    tell("The audit is discarded. Its verdicts stay.", partial(audits.set_discarded, audit.design, False))
