"""Download buttons whose files are made on the click."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pu_core.scorers.model import Model


def offer(
    label: str, make: Callable[[], bytes], file_name: str, primary: bool = False, **options: Any
) -> None:
    """`make` runs outside the session, so it must have everything bound."""
    kind: Any = "primary" if primary else "secondary"
    st.download_button(
        label, make, file_name, on_click="ignore", type=kind, icon=":material/download:", **options
    )


def calibration(model: Model) -> str:
    if model.calibrated:
        return "Scores are estimated probabilities, and only as right as the prior behind them."
    return "Scores order the rows, but are not calibrated probabilities."
