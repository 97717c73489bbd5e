"""Who are my top N, and how do I take the list, the model and the report with me?"""

import streamlit as st

from pages.components.common.pickers import title_and_results
from pages.components.common.text import plain_errors
from pages.components.use import list_view, model_view
from pu_core.files import file_stem

if results := title_and_results("Use"):
    stem = file_stem(results.run.name())
    with plain_errors():
        list_view.show(results, stem)
    left, right = st.columns(2, border=True)
    with left, plain_errors():
        model_view.take_away(results, stem)
else:
    right = st.container(border=True)
with right, plain_errors():
    model_view.score_new_data(results)
