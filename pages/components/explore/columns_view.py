"""What the model leans on: each column's importance and effect, and recall by segment."""

import pandas as pd
import streamlit as st

from pages.components.common import session
from pages.components.common.cards import PLAIN_CHART
from pages.components.common.session import BY_RUN
from pu_core.data.columns import TEXT
from pu_core.explain.importance import effect, importance
from pu_core.ranking.segments import recall_by_segment
from pu_core.reporting.plots.insight import effect_figure, importance_figure, segments_figure
from pu_core.reporting.summary import segments_in_words
from pu_core.workspace.results import Results


def show(results: Results) -> None:
    effects, kinds = _importance(results), results.spec.data.features
    left, right = st.columns(2, border=True)
    with left:
        st.markdown("**Which columns matter**")
        st.plotly_chart(importance_figure(effects), config=PLAIN_CHART)
        st.caption(
            "Longer bars move the scores more. This describes the model, not causes; columns that say the "
            "same share their weight."
        )
    with right:
        if name := st.selectbox("**The effect of**", [name for name in effects.index if kinds[name] != TEXT]):
            st.plotly_chart(effect_figure(_effect(results, name)), config=PLAIN_CHART)
            st.caption("The mean score if every row had this value, and all else stayed as it is.")
    with st.container(border=True):
        _segments(results, list(effects.index))


def _segments(results: Results, strongest: list[str]) -> None:
    data = results.spec.data
    others = [
        name
        for name in results.table
        if name not in (*strongest, data.label, data.id, data.truth, data.loyal)
    ]
    with st.container(horizontal=True):
        column = st.selectbox("**Recall by**", dict.fromkeys([*data.labelling_columns, *strongest, *others]))
        share = st.number_input("If you act on this top percent", 0.01, 100.0, 10.0, 1.0, "%g") / 100
    st.plotly_chart(segments_figure(recall_by_segment(results, column, share)), config=PLAIN_CHART)
    st.caption(segments_in_words(share))


@st.cache_resource(max_entries=4, show_spinner="Weighing the columns…", hash_funcs=BY_RUN)
def _importance(results: Results) -> pd.Series:
    return importance(results.model, session.points(results).inputs)


@st.cache_resource(max_entries=32, show_spinner=False, hash_funcs=BY_RUN)
def _effect(results: Results, name: str) -> pd.Series:
    return effect(results.model, session.points(results).inputs, name)
