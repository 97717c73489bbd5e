"""The graph: its territories, and the negatives that were chosen on it."""

import numpy as np
import streamlit as st

from pages.components.common.cards import chart_cards
from pages.components.common.session import BY_RUN
from pu_core.graphs.layout import layout
from pu_core.preparing.edges import undirected
from pu_core.reporting.plots.graph import selection_figure, territories_figure
from pu_core.workspace.results import Results


def show(results: Results) -> None:
    drawing, coordinates = results.drawing, _layout(results)
    nodes, cards = results.rows.iloc[drawing["nodes"]], []
    if "owners" in drawing:
        reading = (
            "Each colour is one particle's territory, and small grey nodes are free. Press Replay to see "
            "them grow."
        )
        cards.append(("The competition", territories_figure(coordinates, drawing), reading))
    title, reading = "Scores on the graph", "Linked nodes lie close together, and tend to score alike."
    if "negative" in nodes:
        title = "The reliable negatives"
        reading = "The classifier starts from these against the known positives. They should lie far apart."
    chart_cards(
        *cards, (title, selection_figure(coordinates, drawing, nodes), reading), across=len(cards) + 1
    )
    links = "" if results.spec.data.edges else " Each is linked to its nearest neighbours."
    st.caption(
        f"It shows {len(nodes):,} of the {len(results.rows):,} nodes.{links} The model trained on them."
    )


@st.cache_resource(max_entries=4, show_spinner="Laying out the graph…", hash_funcs=BY_RUN)
def _layout(results: Results) -> np.ndarray:
    first, second = results.drawing["edges"]
    return layout(undirected(first, second, len(results.drawing["nodes"])))
