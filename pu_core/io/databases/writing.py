"""Writing a table of scores to a database: whole or not at all, and never in place of other data."""

import itertools
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.io.databases.addresses import Query, Request
from pu_core.io.databases.connections import (
    MYSQL,
    duckdb_connection,
    kind_of,
    plain_failures,
    sqlalchemy_connection,
)
from pu_core.io.databases.reading import Tables, chosen_table, duckdb_name, duckdb_tables, sqlalchemy_tables
from pu_core.io.tables.formats import DUCKDB
from pu_core.locations import ALL_PATHS
from pu_core.preparing.score_columns import is_score_file

if TYPE_CHECKING:
    from sqlalchemy import Connection, Table

_ROLLS_BACK_TABLES = ("sqlite", "postgresql", "mssql")  # elsewhere, CREATE and DROP commit
_REMEDY = "Nothing was written."


@dataclass(frozen=True)
class _Destination:
    schema: str | None
    name: str
    exists: bool


def check_target(target: Request, may_replace: bool, sources: Iterable[Query] = ()) -> None:
    """Refuse now what would fail, or destroy data, after all the work. `sources` are what is being read."""
    _destination(target, may_replace, sources)


def write_table(target: Request, batches: Iterable[pd.DataFrame], may_replace: bool) -> None:
    """A name with a dot is of a table in that schema."""
    destination = _destination(target, may_replace)
    write = _to_duckdb if kind_of(target.query, ALL_PATHS) == DUCKDB else _to_sqlalchemy
    with plain_failures(target, _REMEDY):
        write(target, destination, batches)


def _destination(target: Request, may_replace: bool, sources: Iterable[Query] = ()) -> _Destination:
    query = target.query
    with plain_failures(target, _REMEDY):
        if kind_of(query, ALL_PATHS) == DUCKDB:
            destination, tables, columns = _in_duckdb(query)
        else:
            destination, tables, columns = _in_sqlalchemy(target, may_replace)
    if not destination.exists:
        return destination
    subject = f"{listing([destination.name])} in {query.place}"
    if columns is None:
        raise InputError(f"{subject} is a view, so it is not replaced. Choose another name.")
    if not is_score_file(columns):
        raise InputError(
            f"{subject} is no table of scores, so it is not replaced: it has the columns {listing(columns)}. "
            "Choose another name."
        )
    if any(_reads(source, destination, tables) for source in sources if source.shares_database(query)):
        raise InputError(f"{subject} is read by this command, so it is not replaced. Choose another name.")
    if not may_replace:
        raise InputError(f"{subject} exists already. Choose another name, or replace it (--replace).")
    return destination


def _reads(source: Query, table: _Destination, tables: Tables) -> bool:
    if source.sql:
        return bool(re.search(rf"(?i)(?<!\w){re.escape(table.name)}(?!\w)", source.sql))
    return chosen_table(source, tables) == (table.schema, table.name)


def _in_duckdb(query: Query) -> tuple[_Destination, Tables, list[str] | None]:
    """With the database's tables, and the destination's columns if it is an ordinary table."""
    with duckdb_connection(query.database, read_only=True) as connection:
        here = "database_name = current_database()"
        schemas = connection.execute(f"SELECT schema_name FROM duckdb_schemas() WHERE {here}").fetchall()
        tables = duckdb_tables(connection)
        found = _located(query, tables, [name for (name,) in schemas], "main")
        columns = connection.execute(
            "SELECT column_name FROM duckdb_columns() JOIN duckdb_tables() t USING (table_oid) "
            f"WHERE t.{here} AND t.schema_name = ? AND t.table_name = ? ORDER BY column_index",
            [found.schema, found.name],
        ).fetchall()
        return found, tables, [name for (name,) in columns] or None


def _in_sqlalchemy(target: Request, may_replace: bool) -> tuple[_Destination, Tables, list[str] | None]:
    from sqlalchemy import inspect

    with sqlalchemy_connection(target, read_only=True) as connection:
        inspector, dialect = inspect(connection), connection.dialect.name
        usual = "main" if dialect == "sqlite" else inspector.default_schema_name
        tables = sqlalchemy_tables(connection)
        found = _located(target.query, tables, inspector.get_schema_names(), usual)
        if found.exists and may_replace and dialect not in (*_ROLLS_BACK_TABLES, *MYSQL):
            raise InputError(
                f"On {dialect}, a failure while replacing a table would lose it. Choose a new name."
            )
        if found.name not in inspector.get_table_names(found.schema):
            return found, tables, None
        return found, tables, [each["name"] for each in inspector.get_columns(found.name, found.schema)]


