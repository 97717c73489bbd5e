"""Files that go with the table: known positives, loyal rows, edges, and saved settings."""

from dataclasses import replace

import streamlit as st

from pages.components.common import session
from pages.components.common.session import OpenTable
from pages.components.common.text import literal, plain_errors
from pages.components.data.file_form import Chosen, ask_list
from pu_core.data import roles
from pu_core.data.attachments.joining import join
from pu_core.data.roles import KNOWN, LOYAL
from pu_core.io.images.pictures import PICTURE
from pu_core.io.tables.formats import NO_HEADER
from pu_core.io.tables.reader import Table
from pu_core.workspace.saved_spec import on_new_data
from pu_core.workspace.store import Workspace

_LISTS = "A list of IDs, or a table of rows with the same columns; for images, a folder or ZIP."


def show(table: OpenTable, source: str) -> OpenTable:
    """The table as these files leave it."""
    own = f"more-{table.source}"
    unlabeled = table.spec is None and roles.suggest_label(session.profiles(table.source)) is None
    with st.expander(
        "Add a second file: known positives, loyal customers, links or saved settings", unlabeled, key=own
    ):
        positives, loyal, links, settings = st.tabs(
            ["Known positives", "Loyal customers", "Links", "Saved settings"]
        )
        with positives:
            lists = {KNOWN: ask_list(source, "The known positives", f"{own}-known", _LISTS)}
            columns = [name for name in session.cells(table.source) if name != PICTURE]
            id_column = st.selectbox(
                "Match IDs in", columns, None, placeholder="Work it out", key=f"{own}-id", width=320
            )
        with loyal:
            st.caption(
                "To find those who are interested but not loyal yet, add the interested who are loyal."
            )
            lists[LOYAL] = ask_list(source, "The interested and loyal", f"{own}-loyal", _LISTS)
        with links:
            st.caption(
                "If rows are linked, as by payments or citations, their neighbours help to judge them."
            )
            edges = ask_list(
                source, "An edge list", f"{own}-edges", "Two columns of IDs, a row for each link."
            )
        with settings:
            saved = st.file_uploader(
                "Settings that you downloaded on the Use page", "json", key=f"{own}-saved"
            )

    # Widgets are emptied by a visit to another page, so only a new choice counts, and not its absence.
    chosen = {column: file for column, file in lists.items() if file}
    with plain_errors():
        if chosen and _is_new(f"{own}-lists", (chosen, id_column)):
            with st.spinner("Matching…"):
                table = _joined(table, chosen, id_column)
            st.session_state[f"{own}-lists"] = (chosen, id_column)
        if edges and _is_new(f"{own}-graph", edges):
            listed = edges.read(header_row=NO_HEADER)
            table.edges = Workspace.open().add_table(listed.cells, listed.name)
            st.session_state[f"{own}-graph"] = edges
        if saved and _is_new(f"{own}-spec", (saved.file_id, table.digest)):
            spec = on_new_data(
                saved.getvalue(), saved.name, session.cells(table.digest), table.name, bool(table.edges)
            )
            session.mend(replace(spec.data, table=table.digest))
            st.session_state.update(
                {"draft": spec, "method": spec.method, f"{own}-spec": (saved.file_id, table.digest)}
            )
    for joined in table.joins:
        if joined.report:
            (st.success if joined.is_clean else st.warning)(literal(joined.report))
    return table


def _is_new(name: str, request: object) -> bool:
    return bool(st.session_state.get(name) != request)


def _joined(table: OpenTable, chosen: dict[str, Chosen], id_column: str | None) -> OpenTable:
    earlier = {joined.column for joined in table.joins}
    start, joins = (table.source, []) if earlier <= set(chosen) else (table.digest, list(table.joins))
    cells = session.cells(start)
    originals = None if table.originals is None else table.originals.head(len(cells))
    merged = Table(table.name, cells, (), table.skipped, originals=originals)
    for column, file in chosen.items():
        merged = replace(merged, cells=merged.cells.drop(columns=column, errors="ignore"))
        joined = join(merged, file.read, column, id_column, table.spec.label if table.spec else None)
        merged, id_column = joined.table, joined.id_column
        joins.append(joined)
    digest = Workspace.open().add_table(merged.cells, table.name)
    kept = table.spec if table.spec and KNOWN not in chosen else None
    return session.remember(
        replace(
            table,
            digest=digest,
            skipped=merged.skipped,
            originals=merged.originals,
            joins=tuple(joins),
            spec=kept and replace(kept, table=digest, loyal=LOYAL),
        )
    )
