"""What did the model learn?"""

import streamlit as st

from pages.components.common import session
from pages.components.common.pickers import title_and_results, view_area
from pages.components.explore import boundary_view, columns_view, gallery_view, graph_view, map_view

if results := title_and_results("Explore"):
    views = {"Map": map_view.show, "Decision boundary": boundary_view.show}
    if not results.model.preprocessor.no_reasons():
        views["Columns"] = columns_view.show
    if results.run.drawing_path.exists():
        views = {"Graph": graph_view.show, **views}
    if results.spec.data.is_images:
        views = {"Gallery": gallery_view.show, **views}
    wanted = st.session_state.get("explore_view")
    st.session_state.shown_explore_view = wanted if wanted in views else next(iter(views))
    view = st.segmented_control(
        "View",
        views,
        required=True,
        key="shown_explore_view",
        on_change=lambda: st.session_state.update(explore_view=st.session_state.shown_explore_view),
        label_visibility="collapsed",
    )
    with view_area(view, views):
        views[str(view)](results)
    if view in ("Map", "Decision boundary") and len(session.points(results).rows) < len(results.rows):
        st.caption(
            f"The chart shows a sample: {len(session.points(results).rows):,} of {len(results.rows):,} rows."
        )
