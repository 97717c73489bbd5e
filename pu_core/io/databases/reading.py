"""A database's tables, and the result of a query as a grid. Nothing here can change a database."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pu_core.errors import InputError, listing
from pu_core.io.databases.addresses import Query, Request
from pu_core.io.databases.connections import (
    MYSQL,
    duckdb_connection,
    kind_of,
    plain_failures,
    sqlalchemy_connection,
)
from pu_core.io.tables.formats import DUCKDB
from pu_core.io.tables.grid import Grid, batch_rows
from pu_core.io.tables.schemas import arrow_grid, object_grid
from pu_core.locations import ALL_PATHS, PathAllowlist
from pu_core.preparing.names import find_column

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection
    from sqlalchemy import Connection


Tables = dict[str, tuple[str | None, str]]  # by the name that users see: its schema, and its own name

_FIRST_ROWS = 100  # a small first batch makes a preview quick
_MOST_ROWS = 50_000
_MYSQL_OWN_SCHEMAS = {"mysql", "performance_schema", "sys"}
_REMEDY = "Check the query; it can only read, and only this database."


def table_names(request: Request, allowlist: PathAllowlist = ALL_PATHS) -> list[str]:
    with plain_failures(request, "Check the database, and your right to read it."):
        if kind_of(request.query, allowlist) == DUCKDB:
            with duckdb_connection(request.query.database, read_only=True) as duck:
                return list(duckdb_tables(duck))
        with sqlalchemy_connection(request, read_only=True) as connection:
            return list(sqlalchemy_tables(connection))


@contextmanager
def query_grid(request: Request, allowlist: PathAllowlist = ALL_PATHS) -> Iterator[Grid]:
    opened = _duckdb_grid if kind_of(request.query, allowlist) == DUCKDB else _sqlalchemy_grid
    with plain_failures(request, _REMEDY), opened(request) as grid:
        yield grid


def duckdb_tables(connection: "DuckDBPyConnection") -> Tables:
    rows = connection.execute(
        "SELECT table_schema, table_name FROM information_schema.tables "
        "WHERE table_catalog = current_database()"
    ).fetchall()
    return {name if schema == "main" else f"{schema}.{name}": (schema, name) for schema, name in sorted(rows)}


def sqlalchemy_tables(connection: "Connection") -> Tables:
    from sqlalchemy import inspect

    inspector = inspect(connection)
    tables: Tables = {}
    others = set(inspector.get_schema_names()) - {inspector.default_schema_name, "information_schema", "main"}
    if connection.dialect.name in MYSQL:
        others -= _MYSQL_OWN_SCHEMAS
    for schema in (None, *sorted(others)):
        names = [*inspector.get_table_names(schema), *inspector.get_view_names(schema)]
        if connection.dialect.name == "postgresql":
            names += inspector.get_materialized_view_names(schema)
        tables |= {f"{schema}.{name}" if schema else name: (schema, name) for name in sorted(names)}
    return tables


def duckdb_name(schema: str | None, table: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in filter(None, ["source", schema, table]))


@contextmanager
def _duckdb_grid(request: Request) -> Iterator[Grid]:
    import duckdb

    query = request.query
    with duckdb_connection(query.database, read_only=True) as connection:
        sql = query.sql or f"SELECT * FROM {duckdb_name(*chosen_table(query, duckdb_tables(connection)))}"
        statements = [statement.type for statement in connection.extract_statements(sql)]
        if statements != [duckdb.StatementType.SELECT]:
            raise not_a_query()
        result = connection.sql(sql)
        batches: Any = result.to_arrow_reader(min(batch_rows(len(result.columns)), _MOST_ROWS))
        yield arrow_grid(batches.schema, batches, query.name)


@contextmanager
def _sqlalchemy_grid(request: Request) -> Iterator[Grid]:
    from sqlalchemy import literal_column, quoted_name, select, table

    query = request.query
    with sqlalchemy_connection(request, read_only=True) as connection:
        chosen = None if query.sql else chosen_table(query, sqlalchemy_tables(connection))
        connection.rollback()
        forbid_writing(connection, query.sql)
        connection.execution_options(stream_results=True)
        result: Any
        if chosen:
            schema, name = (part and quoted_name(part, quote=True) for part in chosen)
            result = connection.execute(
                select(literal_column("*")).select_from(table(name or "", schema=schema))
            )
        else:
            sql = str(query.sql).strip().rstrip(";")
            result = connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
        names = list(result.keys())

        def batches() -> Iterator[list[tuple[object, ...]]]:
            size = _FIRST_ROWS
            while rows := result.fetchmany(size):
                yield list(map(tuple, rows))
                size = min(4 * size, batch_rows(len(names)), _MOST_ROWS)

        grid = object_grid(names, batches(), query.name)
        yield replace(grid, has_date_type=connection.dialect.name != "sqlite")


def chosen_table(query: Query, tables: Tables) -> tuple[str | None, str]:
    if query.table and tables:
        usual = {f"{schema}.{name}": each for name, each in tables.items() for schema in ("main", "public")}
        return usual.get(query.table) or tables[find_column(query.table, tables, "table")]
    if len(tables) == 1:
        return next(iter(tables.values()))
    held = f"the tables {listing(tables, 30)}" if tables else "no tables"
    raise InputError(f"{query.place} has {held}. Name a table or give a query (--table, or --query).")


_SQLITE_READS = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]"""
# Native code need not heed a read-only transaction. If it has effects, it must be declared volatile.
_UNCHECKED_FUNCTIONS = """
    SELECT DISTINCT proname FROM pg_catalog.pg_proc JOIN pg_catalog.pg_language l ON l.oid = prolang
    WHERE provolatile = 'v' AND NOT lanpltrusted AND lower(proname) = ANY(%(names)s)
"""
_HARMLESS_FUNCTIONS = r"random\w*|setseed|system\w*|bernoulli|clock_timestamp|timeofday|\w*uuid\w*"


