"""Keeping a query from writing: by the database's own means, and by refusing what those let through."""

import re
import sqlite3
from typing import TYPE_CHECKING

from pu_core.errors import InputError, listing
from pu_core.io.databases.connections import MYSQL

if TYPE_CHECKING:
    from sqlalchemy import Connection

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
