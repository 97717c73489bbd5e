"""Renaming or deleting a run or a data set, taking that back, and emptying the trash."""

from functools import partial

import streamlit as st

from pages.components.common import address
from pages.components.common.actions import button, tell
from pages.components.common.forms import bound
from pages.components.common.text import literal
from pu_core.errors import counted
from pu_core.studio.base import Item
from pu_core.studio.workspace import Workspace


def offer_deleting(item: Item, consequence: str = "") -> None:
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{item.id}"):
        st.markdown(f"**{literal(item.name)}** moves to the trash, from where you can bring it back.")
        if consequence:
            st.warning(consequence)
        button(f"Delete this {item.noun}", item.delete, f"trash-{item.id}", type="primary")


def offer_renaming(item: Item) -> None:
    with st.popover("Rename", icon=":material/edit:", key=f"rename-{item.id}"):
        st.text_input("Name", **bound(f"name-{item.id}", item.name, item.rename))


def show_gone(item: Item) -> None:
    """In place of something that the address names. The page never moves on to another by itself."""
    if not item.is_in_trash:
        st.warning(
            f"This {item.noun} was deleted, or belongs to another workspace.", icon=":material/delete:"
        )
        return
    st.warning(
        f"This {item.noun} was deleted: **{literal(item.name)}** is in the trash. "
        f"{literal(item.deletion_in_words)}.",
        icon=":material/delete:",
    )
    button("Undo", item.restore, f"undo-{item.id}", type="primary", icon=":material/undo:")


def show_trash(workspace: Workspace) -> None:
    items = workspace.trash()
    # What was restored keeps its line, so that no other Restore slides under the pointer.
    earlier = [] if address.is_page_new() else st.session_state.get("trash-lines", [])
    lines = st.session_state["trash-lines"] = [
        item for item in dict.fromkeys([*earlier, *items]) if item in items or item.is_present
    ]
    if not items:
        return
    with st.expander(f"Trash ({len(items):,})", icon=":material/delete:", key="trash"):
        for item in lines:
            runs = f", with {counted(items[item], 'run')}" if items.get(item) else ""
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{literal(item.name)}** ({item.noun}{runs})", width="stretch")
                st.caption(literal(item.deletion_in_words), width="content")
                is_back = item not in items
                button(
                    "Is back" if is_back else "Restore", item.restore, f"restore-{item.id}", disabled=is_back
                )
        with st.popover("Empty the trash"):
            st.markdown("This cannot be undone. Your own files are not touched.")
            label = f"Delete {counted(len(items), 'item')} for good"
            button(
                label, partial(_empty, workspace, list(items)), f"empty-{hash(tuple(items))}", type="primary"
            )


def _empty(workspace: Workspace, items: list[Item]) -> None:
    workspace.empty_trash(items)
    tell("The trash was emptied.")
