"""SQLite, DuckDB and PostgreSQL, by the commands and the reader."""

import socket
import sys
import zipfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from pu_core import InputError
from pu_core.cli import main
from pu_core.data.columns import typed
from pu_core.io.databases.addresses import PASSWORD_VARIABLE, Request
from pu_core.io.databases.reading import table_names
from pu_core.io.databases.writing import write_table
from pu_core.io.sources import read_given
from pu_core.io.tables import grid
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.reader import read_table
from pu_core.locations import PathAllowlist
from pu_core.workspace.datasets.sources import Sources
from pu_core.workspace.results import Results
from tests.databases.shop import PASSWORD, tables

QUICK = ["--method", "biased", "--set", "model=linear", "--prior", "0.4", "--out", "m.pumodel"]


def test_a_table_reads_like_its_csv_and_keeps_its_types(database):
    address, execute = database
    table = read_given(Request.of(address, "CUSTOMERS"))
    expected = read_table(tables()["customers"].to_csv(index=False).encode(), "a.csv").cells
    pd.testing.assert_frame_equal(typed(table.cells), typed(expected))
    assert table.codes == ("customer_id", "postcode")
    execute('CREATE TABLE "a ""b""; drop table orders" AS SELECT 1 AS "x y"')
    assert read_given(Request.of(address, 'a "b"; drop table orders')).cells.to_dict("list") == {"x y": ["1"]}
    assert len(table_names(Request.of(address))) == 3
    sql = "-- the north\nSELECT region, ':a;' AS mark FROM customers WHERE region LIKE 'N%';"
    assert set(read_given(Request.of(address, sql=sql)).cells["region"]) == {"North"}


def test_no_query_changes_anything_or_reaches_a_file(database, tmp_path):
    address, execute = database
    Path("secret.csv").write_text("a\n1\n")
    for sql in (
        "DELETE FROM orders",
        "SELECT 1; DROP TABLE orders",
        "SELECT 1; COMMIT; DROP TABLE orders",
        "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM orders",
        "SELECT * INTO copied FROM orders",
        "ATTACH 'new.db' AS other",
        "VACUUM INTO 'new.db'",
        "COPY orders TO 'new.db'",
        "SELECT * FROM read_csv('secret.csv')",
        "SELECT * FROM 'secret.csv'",
    ):
        with pytest.raises(InputError):
            read_given(Request.of(address, sql=sql))
    assert execute("SELECT count(*) FROM orders") == [(len(tables()["orders"]),)]
    assert table_names(Request.of(address)) == ["customers", "orders"]
    assert not Path("new.db").exists()


def test_bad_requests_give_a_plain_message_and_store_nothing(database, workspace, capsys, monkeypatch):
    address, _ = database
    monkeypatch.setattr(grid, "MAX_ROWS", 1000)
    for options, cause in (
        ([], '"customers", "orders"'),
        (["--table", "clients"], 'no table "clients"'),
        (["--query", "SELECT nothing_here FROM customers"], "nothing_here"),
        (["--query", "SELECT * FROM customers WHERE 1 = 0"], "no rows"),
        (["--query", "SELECT * FROM orders"], "limit of 1,000 rows"),
        (["--table", "customers", "--nonsense", address], "unrecognized"),
    ):
        assert main(["train", address, "--label", "bought", *options, *QUICK]) == 2
        printed = capsys.readouterr().err
        assert cause in printed
        assert "w0rd" not in printed
    assert workspace.content.paths() == workspace.datasets.all() == []


def test_a_whole_job_in_a_database_leaves_no_password(database, workspace, capsys):
    address, execute = database
    query = "SELECT customer_id, visits, postcode FROM customers"
    second = ["--events", "orders", "--cutoff", "2026-01-01", "--exclude", "SELECT '00001' AS customer_id"]
    known = ["--positives", "SELECT customer_id FROM customers WHERE bought = 1", "--save-spec", "s.json"]
    assert main(["train", address, "--query", query, *known, *second, *QUICK, "--json"]) == 0
    results = Results(workspace, workspace.runs()[0])
    assert results.labels.n_labeled == tables()["customers"]["bought"].sum()
    assert results.spec.data.features["postcode"] == "category"
    assert main(["report", results.run.id, "--out", "report.html"]) == 0

    score = ["score", "m.pumodel", address, "--table", "customers", *second, "--out-table"]
    assert main([*score, "My scores"]) == 0
    stored = dict(execute('SELECT customer_id, score FROM "My scores"'))
    assert (len(stored), stored["00000"]) == (299, pytest.approx(results.rows["score"][0]))
    assert main([*score, "my SCORES"]) == main([*score, "customers", "--replace"]) == 2
    assert main([*score, "My scores", "--replace", "--top", "5"]) == 0
    assert execute('SELECT count(*) FROM "My scores"') == [(5,)]

    files = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    everything = [
        *files,
        zipfile.ZipFile("m.pumodel").read("manifest.json"),
        str(capsys.readouterr()).encode(),
    ]
    assert not any(b"w0rd" in content for content in everything)


