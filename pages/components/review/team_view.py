"""Working as a team: names, what was agreed on, everyone's progress, and the conflicts."""

from functools import partial

import streamlit as st

from pages.components.common import session
from pages.components.common.actions import button, tell
from pages.components.common.forms import bound
from pages.components.common.text import literal
from pu_core.data.verdicts import VERDICTS
from pu_core.errors import counted
from pu_core.review.standing import UNNAMED
from pu_core.studio.review import Review

_CONFLICTS_SHOWN = 10


def ask_name(label: str) -> None:
    help = "Your verdicts are stored with it, and this browser remembers it."
    st.text_input(label, width=320, help=help, **bound("reviewer", session.reviewer(), session.set_reviewer))


def show_criteria(review: Review) -> None:
    if criteria := review.team.criteria.strip():
        with st.container(border=True, gap="xsmall"):
            st.markdown("**Criteria**")
            st.text(criteria)


def show(review: Review) -> None:
    team, noun, key = review.team, review.results.spec.data.noun, review.run.dataset_id
    if not session.user():
        ask_name("Your name, if you are one of several")
    st.markdown(f"Each reviewer is given other {noun}s. These settings hold for the whole team.")
    st.slider(
        f"What share of the {noun}s should two reviewers see?",
        0,
        100,
        step=5,
        format="%d%%",
        help="The second does not see the first one's answer. Where they differ, it is a conflict to settle.",
        **bound(
            f"overlap-{key}", round(100 * team.overlap), lambda share: review.set_up(overlap=share / 100)
        ),
    )
    left, right = st.columns(2)
    left.text_area(
        "Criteria, to stand beside the card",
        height=140,
        **bound(f"criteria-{key}", team.criteria, lambda text: review.set_up(criteria=text)),
    )
    right.text_area(
        "Reasons for a negative, one to a line",
        height=140,
        help="Each gets a key from 1 to 9, and the report counts them.",
        **bound(
            f"reasons-{key}", "\n".join(team.reasons), lambda text: review.set_up(reasons=text.splitlines())
        ),
    )
    _show_progress(review)


def _show_progress(review: Review) -> None:
    if (table := review.by_reviewer()).empty:
        return
    st.subheader("Progress", anchor=False)
    named = table.rename(index={"": UNNAMED}, columns={"lent": "out in batches"})
    st.dataframe(named.reset_index().rename(columns=str.capitalize), hide_index=True)
    st.markdown(review.agreement_in_words())
    if review.reviewer and "" in review.now.reviewers:
        button("The unnamed verdicts are mine", partial(_claim, review), f"claim-{review.run.id}")
    for name, count in table["lent"][table["lent"] > 0].items():
        label = f"Take back the {count:,} that {literal(name or UNNAMED)} has in batches"
        help = "Others are then given them. The batches can still be uploaded."
        button(label, partial(review.take_back, name), f"take-back-{name}", type="tertiary", help=help)


def _claim(review: Review) -> None:
    tell("They are now yours.", review.claim_unnamed())


def show_conflicts(review: Review) -> None:
    n_conflicts, noun = review.agreement.conflicts, review.results.spec.data.noun
    if not n_conflicts:
        st.info(f"There is no conflict. {review.agreement_in_words()}")
        return
    st.markdown(
        f"Reviewers differ on **{counted(n_conflicts, noun)}**. Each counts as unsure until it is settled."
    )
    for row, (card, said) in review.conflict_cards(_CONFLICTS_SHOWN).items():
        with st.container(border=True):
            for line in said.itertuples():
                note = f" — {literal(line.note)}" if line.note else ""
                st.markdown(f"**{literal(line.reviewer)}:** {line.verdict}{note}")
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption("Settle it as", width="content")
                for verdict in VERDICTS:
                    settle = partial(_settle, review, row, verdict, card.name)
                    button(verdict.capitalize(), settle, f"settle-{review.run.id}-{row}-{verdict}")
            st.html(card.html())


def _settle(review: Review, row: int, verdict: str, name: str) -> None:
    tell(f"{name} is settled as {verdict}.", review.settle(row, verdict).undo)
