"""The images that say most about a model."""

import streamlit as st

from pages.components.common import session
from pages.components.common.pictures import GALLERY_SIZE, scored_gallery
from pu_core.reporting.summary import ranking_in_words
from pu_core.workspace.results import Results


def show(results: Results) -> None:
    scored = ranking_in_words(session.ranked(results))
    galleries = {
        "Top candidates": (
            session.ranked(results).ranking,
            f"The unlabeled images that look most like your known positives. {scored}",
        ),
        "Borderline": (
            session.ranked(results).borderline,
            f"The model is least sure of these. Labelling them would teach it most. {scored}",
        ),
        "Low-scoring known positives": (
            session.ranked(results).doubted,
            "Unusual examples, or ones that were filed by mistake. The model trained on them.",
        ),
    }
    for tab, (rows, reading) in zip(st.tabs(list(galleries)), galleries.values(), strict=True):
        with tab:
            st.caption(f"{reading} Each has its score and its file.")
            scored_gallery(results.with_cells(rows.head(GALLERY_SIZE)))
