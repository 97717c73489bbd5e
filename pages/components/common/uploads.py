"""The one upload box. It hands its files over and empties itself, so that each upload stands alone."""

from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from pages.components.common.actions import button, guarded
from pages.components.common.text import literal
from pu_core.errors import listing

Files = list[tuple[str, bytes]]  # each one's name and content


class Upload(NamedTuple):
    identity: str
    files: Files


def ask(label: str, key: str, adds: bool = False, **options: Any) -> Upload | None:
    """The latest upload, until it is cleared or the page is left. With `adds`, all of them so far."""
    held: dict[str, Upload] = st.session_state.setdefault("uploads", {})
    box = f"{key}-upload-{st.session_state.get(f'{key}-uploads', 0)}"

    def take() -> None:
        earlier = held[key].files if adds and key in held else []
        held[key] = Upload(box, [*earlier, *((each.name, each.getvalue()) for each in st.session_state[box])])
        st.session_state[f"{key}-uploads"] = st.session_state.get(f"{key}-uploads", 0) + 1

    st.file_uploader(label, accept_multiple_files=True, key=box, on_change=guarded(take), **options)
    if upload := held.get(key):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f":material/draft: {literal(listing((name for name, _ in upload.files), 3))}", width="content"
            )
            button("Clear", partial(clear, key), f"clear-{box}", type="tertiary", icon=":material/close:")
    return upload


def clear(key: str) -> None:
    st.session_state.get("uploads", {}).pop(key, None)


def clear_all() -> None:
    st.session_state.pop("uploads", None)
