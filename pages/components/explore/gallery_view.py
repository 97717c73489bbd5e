"""The images that say most about a model."""

import streamlit as st

from pages.components.common import session
from pages.components.common.pictures import GALLERY_SIZE, scored_gallery
from pu_core.workspace.results import Results


def show(results: Results) -> None:
    galleries = {
        "Top candidates": (
            session.ranked(results).ranking,
            "The unlabeled images that look most like your known positives.",
        ),
        "Borderline": (
            session.ranked(results).borderline,
            "The model is least sure of these. Labelling them would teach it most.",
        ),
        "Low-scoring known positives": (
            session.ranked(results).doubted,
            "Unusual examples, or ones that were filed by mistake.",
        ),
    }
    for tab, (rows, reading) in zip(st.tabs(list(galleries)), galleries.values(), strict=True):
        with tab:
            st.caption(f"{reading} Each has its file and score. The model trained on these images.")
            scored_gallery(results.with_cells(rows.head(GALLERY_SIZE)))
