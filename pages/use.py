"""Who are my top N, how did my earlier lists turn out, and how do I take the model with me?"""

import streamlit as st

from pages.components.common import address, session
from pages.components.common.pickers import pick_view, title_and_run, view_area
from pages.components.common.text import plain_errors
from pages.components.use import list_view, model_view, sent_view

VIEWS = {"new": "A new list", "lists": "Your lists"}

run, dataset = title_and_run("Use"), address.dataset(session.workspace())
has_lists = dataset is not None and dataset.is_present and bool(dataset.lists())
with st.container():  # always there, so that nothing below it is drawn anew
    view = pick_view("use", VIEWS, "new") if run else "lists" if has_lists else "new"
with view_area(view, VIEWS), plain_errors():
    if dataset and view == "lists":
        sent_view.show(dataset)
    elif run:
        address.put(list=None)  # so that “Your lists” opens on the one that is made here
        list_view.show(run.lists())
if run and view == "new":
    left, right = st.columns(2, border=True)
    with left, plain_errors():
        model_view.take_away(run)
    with right, plain_errors():
        model_view.score_new_data(run)
elif not run:
    with st.container(border=True), plain_errors():
        model_view.score_new_data(run)
