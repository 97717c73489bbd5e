"""What did the model learn?"""

import streamlit as st

from pages.components.common import session
from pages.components.common.pickers import pick_view, title_and_results, view_area
from pages.components.explore import boundary_view, columns_view, gallery_view, graph_view, map_view

if results := title_and_results("Explore"):
    views = {"Map": map_view.show, "Decision boundary": boundary_view.show}
    if results.model.preprocessor.has_columns:
        views["Columns"] = columns_view.show
    if results.run.drawing_path.exists():
        views = {"Graph": graph_view.show, **views}
    if results.spec.data.is_images:
        views = {"Gallery": gallery_view.show, **views}
    titles = {title.lower().split()[-1]: title for title in views}
    view = titles[pick_view("explore", titles, next(iter(titles)))]
    with view_area(view, views):
        views[view](results)
    if view in ("Map", "Decision boundary") and len(session.points(results).rows) < len(results.rows):
        st.caption(
            f"The chart shows a sample: {len(session.points(results).rows):,} of {len(results.rows):,} rows."
        )
