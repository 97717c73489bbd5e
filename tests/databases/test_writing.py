"""A table of scores is written whole or not at all, and costs no other table."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pu_core import InputError
from pu_core.export.score_file import score_table, with_loyal, with_places
from pu_core.io.databases import connections, writing
from pu_core.io.databases.addresses import Request
from pu_core.io.databases.reading import table_names
from pu_core.io.databases.writing import check_target, write_table
from tests.databases.shop import on, tables


def scores(*ids):
    return score_table(pd.Series(ids, name="id"), np.full(len(ids), 0.5), np.ones(len(ids)))


def failing():
    yield scores("new")
    raise InputError("The second half could not be scored.")


def write(address, name, *batches):
    write_table(Request.of(address, name), batches, may_replace=True)


def test_only_a_table_of_scores_is_replaced(database):
    address, execute = database
    write(address, "scores", with_places(with_loyal(scores("a"), np.array([True])), np.array([1]), "id"))
    execute("CREATE TABLE rated AS SELECT customer_id, visits AS score FROM customers")
    execute("CREATE TABLE noted AS SELECT id, score, predicted, 'called' AS note FROM scores")
    execute("CREATE VIEW seen AS SELECT id, score, predicted FROM noted")
    usual = {"postgresql": "public", "mariadb": "shop"}.get(address.partition(":")[0], "main")
    for name in ("customers", f"{usual}.CUSTOMERS", "rated", "noted", "seen"):
        with pytest.raises(InputError, match="is a view" if name == "seen" else "no table of scores"):
            write(address, name, scores("b"))
    assert execute("SELECT count(*) FROM customers") == [(300,)]
    write(address, f"{usual}.Scores", scores("Łódź 😀"), scores("c"))
    assert execute("SELECT * FROM scores") == [("Łódź 😀", 0.5, 1), ("c", 0.5, 1)]
    assert len(table_names(Request.of(address))) == 6


def test_a_table_that_the_command_reads_is_not_replaced(database):
    target = Request.of(database[0], "scores")
    write_table(target, [scores("a")], may_replace=False)
    check_target(target, True, [target.asking("customers").query, Request.of("other.db", "scores").query])
    for source in ("SCORES", "SELECT id FROM scores WHERE predicted = 1"):
        with pytest.raises(InputError, match="is read by this command"):
            check_target(target, True, [target.asking(source).query])


def test_a_table_is_written_whole_or_not_at_all(database):
    address, execute = database
    write(address, "old 5%", scores("replaced"))
    write(address, "old 5%", scores("old"))
    for name in ("new", "old 5%"):
        with pytest.raises(InputError, match="second half"):
            write_table(Request.of(address, name), failing(), may_replace=True)
    assert table_names(Request.of(address)) == ["customers", "old 5%", "orders"]
    assert execute('SELECT id FROM "old 5%"') == [("old",)]


@on("mariadb")
def test_mariadb_keeps_the_old_table_if_it_is_referred_to_or_the_connection_is_lost(database):
    address, execute = database
    execute("CREATE TABLE scores (id int PRIMARY KEY, score double, predicted int)")
    execute("INSERT INTO scores VALUES (7, 0.5, 1)")
    execute("CREATE TABLE calls (id int, FOREIGN KEY (id) REFERENCES scores (id))")

    def cut_off():
        yield scores("new")
        ((writer,),) = execute("SELECT trx_mysql_thread_id FROM information_schema.innodb_trx")
        execute(f"KILL {writer}")
        yield scores("newer")

    for batches, cause in ((cut_off(), "lost midway|killed"), ([scores("new")], "foreign key")):
        with pytest.raises(InputError, match=cause):
            write_table(Request.of(address, "scores"), batches, may_replace=True)
        assert execute("SELECT id FROM scores") == [(7,)]
        assert table_names(Request.of(address)) == ["calls", "customers", "orders", "scores"]


@on("mariadb")
def test_an_unknown_server_that_commits_new_tables_gets_whole_ones_and_replaces_none(database, monkeypatch):
    address, execute = database
    monkeypatch.setattr(writing, "MYSQL", ())
    write(address, "old", scores("old"))
    for name, cause in (("new", "second half"), ("old", "would lose it")):
        with pytest.raises(InputError, match=cause):
            write_table(Request.of(address, name), failing(), may_replace=True)
    assert table_names(Request.of(address)) == ["customers", "old", "orders"]
    assert execute("SELECT id FROM old") == [("old",)]


def test_a_temporary_table_is_refused(database):
    address, _ = database
    for name in ("temp.x", "TEMP.main.x", "pg_temp.x", "memory.x", "main.", "#x"):
        with pytest.raises(InputError, match="lasting"):
            check_target(Request.of(address, name), may_replace=False)
    if address.startswith("postgres"):
        with pytest.raises(InputError, match="do not last"):
            check_target(Request.of(f"{address}?options=-csearch_path%3Dpg_temp", "x"), may_replace=False)


@on("duckdb", "postgres")
def test_a_table_goes_to_a_schema_that_exists(database):
    address, execute = database
    execute("CREATE SCHEMA sales")
    write(address, "Sales.scores", scores("a"))
    write(address, "sales.scores", scores("b"))
    assert execute("SELECT id FROM sales.scores") == [("b",)]
    execute("DROP SCHEMA sales CASCADE")


@on("sqlite")
def test_what_a_killed_writer_left_in_sqlite_is_rolled_back(database, monkeypatch):
    address, execute = database
    # With so small a cache, changed pages reach the file before the commit.
    script = "import os, sqlite3; c = sqlite3.connect('shop.db'); c.execute('PRAGMA cache_size = 1'); "
    subprocess.run([sys.executable, "-c", script + "c.execute('DELETE FROM orders WHERE 1'); os._exit(0)"])
    assert Path("shop.db-journal").exists()
    connect = sqlite3.connect
    with monkeypatch.context() as patch:  # as for a user who may not write to the file
        patch.setattr(sqlite3, "connect", lambda name, *a, **k: connect(name.replace("=rw", "=ro"), *a, **k))
        with pytest.raises(InputError, match="was stopped while it wrote"):
            table_names(Request.of(address))
    assert table_names(Request.of(address)) == ["customers", "orders"]
    assert not Path("shop.db-journal").exists()
    assert execute("SELECT count(*) FROM orders") == [(len(tables()["orders"]),)]


@on("sqlite")
def test_a_locked_sqlite_file_is_called_locked(database, monkeypatch):
    address, _ = database
    monkeypatch.setattr(connections, "_LOCK_SECONDS", 0)
    with closing(sqlite3.connect(address, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(InputError, match="locked by another program"):
            write(address, "scores", scores("a"))
        other.executescript("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="locked by another program"):
            table_names(Request.of(address))


@on("duckdb")
def test_a_locked_duckdb_file_is_called_locked(database):
    script = "import duckdb, sys; held = duckdb.connect('shop.db'); print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match="locked by another program"):
            table_names(Request.of(database[0]))
