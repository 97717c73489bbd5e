"""Choosing a table or a query of a database. A password stays in this tab's memory, and nowhere else."""

import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from pages.components.common import address as page_address
from pages.components.common import session
from pages.components.common.actions import guarded
from pages.components.common.forms import bound
from pages.components.common.waiting import once
from pu_core.data.definition import DatasetDefinition
from pu_core.errors import InputError
from pu_core.io.databases.addresses import PASSWORD_VARIABLE, Query, Request

_TABLE, _QUERY = "A table", "A query"


def request_for(query: Query) -> Request:
    """With the secrets that this tab was given for its database."""
    return replace(_secrets().get(query.database, Request(query)), query=query)


def refresh_requests(definition: DatasetDefinition) -> Callable[[Query], Request]:
    """As `request_for`, with the variable's password for the server of this data set's main table."""
    return lambda query: request_for(query).with_variable(definition.source.query, definition.queries)


def start_at(query: Query | None) -> None:
    """Offer a data set's own database first."""
    if query and "database" not in st.session_state:
        with suppress(InputError):
            _set_address(query.database)  # which hides any secret that is stored in it


def ask(key: str) -> tuple[str, Request] | None:
    """Once the user has taken one: what tells it from any other, and the request."""
    left, right = st.columns([3, 1])
    address = st.session_state.get("database", "")
    left.text_input(
        "A SQLite or DuckDB file's full path, or a server's URL",
        placeholder="postgresql://user@host:5432/name",
        help="It is only read. Nothing in it is changed.",
        **bound(f"{key}-address", address, _set_address),
    )
    if not address:
        return None
    request, sources = request_for(Query(address)), session.workspace().sources()
    with right:
        ask_password(request, key)
    # Asked again on each visit, since the database gains tables and rows meanwhile.
    asked = (request, key, page_address.visit())
    names = once("tables", asked, partial(sources.tables_of, request), "Connecting…")
    if not (query := _ask_query(key, address, names)):
        return None
    request = request_for(query)
    taken = st.session_state.get(f"{key}-taken-query")
    if taken and taken[1] == request:
        return taken
    rows = once("preview", (asked, request), partial(sources.first_rows, request), "Asking…")
    st.dataframe(rows, height=215, hide_index=True)
    st.button(
        "Read all its rows",
        type="primary",
        key=f"{key}-take",
        on_click=lambda: st.session_state.update({f"{key}-taken-query": (secrets.token_hex(4), request)}),
    )
    return None


def ask_password(request: Request, key: str) -> None:
    """An address is tried as soon as it is typed, so the variable's password goes there only on a click."""
    query, field = request.query, f"{key}-password"

    def keep(password: str | None) -> None:
        _secrets()[query.database] = replace(request, password=password or None)

    def save() -> None:
        typed, st.session_state[field] = st.session_state[field], ""
        if not request.lacks_options:
            keep(typed)
        elif (whole := Request.of(typed.strip(" '\""))).query.database == query.database:
            _secrets()[query.database] = whole
        else:
            raise InputError("That is not the URL that was read before. Give it with the same options.")

    if not query.is_server:
        return
    st.text_input(
        "Its whole URL" if request.lacks_options else "Password",
        type="password",
        placeholder="Given" if request.password and not request.lacks_options else "",
        help="It is never stored.",
        autocomplete="off",
        key=field,
        on_change=guarded(save),
    )
    if not request.password and (password := os.environ.get(PASSWORD_VARIABLE)):
        st.button(
            "Use the variable",
            type="tertiary",
            help=f"Send the password in {PASSWORD_VARIABLE} to this server.",
            key=f"{key}-variable",
            on_click=guarded(lambda: keep(password)),
        )


def _secrets() -> dict[str, Request]:
    return st.session_state.setdefault("database-secrets", {})


def _set_address(text: str) -> None:
    """A password that was typed into the URL is taken out of it."""
    request = Request.of(text) if (text := text.strip(" '\"")) else None
    st.session_state.database = request.query.database if request else ""
    if request and (request.password or request.options):
        _secrets()[request.query.database] = request


def _ask_query(key: str, address: str, names: list[str]) -> Query | None:
    line = st.container(horizontal=True, vertical_alignment="bottom")
    way = line.segmented_control("Read", [_TABLE, _QUERY], default=_TABLE, required=True, key=f"{key}-way")
    if way == _TABLE:
        table = line.selectbox("Table", names, None, placeholder="Choose one", key=f"{key}-table")
        return Query(address, table) if table else None
    sql = st.text_area("Query", placeholder="SELECT * FROM customers WHERE …", key=f"{key}-sql")
    return Query(address, sql=sql) if sql.strip() else None
