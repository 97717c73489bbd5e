"""Writing a table of scores to a database: whole, or not at all."""

import itertools
from collections.abc import Iterable

import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.io.databases.addresses import Request
from pu_core.io.databases.connections import duckdb_connection, kind_of, plain_failures, sqlalchemy_connection
from pu_core.io.databases.reading import duckdb_name, table_names
from pu_core.io.tables.formats import DUCKDB, SQLITE
from pu_core.locations import ALL_PATHS


def existing_table(target: Request, may_replace: bool) -> str | None:
    """The table that has the target's name already, in any letter case. It is refused unless it may go."""
    wanted = str(target.query.table)
    names = table_names(target)
    alike = [name for name in names if name.lower() == wanted.lower()]
    found = wanted if wanted in alike else next(iter(alike), None)
    if found and not may_replace:
        raise InputError(
            f"{target.query.place} has a table {listing([found])} already. Choose another name, or "
            "replace it (--replace)."
        )
    return found


def write_table(target: Request, batches: Iterable[pd.DataFrame], may_replace: bool) -> None:
    """A name with a dot is of a table in that schema."""
    old = existing_table(target, may_replace)
    schema, _, name = (old or str(target.query.table)).rpartition(".")
    kind = kind_of(target.query, ALL_PATHS)
    with plain_failures(target, "Nothing was written."):
        if kind == DUCKDB:
            _to_duckdb(target, duckdb_name(schema or None, name), batches, replace=bool(old))
        else:
            _to_sqlalchemy(target, schema or None, name, batches, replace=bool(old), is_sqlite=kind == SQLITE)


def _to_duckdb(target: Request, name: str, batches: Iterable[pd.DataFrame], replace: bool) -> None:
    import pyarrow

    create = f"CREATE OR REPLACE TABLE {name} AS" if replace else f"CREATE TABLE {name} AS"
    with duckdb_connection(target.query.database) as connection:
        connection.begin()
        for number, batch in enumerate(batches):
            connection.register("batch", pyarrow.Table.from_pandas(batch, preserve_index=False))
            action = create if number == 0 else f"INSERT INTO {name}"
            connection.execute(f"{action} SELECT * FROM temp.batch")
        connection.commit()


def _to_sqlalchemy(
    target: Request,
    schema: str | None,
    name: str,
    batches: Iterable[pd.DataFrame],
    replace: bool,
    is_sqlite: bool,
) -> None:
    from sqlalchemy import BigInteger, Column, Double, MetaData, Table, Text

    batches = iter(batches)
    first = next(batches)
    types = {"i": BigInteger, "f": Double}
    columns = (Column(each, types.get(first[each].dtype.kind, Text), quote=True) for each in first)
    table = Table(name, MetaData(), *columns, schema=schema, quote=True, quote_schema=True)
    with sqlalchemy_connection(target, read_only=False) as connection:
        if is_sqlite:
            connection.exec_driver_sql("BEGIN")
        if replace:
            table.drop(connection)
        table.create(connection)
        for batch in itertools.chain([first], batches):
            if len(batch):
                connection.execute(table.insert(), batch.to_dict("records"))
        connection.commit()
