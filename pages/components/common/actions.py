"""Controls that change something: a failure becomes a message, and a removal can be undone.

A message belongs to its moment. It goes with the next action, the next error or the next page.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, ParamSpec

import streamlit as st

from pages.components.common import address, text
from pu_core.errors import InputError, OpenQuestion
from pu_core.studio.base import Undo

P = ParamSpec("P")
_MOST_ANSWERS = 7


@dataclass(frozen=True)
class Message:
    text: str
    undo: Undo | None = None
    is_error: bool = False


def guarded(action: Callable[P, object]) -> Callable[P, None]:
    """For callbacks, which run before the page and so outside its handling of errors."""

    @wraps(action)
    def run(*arguments: P.args, **options: P.kwargs) -> None:
        if st.session_state.pop("message", None):
            st.session_state.is_message_new = True  # so that a fragment has the bar drawn again
        try:
            action(*arguments, **options)
        except InputError as error:
            st.session_state.update(message=Message(error.message, is_error=True), is_message_new=True)

    return run


def button(label: str, action: Callable[[], object], key: str, **options: Any) -> None:
    """To act on what `key` names. It runs before the page, so it can read no other control."""
    st.button(label, key=key, on_click=guarded(action), **options)


def submit(label: str, action: Callable[[], object], key: str, **options: Any) -> None:
    """For an action on what the controls above hold. It runs once the page has taken in their values."""
    if st.button(label, key=key, **options):
        guarded(action)()
        st.rerun()


def offer_answers(
    answers: Mapping[str, Any], settle: Callable[[Any], object], key: str, is_open: bool = True
) -> None:
    """A button for each answer. Once the question is settled, they are the quiet way to change that."""
    is_folded = len(answers) > _MOST_ANSWERS
    with st.popover("Choose") if is_folded else st.container(horizontal=True, vertical_alignment="center"):
        if not (is_open or is_folded):
            st.caption("Instead:", width="content")
        for label, answer in answers.items():
            kind = "secondary" if is_open else "tertiary"
            icon = None if is_open else ":material/undo:"
            button(
                text.literal(label), partial(settle, answer), f"answer-{key}-{label}", type=kind, icon=icon
            )


@contextmanager
def asking(key: str, settle: Callable[[str, Any], object], options: Collection[str]) -> Iterator[None]:
    """Show a question about one of `options` with its answers, and go on below the block."""
    try:
        yield
    except OpenQuestion as question:
        if question.option not in options:
            raise
        st.info(text.literal(text.without_flags(question.message)), icon=":material/help:")
        offer_answers(question.answers, partial(settle, question.option), key)


def tell(words: str, undo: Undo | None = None) -> None:
    st.session_state.update(message=Message(words, undo), is_message_new=True)


@contextmanager
def message_bar() -> Iterator[None]:
    """Around a page. Its place is always there, so that nothing below is drawn anew."""
    state = st.session_state
    is_new, state.has_error = state.pop("is_message_new", False), False
    if address.is_page_new() and not is_new:
        state.pop("message", None)
    message: Message | None = state.get("message")
    place = st.empty()
    with place.container(key="message-bar", horizontal=True, vertical_alignment="center"):
        if message:
            (st.error if message.is_error else st.success)(text.message(message.text))
            if message.undo:
                button("Undo", message.undo, f"undo-{id(message)}", icon=":material/undo:")
            button("Close", lambda: None, "close-message", type="tertiary")
    yield
    if message and state.has_error and not is_new and state.get("message") is message:
        del state.message
        place.empty()
