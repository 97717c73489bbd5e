"""The tables that the workspace holds: open one again, or delete it."""

import streamlit as st

from pages.components.common import session
from pages.components.common.session import OpenTable
from pu_core.errors import counted
from pu_core.workspace.spec import spec_of
from pu_core.workspace.store import Workspace
from pu_core.workspace.stored_data import StoredTable, stored_tables


def show() -> None:
    tables = {table.digest: table for table in stored_tables(Workspace.open())}
    if not tables:
        st.caption("A copy of each table that you load is kept here. There is none yet.")
        return

    def describe(digest: str) -> str:
        table = tables[digest]
        size = f"{max(table.path.stat().st_size / 1e6, 0.1):,.1f} MB"
        return f"{table.name}  ·  {size}  ·  {counted(len(table.runs), 'run')}"

    with st.container(horizontal=True, vertical_alignment="bottom"):
        table = tables[st.selectbox("A table that you loaded earlier", tables, format_func=describe)]
        st.button("Open", on_click=_open, args=(table,))
        with st.popover("Delete", icon=":material/delete:", key=f"delete-{table.digest}"):
            users = counted(len(table.runs), "run")
            st.markdown(
                f"**It is used by {users}**, which would go with it." if table.runs else "No run uses it."
            )
            st.caption("Your own file is not touched.")
            st.button(
                f"Delete it and {users}" if table.runs else "Delete this copy",
                type="primary",
                on_click=_delete,
                args=(table,),
            )


def _open(table: StoredTable) -> None:
    if table.runs:
        session.open_data(spec_of(table.runs[0]).data)
    else:
        session.remember(OpenTable(table.digest, table.name))


def _delete(table: StoredTable) -> None:
    table.delete(with_runs=True)
    if (current := st.session_state.get("table")) and table.digest in (
        current.digest,
        current.source,
        current.edges,
    ):
        del st.session_state["table"]
