"""Deleting a run or a data set, taking that back, and emptying the trash."""

from functools import partial

import streamlit as st

from pages.components.common import session
from pages.components.common.actions import guarded, tell
from pages.components.common.forms import bound
from pages.components.common.text import literal
from pu_core.errors import counted
from pu_core.workspace.folders import NamedFolder
from pu_core.workspace.store import Workspace
from pu_core.workspace.trash import Trash


def offer_deleting(item: NamedFolder, consequence: str = "") -> None:
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{item.id}"):
        st.markdown(f"**{literal(item.name())}** moves to the trash, from where you can bring it back.")
        if consequence:
            st.warning(consequence)
        put = partial(Trash(Workspace.open()).put, item)
        st.button(f"Delete this {item.noun}", type="primary", on_click=guarded(put), key=f"trash-{item.id}")


def offer_renaming(item: NamedFolder) -> None:
    with st.popover("Rename", icon=":material/edit:", key=f"rename-{item.id}"):
        st.text_input("Name", **bound(f"name-{item.id}", item.name(), item.rename))


def show_gone(item: NamedFolder) -> None:
    """In place of something that the address names. The page never moves on to another by itself."""
    if not item.exists():
        st.warning(
            f"This {item.noun} was deleted, or belongs to another workspace.", icon=":material/delete:"
        )
        return
    st.warning(
        f"This {item.noun} was deleted: **{literal(item.name())}** is in the trash.", icon=":material/delete:"
    )
    restore = partial(Trash(Workspace.open()).restore, item)
    st.button(
        "Undo", type="primary", icon=":material/undo:", on_click=guarded(restore), key=f"undo-{item.id}"
    )


def show_trash() -> None:
    trash = Trash(Workspace.open())
    if not (items := trash.items()):
        return
    with st.expander(f"Trash ({len(items):,})", icon=":material/delete:", key="trash"):
        for item in items:
            runs = f", with {counted(len(taken), 'run')}" if (taken := trash.taken_along(item)) else ""
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{literal(item.name())}** ({item.noun}{runs})", width="stretch")
                st.button("Restore", on_click=guarded(partial(trash.restore, item)), key=f"restore-{item.id}")
        with st.popover("Empty the trash"):
            st.markdown("This cannot be undone. Your own files are not touched.")
            label, shown = f"Delete {counted(len(items), 'item')} for good", hash(tuple(items))
            st.button(
                label, type="primary", on_click=guarded(partial(_empty, trash, items)), key=f"empty-{shown}"
            )


def _empty(trash: Trash, items: list[NamedFolder]) -> None:
    trash.empty(items)
    session.forget_data()
    tell("The trash was emptied.")
