"""Download buttons whose files are made on the click."""

import codecs
import re
from collections.abc import Callable
from typing import Any

import streamlit as st


def offer(
    label: str, make: Callable[[], bytes], file_name: str, primary: bool = False, **options: Any
) -> None:
    """`make` runs outside the session, so it must have everything bound.

    The key leaves out the label's numbers: by it, guards.js finds the button again once they have changed.
    """

    def for_excel() -> bytes:
        """Without the mark, Excel on Windows reads Müller as MÃ¼ller."""
        return codecs.BOM_UTF8 + make()

    data = for_excel if file_name.endswith(".csv") else make
    kind: Any = "primary" if primary else "secondary"
    key = "download-" + re.sub("[^a-z]", "", label.lower())
    st.download_button(
        label, data, file_name, key=key, on_click="ignore", type=kind, icon=":material/download:", **options
    )
