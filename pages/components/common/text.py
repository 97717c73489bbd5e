"""Showing text that may hold a user's column names, values or file names."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from pu_core.errors import InputError, OpenQuestion

_FLAG = re.compile(r" ?\((--[a-z-]+)[^)]*\)")
# What takes each flag's place. An empty one needs no pointer, since its control stands beside the message.
CONTROLS = {
    "--background": "“Who had a chance to become known?”",
    "--control": "",
    "--cutoff": "",
    "--dates": "under “Reading options”",
    "--decimal": "under “Reading options”",
    "--edges": "as a second file",
    "--encoding": "under “Reading options”",
    "--events": "",
    "--events-id": "under “Their columns of IDs and times”",
    "--events-time": "under “Their columns of IDs and times”",
    "--feature": "",
    "--goal": "",
    "--id": "“ID”, on the Data page",
    "--keep-copies": "",
    "--label": "“Label column”",
    "--listed": "",
    "--loyal": "“Already loyal”, on the Data page",
    "--loyal-value": "on the Data page",
    "--match": "“Match by”",
    "--method": "",
    "--missing": "under “Reading options”",
    "--new-cases": "",
    "--no-header": "under “Reading options”",
    "--overlap": "",
    "--positive": "“Values that mean positive”",
    "--prior": "",
    "--replace": "",
    "--rest": "",
    "--sheet": "",
    "--table": "under “Database”",
    "--truth": "“True class”, on the Data page",
    "--type": "see “How columns are read”",
    "--unlabeled": "see “Name the unlabeled instead”",
}


def literal(text: object) -> str:
    """Escape Markdown, which is live in labels and messages too: an image would be fetched."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def message(text: object) -> str:
    """An error or a warning. Where it names a command's flag, as in "(--id)", a page names its control."""
    return literal(_FLAG.sub(_as_control, str(text)))


def small_print(text: str, details: str = "") -> None:
    """Markdown, of which the first sentence shows. The rest and the `details` are a click away."""
    first, *rest = re.split(r"(?<=\.) (?=[A-Z“])", text, maxsplit=1)
    st.caption(first, help=" ".join([*rest, details]).strip() or None, width="content")


def without_flags(text: object) -> str:
    """For a question whose answers stand right below it."""
    return _FLAG.sub("", str(text))


def _as_control(match: re.Match[str]) -> str:
    if match[1] not in CONTROLS:
        return match[0]
    return f" ({CONTROLS[match[1]]})" if CONTROLS[match[1]] else ""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show bad input as one message, and go on below the block."""
    try:
        yield
    except OpenQuestion as question:
        st.info(message(question.message), icon=":material/help:")
    except InputError as error:
        st.session_state.has_error = True
        st.error(message(error.message), icon=":material/error:")


def show_warnings(warnings: Iterable[object]) -> None:
    for warning in warnings:
        st.warning(message(warning), icon=":material/warning:")


def show_downloads(notices: Iterable[str | None]) -> None:
    """What a click will fetch from the internet."""
    for notice in filter(None, notices):
        st.info(literal(notice), icon=":material/cloud_download:")


def empty_state(text: str, page: str, action: str) -> None:
    st.info(text, icon=":material/info:")
    if st.button(action, type="primary"):
        st.switch_page(page)
