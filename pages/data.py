"""What did you read, which rows are known positives, and what is wrong with my data?"""

from functools import partial

import streamlit as st

from pages.components.common import address, session, trash_view
from pages.components.common.pickers import pick_dataset, title_bar, view_area
from pages.components.common.text import plain_errors
from pages.components.data import dataset_view, load_form, search_view, versions_view

workspace = session.workspace()
dataset = None if address.named("dataset") == address.NEW else address.dataset(workspace)
with title_bar("Data"):
    pick_dataset(workspace, dataset)
    if dataset:
        st.button(
            "Load other data", icon=":material/add:", on_click=partial(address.open_dataset, address.NEW)
        )

view = address.named("view") if dataset else address.NEW
views = [address.NEW, dataset_view.NEW_VERSION, versions_view.VERSIONS, search_view.SEARCH, "questions"]
with view_area(view if view in views else views[-1], views), plain_errors():
    if dataset is None:
        address.put(dataset=address.NEW)
        load_form.new_dataset()
    elif not dataset.is_present:
        trash_view.show_gone(dataset)
    elif view == dataset_view.NEW_VERSION:
        load_form.new_version(dataset)
    elif view == versions_view.VERSIONS:
        versions_view.show(dataset)
    elif view == search_view.SEARCH:
        search_view.show(dataset)
    else:
        dataset_view.show(dataset)
trash_view.show_trash(workspace)
