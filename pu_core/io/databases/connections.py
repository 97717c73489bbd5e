"""Opening a database, and turning its failures into plain messages."""

import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pu_core.errors import InputError
from pu_core.io.databases.addresses import PASSWORD_VARIABLE, Query, Request
from pu_core.io.tables.formats import database_kind
from pu_core.locations import PathAllowlist

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection
    from sqlalchemy import Connection, Engine

SERVER = "server"
MYSQL = ("mysql", "mariadb")
_CONNECT_SECONDS = 10
_LOCK_SECONDS = 5
_LOCKED = "database is locked|Could not set lock|used by another process"
_EXTRAS = {"psycopg": "postgres", "pymysql": "mysql"}  # by the driver that each installs
# They would let a query be several statements, or commit half of a table.
_IGNORED_OPTIONS = ("autocommit", "client_flag")


def file_kind(path: Path) -> str | None:
    """SQLITE or DUCKDB, if it is such a file."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return database_kind(file.read(100))
    return None


def kind_of(query: Query, allowlist: PathAllowlist) -> str:
    """SQLITE, DUCKDB or SERVER, if the visitor may open it."""
    if query.is_server:
        if allowlist.folders is not None:
            raise InputError(
                "This dashboard is served to other computers, and so connects to no database servers. Export "
                "the table, and upload it."
            )
        return SERVER
    if kind := file_kind(allowlist.checked(Path(query.database))):
        return kind
    raise InputError(f"There is no SQLite or DuckDB file at {query.database}. Check the path.")


@contextmanager
def duckdb_connection(
    path: str = ":memory:", read_only: bool = False, **config: Any
) -> Iterator["DuckDBPyConnection"]:
    """It reaches no other file, and downloads no extension."""
    import duckdb

    extensions = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with (
        tempfile.TemporaryDirectory() as spill,
        duckdb.connect(config={**extensions, "temp_directory": spill, **config}) as connection,
    ):
        # Attached, a file can be open in two tabs at once.
        if path != ":memory:":
            quoted = path.replace("'", "''")
            options = "TYPE duckdb, READ_ONLY" if read_only else "TYPE duckdb"
            connection.execute(f"ATTACH '{quoted}' AS source ({options}); USE source")
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        yield connection


@contextmanager
def sqlalchemy_connection(request: Request, read_only: bool) -> Iterator["Connection"]:
    """To a SQLite file or a server. Whatever is not committed is rolled back."""
    from sqlalchemy.exc import SQLAlchemyError

    engine = _server(request) if request.query.is_server else _sqlite(request.query, read_only)
    try:
        connection = engine.connect()
    except (SQLAlchemyError, TypeError, ValueError) as error:
        if not request.query.is_server:
            raise
        raise _not_connected(request, error) from None
    with closing(connection):
        try:
            yield connection
        finally:
            _drop_unread_rows(connection)


@contextmanager
def plain_failures(request: Request, remedy: str) -> Iterator[None]:
    """No error keeps its cause, in which a driver may quote the password."""
    import duckdb
    import pyarrow
    from sqlalchemy.exc import SQLAlchemyError

    place = request.query.place
    try:
        yield
    except (SQLAlchemyError, sqlite3.Error, duckdb.Error, pyarrow.ArrowException, OSError) as error:
        if getattr(error, "connection_invalidated", False):
            raise InputError(
                f"The connection to {place} was lost midway. Nothing was kept; try again."
            ) from None
        cause = _cause(request, error)
        if not request.query.is_server and re.search(_LOCKED, cause):
            raise InputError(
                f"{place} is locked by another program. Close that, or let it finish, and try again."
            ) from None
        raise InputError(f"{place} answered: {cause}. {remedy}") from None


def _sqlite(query: Query, read_only: bool) -> "Engine":
    from sqlalchemy import NullPool, create_engine

    def connect(mode: str) -> sqlite3.Connection:
        uri = f"{Path(query.database).as_uri()}?mode={mode}"
        # Left to itself, the driver would commit a new table before its rows.
        return sqlite3.connect(uri, _LOCK_SECONDS, uri=True, isolation_level=None)

    def look(mode: str) -> None:
        with closing(connect(mode)) as connection:
            connection.execute("PRAGMA schema_version")

    try:
        look("ro")
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_ROLLBACK:
            raise
        try:
            look("rw")  # only a writer can undo what a killed writer left half done
        except sqlite3.Error:
            raise InputError(
                f"A program was stopped while it wrote to {query.place}, and undoing that needs the right to "
                "write there. Open it once as a user who has it, and do not delete its -journal file."
            ) from None
    return create_engine(
        "sqlite://", creator=lambda: connect("ro" if read_only else "rw"), poolclass=NullPool
    )


def _server(request: Request) -> "Engine":
    from sqlalchemy import NullPool, create_engine
    from sqlalchemy.exc import ArgumentError

    url = request.url.difference_update_query(_IGNORED_OPTIONS)
    backend = url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        backend = "postgresql"
        timeout = url.query.get("connect_timeout", str(_CONNECT_SECONDS))
        url = url.set(drivername="postgresql+psycopg").update_query_dict({"connect_timeout": timeout})
    elif url.drivername in MYSQL:
        url = url.set(drivername=f"{backend}+pymysql")
    driver = url.drivername.partition("+")[2]
    try:
        options = _pymysql_options() if driver == "pymysql" else {}
        return create_engine(url, poolclass=NullPool, hide_parameters=True, connect_args=options)
    except ImportError as error:
        if driver in _EXTRAS:
            remedy = f'In the folder of PU Studio, run: pip install ".[{_EXTRAS[driver]}]"'
        else:
            remedy = f"Install the Python package that provides {error.name or 'it'}."
        raise InputError(f"The driver for {backend} is not installed. {remedy}") from None
    except (TypeError, ValueError) as error:
        raise _not_connected(request, error) from None
    except ArgumentError:
        raise InputError(
            f"SQLAlchemy knows no database of the kind {url.drivername}. Check the URL, or install its "
            "dialect."
        ) from None


def _pymysql_options() -> dict[str, Any]:
    """A BIT is a number or a yes-or-no, which the driver would give as bytes."""
    from pymysql.constants import FIELD_TYPE
    from pymysql.converters import conversions

    return {"conv": {**conversions, FIELD_TYPE.BIT: int.from_bytes}}


def _drop_unread_rows(connection: "Connection") -> None:
    """Before closing, PyMySQL would fetch the rest of a result: for a preview, the whole table."""
    if connection.dialect.driver == "pymysql" and not connection.invalidated:
        result: Any = getattr(connection.connection.driver_connection, "_result", None)
        if getattr(result, "unbuffered_active", False):
            result.unbuffered_active = False
            connection.invalidate()


def _not_connected(request: Request, error: Exception) -> InputError:
    cause = _cause(request, error)
    place = request.query.place
    if "password" in cause.lower() or "access denied" in cause.lower():
        return InputError(
            f"{place} refused the user name or the password. Give the password with the address, or, for the "
            f"main table's server, in {PASSWORD_VARIABLE}."
        )
    return InputError(
        f"Cannot connect to {place}: {cause}. Check the address, and that the server is running."
    )


def _cause(request: Request, error: Exception) -> str:
    error = getattr(error, "orig", None) or error
    is_numbered = len(error.args) == 2 and isinstance(error.args[0], int) and not isinstance(error, OSError)
    text = request.scrubbed(str(error.args[1] if is_numbered else error))
    return (text.strip().splitlines() or [type(error).__name__])[0][:300].rstrip(".!")
