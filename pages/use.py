"""Who are my top N, and how do I take the list, the model and the report with me?"""

import streamlit as st

from pages.components.common.pickers import title_and_run
from pages.components.common.text import plain_errors
from pages.components.use import list_view, model_view

if run := title_and_run("Use"):
    with plain_errors():
        list_view.show(run.lists())
    left, right = st.columns(2, border=True)
    with left, plain_errors():
        model_view.take_away(run)
else:
    right = st.container(border=True)
with right, plain_errors():
    model_view.score_new_data(run)
