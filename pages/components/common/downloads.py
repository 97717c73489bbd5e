"""Download buttons whose files are made on the click."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def offer(
    label: str, make: Callable[[], bytes], file_name: str, primary: bool = False, **options: Any
) -> None:
    """`make` runs outside the session, so it must have everything bound."""
    kind: Any = "primary" if primary else "secondary"
    st.download_button(
        label, make, file_name, on_click="ignore", type=kind, icon=":material/download:", **options
    )
