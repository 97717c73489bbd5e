"""The card in front of a reviewer. It lives in the browser, and talks to `card_route` by itself."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from pages.components.common.forms import Form
from pages.components.review import batches
from pu_core.review.card import CSS
from pu_core.review.progress import BATCH_SIZE
from pu_core.studio.review import Review


def _component() -> Any:
    html, css, deck, card = (
        (Path(__file__).parent / name).read_text(encoding="utf-8")
        for name in ("card.html", "card.css", "deck.js", "card.js")
    )
    return st.components.v2.component("review_card", html=html, css=css + CSS, js=deck + card)


def show_queue(review: Review) -> None:
    batches.offer_true_answers(review, is_audit=False)
    show(review, "queue", done_words=f"No {review.results.spec.data.noun} is left in the queue.")
    with st.expander("Check a batch elsewhere", type="compact"):
        binding = Form(review.run.dataset, "review").bind("size", BATCH_SIZE)
        batches.offer_batch(review, st.number_input("How many?", 1, 100_000, step=50, width=210, **binding))


def show(
    review: Review,
    source: str,
    sample: Sequence[int] = (),
    total: int = 0,
    is_done: bool = False,
    done_words: str = "",
) -> None:
    """With a `total`, it shows how many are answered, and has the page drawn again when `is_done` changes."""
    is_grid = bool(review.results.model.preprocessor.picture_columns) and st.toggle(
        "Show a grid", **Form(review.run.dataset, "review").bind("grid", False)
    )
    data = {
        "source": {
            "run": review.run.id,
            "reviewer": review.reviewer,
            "source": source,
            "sample": list(sample),
        },
        "noun": review.results.spec.data.noun,
        "reasons": list(review.team.reasons),
        "is_grid": is_grid,
        "total": total,
        "is_done": is_done,
        "done_words": done_words,
        "stamp": str(review.now.stamp),  # so that it looks again after whatever else the page has recorded
    }
    _component()(key=f"review-card-{source}", data=data, on_changed_change=lambda: None)