def forbid_writing(connection: "Connection", sql: str | None) -> None:
    """Begin a transaction that can only read. `sql` is None for a whole table."""
    dialect = connection.dialect.name
    sql = (sql or "select").strip().rstrip(";")
    bare = re.sub(_COMMENT, " ", sql, flags=re.DOTALL).strip("( \t\r\n;")
    if not re.match(r"(?i)(?:select|with|values|table)\b", bare):
        raise not_a_query()
    # These take only one statement: PostgreSQL in a cursor, the others always.
    if ";" in sql and connection.dialect.driver not in ("pysqlite", "psycopg", "pymysql"):
        raise not_a_query()

    if dialect == "sqlite":
        driver = connection.connection.driver_connection
        assert driver is not None
        driver.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _SQLITE_READS else sqlite3.SQLITE_DENY
        )
    elif dialect == "postgresql":
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        _refuse_unchecked_functions(connection, sql)
    elif dialect in MYSQL:
        # Comments are searched too, since MySQL runs some of them.
        if re.search(r"(?is)into\b.*(?:outfile|dumpfile)\b", sql):
            raise InputError("The query would write a file on the server. Leave out its INTO.")
        connection.exec_driver_sql("START TRANSACTION READ ONLY")
    else:
        refuse_writing_words(sql)
        if dialect == "oracle":
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")


def refuse_writing_words(sql: str) -> None:
    """Most servers have no read-only transaction, and SQL Server needs no semicolon between statements."""
    bare = re.sub(f"{_COMMENT}|{_QUOTED}", " ", sql, flags=re.DOTALL)
    words = "into|insert|update|delete|merge|create|alter|drop|grant|commit|exec|execute"
    if found := re.search(rf"(?i)\b(?:{words})\b", bare):
        raise InputError(
            f"The database is only read, but the query has {found[0].upper()}. Leave it out, or quote it if "
            "it is a name."
        )


def not_a_query() -> InputError:
    return InputError(
        "The database is only read, so the query must be one SELECT. Check how it begins and ends."
    )


def _refuse_unchecked_functions(connection: "Connection", sql: str) -> None:
    called = re.findall(r'(\w+)"?\s*(?=\(|--|/\*)', sql.lower())
    names = [name for name in called if not re.fullmatch(_HARMLESS_FUNCTIONS, name)]
    if found := connection.exec_driver_sql(_UNCHECKED_FUNCTIONS, {"names": names}).scalars().all():
        raise InputError(
            f"The query calls {listing(found)}, which could write even in a read-only transaction. Leave it "
            "out; or, if it only reads, make the query a view, and read that."
        )
