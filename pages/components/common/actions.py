"""Controls that change something: a failure becomes a message, and a removal can be undone."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, ParamSpec

import streamlit as st

from pages.components.common import text
from pu_core.errors import InputError, OpenQuestion

P = ParamSpec("P")


@dataclass(frozen=True)
class Message:
    text: str
    undo: Callable[[], None] | None = None
    is_error: bool = False


def guarded(action: Callable[P, object]) -> Callable[P, None]:
    """For callbacks, which run before the page and so outside its handling of errors."""

    @wraps(action)
    def run(*arguments: P.args, **options: P.kwargs) -> None:
        st.session_state.pop("message", None)
        try:
            action(*arguments, **options)
        except InputError as error:
            st.session_state.message = Message(str(error), is_error=True)
            st.session_state.is_message_new = True

    return run


def offer_answers(
    answers: Mapping[str, Any], settle: Callable[[Any], object], key: str, is_open: bool = True
) -> None:
    """A button for each answer. Once the question is settled, they are the quiet way to change that."""
    with st.container(horizontal=True):
        for label, answer in answers.items():
            st.button(
                text.literal(label),
                type="secondary" if is_open else "tertiary",
                icon=None if is_open else ":material/undo:",
                on_click=guarded(settle),
                args=(answer,),
                key=f"answer-{key}-{label}",
            )


@contextmanager
def asking(key: str, settle: Callable[[str, Any], object], options: Collection[str]) -> Iterator[None]:
    """Show a question about one of `options` with its answers, and go on below the block."""
    try:
        yield
    except OpenQuestion as question:
        if question.option not in options:
            raise
        st.info(text.literal(text.without_flags(question)), icon=":material/help:")
        offer_answers(question.answers, partial(settle, question.option), key)


def tell(words: str, undo: Callable[[], None] | None = None) -> None:
    """The message stays in view until the next action, or the next page."""
    st.session_state.update(message=Message(words, undo), is_message_new=True)


def enter(page: str) -> None:
    """Begin a page with any message. Its place is always there, so that nothing below is drawn anew."""
    is_new = st.session_state.pop("is_message_new", False)
    if st.session_state.get("message_page") != page and not is_new:
        st.session_state.pop("message", None)
    st.session_state.message_page = page
    message: Message | None = st.session_state.get("message")
    with st.container(key="message-bar", horizontal=True, vertical_alignment="center"):
        if message is None:
            return
        (st.error if message.is_error else st.success)(text.message(message.text))
        if message.undo:
            st.button(
                "Undo", icon=":material/undo:", on_click=guarded(message.undo), key=f"undo-{id(message)}"
            )
        st.button("Close", type="tertiary", on_click=guarded(lambda: None), key="close-message")
