"""Showing text that may hold a user's column names, values or file names."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from pu_core.errors import InputError
from pu_core.notices import Notice


def literal(text: object) -> str:
    """Escape Markdown, which is live in labels and messages too: an image would be fetched."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show bad input as one message, and go on below the block."""
    try:
        yield
    except InputError as error:
        st.error(literal(error), icon=":material/error:")


def show_warnings(warnings: Iterable[str | Notice]) -> None:
    for warning in warnings:
        st.warning(literal(warning), icon=":material/warning:")


def empty_state(message: str, page: str, action: str) -> None:
    st.info(message, icon=":material/info:")
    if st.button(action, type="primary"):
        st.switch_page(page)
