"""Charts in cards, each with its title and how to read it."""

import plotly.graph_objects as go
import streamlit as st

from pages.components.common.text import literal

FULL_CHART = {"displaylogo": False, "toImageButtonOptions": {"format": "svg"}}
PLAIN_CHART = FULL_CHART | {"modeBarButtons": [["toImage"]]}


def chart_cards(*cards: tuple[str, go.Figure | None, str], across: int = 2) -> None:
    drawn = [card for card in cards if card[1] is not None]
    for start in range(0, len(drawn), across):
        for column, (title, figure, reading) in zip(st.columns(across), drawn[start:], strict=False):
            with column.container(border=True, height="stretch", gap="xxsmall"):
                st.markdown(f"**{literal(title)}**")
                st.plotly_chart(figure, key=f"entry-{title}", config=PLAIN_CHART)
                st.caption(reading)
