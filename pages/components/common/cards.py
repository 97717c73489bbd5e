"""Cards: a chart with its title and how to read it, or a figure with what it rests on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components.common.text import literal, small_print
from pu_core.charts import Chart
from pu_core.evaluation.grades import Figure

FULL_CHART = {"displaylogo": False, "toImageButtonOptions": {"format": "svg"}}
PLAIN_CHART = FULL_CHART | {"modeBarButtons": [["toImage"]]}
_GRADE_COLOURS: dict[str, Literal["blue", "orange"]] = {"known-positives": "blue", "prior": "orange"}


def chart_cards(*cards: Chart, across: int = 2) -> None:
    drawn = [card for card in cards if card.figure is not None]
    is_shared = len(drawn) > 1 and len({card.reading for card in drawn}) == 1
    if is_shared:
        small_print(drawn[0].reading)
    for start in range(0, len(drawn), across):
        for column, (title, figure, reading) in zip(st.columns(across), drawn[start:], strict=False):
            with column.container(border=True, height="stretch", gap="xxsmall"):
                st.markdown(f"**{literal(title)}**")
                st.plotly_chart(figure, key=f"entry-{title}", config=PLAIN_CHART)
                if not is_shared:
                    small_print(reading)


def figure_cards(
    figures: list[Figure], key: str, columns: Sequence[DeltaGenerator] | None = None, details: str = ""
) -> None:
    """A figure without a best guess is set apart by the shell's style sheet, which goes by these keys."""
    for column, figure in zip(columns or st.columns(len(figures), border=True), figures, strict=True):
        with column.container(
            gap=None, key=f"figure-{'open' if figure.doubt else 'settled'}-{key}-{figure.label}"
        ):
            st.metric(figure.label, figure.headline, help=figure.meaning)
            basis, *notes = replace(figure, spread=figure.bare_guess or figure.spread).notes
            st.badge(basis, color=_GRADE_COLOURS.get(figure.basis, "green"))
            st.caption("  \n".join(notes))
    if any(figure.bare_guess for figure in figures):
        small_print("Best guesses assume that your known positives are typical; ranges do not.", details)
    elif details:
        small_print("How these figures were found", details)
