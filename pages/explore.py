"""What did the model learn?"""

import streamlit as st

from pages.components import boundary_view, gallery_view, map_view
from pages.components.pickers import title_and_results

VIEWS = {"Map": map_view.show, "Decision boundary": boundary_view.show}

if results := title_and_results("Explore"):
    if results.spec.data.is_images:
        VIEWS = {"Gallery": gallery_view.show, **VIEWS}
    view = st.segmented_control(
        "View",
        VIEWS,
        default=next(iter(VIEWS)),
        required=True,
        key=f"explore-view-{len(VIEWS)}",
        persist_state="session",
        label_visibility="collapsed",
    )
    with st.container(key=view):
        VIEWS[view](results)
    if view != "Gallery" and len(results.points) < len(results.rows):
        st.caption(f"The chart shows a sample: {len(results.points):,} of {len(results.rows):,} rows.")
