"""The images that say most about a model, its graph, and the columns that it leans on."""

import streamlit as st

from pages.components.common.cards import PLAIN_CHART, chart_cards
from pages.components.common.tables import GALLERY_SIZE, gallery
from pages.components.common.text import small_print
from pu_core.data.columns import TEXT
from pu_core.studio.explore import Exploration


def show_gallery(explored: Exploration) -> None:
    ranked = explored.run.ranked
    scored = ranked.order_in_words()
    galleries = {
        "Top candidates": (
            ranked.ranking,
            f"The unlabeled images that look most like your known positives. {scored}",
        ),
        "Borderline": (
            ranked.borderline,
            f"The model is least sure of these. Labelling them would teach it most. {scored}",
        ),
        "Low-scoring known positives": (
            ranked.doubted,
            "Unusual examples, or ones that were filed by mistake. The model trained on them.",
        ),
    }
    for tab, (rows, reading) in zip(st.tabs(list(galleries)), galleries.values(), strict=True):
        with tab:
            small_print(reading)
            gallery(explored.results.with_cells(rows.head(GALLERY_SIZE)))


def show_graph(explored: Exploration) -> None:
    results = explored.results
    with st.spinner("Laying out the graph…"):
        charts = explored.graph_charts()
    chart_cards(*charts, across=len(charts))
    links = "" if results.spec.data.edges else " Each is linked to its nearest neighbours."
    shown = len(results.drawing["nodes"])
    st.caption(f"It shows {shown:,} of the {len(results.rows):,} nodes.{links} The model trained on them.")


def show_columns(explored: Exploration) -> None:
    with st.spinner("Weighing the columns…"):
        strongest = list(explored.points.importance.index)
    data = explored.results.spec.data
    left, right = st.columns(2, border=True)
    with left:
        st.markdown("**Which columns matter**")
        st.plotly_chart(explored.importance_figure(), config=PLAIN_CHART)
        small_print(
            "Longer bars move the scores more. This describes the model, not causes; columns that say the "
            "same share their weight."
        )
    with right:
        if name := st.selectbox(
            "**The effect of**", [name for name in strongest if data.features[name] != TEXT]
        ):
            st.plotly_chart(explored.effect_figure(name), config=PLAIN_CHART)
            st.caption("The mean score if every row had this value, and all else stayed as it is.")
    others = [
        name for name in explored.results.table if name not in (data.label, data.id, data.truth, data.loyal)
    ]
    with st.container(border=True):
        with st.container(horizontal=True):
            column = st.selectbox(
                "**Recall by**", dict.fromkeys([*data.labelling_columns, *strongest, *others])
            )
            share = st.number_input("If you act on this top percent", 0.01, 100.0, 10.0, 1.0, "%g") / 100
        chart = explored.segment_chart(column, share)
        st.plotly_chart(chart.figure, config=PLAIN_CHART)
        small_print(chart.reading)