def test_a_table_is_written_whole_or_not_at_all(database):
    address, execute = database

    def batches():
        yield pd.DataFrame({"id": ["a"], "score": [0.5]})
        raise InputError("The second half could not be scored.")

    for name in ("scores", "orders"):
        with pytest.raises(InputError, match="second half"):
            write_table(Request.of(address, name), batches(), may_replace=True)
    assert table_names(Request.of(address)) == ["customers", "orders"]
    assert execute("SELECT count(*) FROM orders") == [(len(tables()["orders"]),)]


def test_a_refresh_makes_a_new_version_with_the_password_from_the_environment(
    database, workspace, monkeypatch
):
    address, execute = database
    known = ["--positives", "SELECT customer_id FROM customers WHERE bought = 1", "--ignore", "bought"]
    assert main(["train", address, "--table", "customers", *known, *QUICK]) == 0
    (dataset,), sources = workspace.datasets.all(), Sources(workspace.content)
    before = dataset.definition()
    execute("DELETE FROM customers WHERE customer_id < '00100'")
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    dataset.change(sources.refreshing(before, Request))
    now = dataset.definition()
    assert (len(sources.table(now.source).cells), now.choices) == (200, before.choices)
    assert now.source.version != before.source.version
    assert [each.source.table for each in now.attachments] != [
        each.source.table for each in before.attachments
    ]


def test_a_shared_dashboard_opens_no_server_and_only_allowed_files(database, tmp_path):
    request = Request.of(database[0], "customers")
    for address in (database[0], f"sqlite:///{tmp_path}/shop.db"):
        with pytest.raises(InputError, match="served to other computers"):
            read_given(Request.of(address, "customers"), PathAllowlist((tmp_path / "open",)))
    if not request.query.is_server:
        assert len(read_given(request, PathAllowlist((tmp_path,))).cells) == 300


def test_a_servers_failures_are_told_plainly(postgres, workspace):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = f"postgresql://ann:{PASSWORD}@127.0.0.1:{unused.getsockname()[1]}/shop"
        dying = "SELECT n > 3000 AND pg_terminate_backend(pg_backend_pid()) FROM generate_series(1, 9000) n"
        for request, cause in (
            (Request.of(postgres.replace("w0rd", "w1rd"), "t"), "refused the user name or the password"),
            (Request.of(dead, "t"), "Cannot connect"),
            (Request.of(postgres, sql=dying), "lost midway"),
        ):
            with pytest.raises(InputError, match=cause) as caught:
                Sources(workspace.content).load(request, ReadOptions())
            assert "s3cr" not in str(caught.value) + repr(request)
    assert workspace.content.paths() == []


def test_a_missing_driver_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InputError, match=r"pip install .*postgres"):
        table_names(Request.of("postgresql://ann@127.0.0.1:1/shop"))


@pytest.mark.parametrize(
    "url",
    ["postgresql://ann:a@b/c#d@host/shop", "postgres://ann@host/shop?password=a@b/c%23d&sslmode=require"],
)
def test_a_password_is_taken_out_of_any_url(url):
    request = Request.of(url)
    assert request.password == "a@b/c#d"
    assert "ann@host/shop" in request.query.database
    assert "b/c" not in request.query.database


def test_rarer_types_are_read_from_duckdb_and_its_parquet(tmp_path):
    columns = "1.2::DECIMAL(9, 3) AS price, 'a'::ENUM('a') AS kind, "
    columns += "'\\xFF'::BLOB AS key, TIMESTAMPTZ '2026-01-01 10:00+02' AS seen"
    with duckdb.connect(tmp_path / "a.duckdb") as connection:
        connection.sql(f"SELECT {columns}").to_table("t")
        connection.table("t").to_parquet(str(tmp_path / "a.parquet"))
    for given in (Request.of(str(tmp_path / "a.duckdb")), tmp_path / "a.parquet"):
        assert read_given(given).cells.iloc[0].tolist() == ["1.200", "a", "\\xff", "2026-01-01 08:00:00"]