def _located(query: Query, tables: Tables, schemas: list[str], usual: str | None) -> _Destination:
    """The table of that name in any letter case, or else a new one. No temporary schema is in `schemas`."""
    wanted = str(query.table)
    in_full = {f"{schema or usual}.{name}": (schema, name) for schema, name in tables.values()}
    if old := _alike(wanted, [*tables, *in_full]):
        return _Destination(*(in_full | tables)[old], exists=True)
    prefix, _, name = wanted.rpartition(".")
    if not name.strip() or name.startswith("#"):  # SQL Server's mark of a temporary table
        raise InputError(f"{listing([wanted])} is no name for a lasting table. Begin it with a letter.")
    if prefix and not _alike(prefix, schemas):
        raise InputError(
            f"{query.place} has no lasting schema {listing([prefix])}. Give a name without a dot, or begin "
            f"it with one of {listing(schemas)}."
        )
    if not prefix and usual and not _alike(usual, schemas):
        raise InputError(f"New tables of {query.place} do not last. Name a schema, as in SCHEMA.{name}.")
    return _Destination(_alike(prefix, schemas), name, exists=False)


def _alike(wanted: str, names: list[str]) -> str | None:
    alike = [name for name in names if name.lower() == wanted.lower()]
    return wanted if wanted in alike else next(iter(alike), None)


def _to_duckdb(target: Request, destination: _Destination, batches: Iterable[pd.DataFrame]) -> None:
    import pyarrow

    name = duckdb_name(destination.schema, destination.name)
    create = f"CREATE OR REPLACE TABLE {name} AS" if destination.exists else f"CREATE TABLE {name} AS"
    with duckdb_connection(target.query.database) as connection:
        connection.begin()
        for number, batch in enumerate(batches):
            connection.register("batch", pyarrow.Table.from_pandas(batch, preserve_index=False))
            action = create if number == 0 else f"INSERT INTO {name}"
            connection.execute(f"{action} SELECT * FROM temp.batch")
        connection.commit()


def _to_sqlalchemy(target: Request, destination: _Destination, batches: Iterable[pd.DataFrame]) -> None:
    from sqlalchemy import BigInteger, Column, Double, MetaData, Table, Text

    batches = iter(batches)
    first = next(batches)
    batches = itertools.chain([first], batches)
    types = {"i": BigInteger, "f": Double}
    columns = (Column(each, types.get(first[each].dtype.kind, Text), quote=True) for each in first)
    table = Table(
        destination.name, MetaData(), *columns, schema=destination.schema, quote=True, quote_schema=True
    )
    with sqlalchemy_connection(target, read_only=False) as connection:
        dialect = connection.dialect.name
        if dialect in MYSQL:
            _swap_in(connection, table, batches, destination.exists)
        elif dialect in _ROLLS_BACK_TABLES:
            if dialect == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            if destination.exists:
                table.drop(connection)
            table.create(connection)
            _fill(connection, table, batches)
        else:
            table.create(connection)
            try:
                _fill(connection, table, batches)
            except BaseException:
                _discard(connection, table)
                raise


def _swap_in(connection: "Connection", table: "Table", batches: Iterable[pd.DataFrame], exists: bool) -> None:
    """MySQL commits a CREATE or a DROP at once, but renames several tables in one step."""
    from sqlalchemy import MetaData
    from sqlalchemy.exc import SQLAlchemyError

    def rename(*moves: tuple["Table", "Table"]) -> None:
        quoted = connection.dialect.identifier_preparer.format_table
        connection.exec_driver_sql(
            "RENAME TABLE " + ", ".join(f"{quoted(source)} TO {quoted(goal)}" for source, goal in moves)
        )

    mark = secrets.token_hex(4)
    new, old = (table.to_metadata(MetaData(), name=f"pu_studio_{age}_{mark}") for age in ("new", "old"))
    if table.schema or connection.exec_driver_sql("SELECT @@character_set_database").scalar() != "utf8mb4":
        new.dialect_options[connection.dialect.name]["charset"] = "utf8mb4"  # no other holds every ID
    new.create(connection)
    try:
        _fill(connection, new, batches)
        if not exists:
            rename((new, table))
            return
        rename((table, old), (new, table))
        try:
            old.drop(connection)
        except SQLAlchemyError:  # as when another table refers to it
            rename((table, new), (old, table))
            raise
    except BaseException:
        _discard(connection, new)
        raise


def _fill(connection: "Connection", table: "Table", batches: Iterable[pd.DataFrame]) -> None:
    for batch in filter(len, batches):
        connection.execute(table.insert(), batch.astype(object).where(batch.notna(), None).to_dict("records"))
    connection.commit()


def _discard(connection: "Connection", table: "Table") -> None:
    """A lost connection opens again after the rollback. The first failure is the one to tell of."""
    from sqlalchemy.exc import SQLAlchemyError

    with suppress(SQLAlchemyError):
        connection.rollback()
        table.drop(connection)
        connection.commit()
