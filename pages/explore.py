"""What did the model learn?"""

import streamlit as st

from pages.components.common.pickers import pick_view, title_and_run, view_area
from pages.components.explore import boundary_view, map_view, other_views

if run := title_and_run("Explore"):
    explored = run.explore()
    offered = {
        "Gallery": other_views.show_gallery if run.results.model.preprocessor.picture_columns else None,
        "Graph": other_views.show_graph if explored.has_graph else None,
        "Map": map_view.show,
        "Decision boundary": boundary_view.show,
        "Columns": other_views.show_columns if explored.has_columns else None,
    }
    views = {title: show for title, show in offered.items() if show}
    titles = {title.lower().split()[-1]: title for title in views}
    view = titles[pick_view("explore", titles, next(iter(titles)))]
    with view_area(view, views):
        views[view](explored)
    n_shown, n_rows = len(explored.points.rows), len(run.results.rows)
    if view in ("Map", "Decision boundary") and n_shown < n_rows:
        st.caption(f"The chart shows a sample: {n_shown:,} of {n_rows:,} rows.")
