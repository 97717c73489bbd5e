"""SQLite, DuckDB, PostgreSQL and MariaDB, by the commands and the reader."""

import socket
import sys
import uuid
import zipfile
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from pu_core import InputError
from pu_core.cli import main
from pu_core.data.columns import typed
from pu_core.datasets.sources import Sources
from pu_core.io.databases.addresses import PASSWORD_VARIABLE, Request
from pu_core.io.databases.connections import file_kind
from pu_core.io.databases.reading import refuse_writing_words, table_names
from pu_core.io.databases.writing import write_table
from pu_core.io.sources import given_batches, read_given
from pu_core.io.tables import grid
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.reader import read_table
from pu_core.locations import PathAllowlist
from pu_core.runs.results import Results
from tests.databases.shop import PASSWORD, on, tables
from tests.problems import job

QUICK = ["--method", "biased", "--set", "model=linear", "--prior", "0.4", "--out", "m.pumodel"]


def test_a_table_reads_like_its_csv_and_keeps_its_types(database):
    address, execute = database
    table = read_given(Request.of(address, "CUSTOMERS"))
    expected = read_table(tables()["customers"].to_csv(index=False).encode(), "a.csv").cells
    pd.testing.assert_frame_equal(typed(table.cells), typed(expected))
    assert table.codes == ("customer_id", "postcode")
    execute('CREATE TABLE "a ""b""; drop table orders%" AS SELECT 1 AS "x y"')
    assert read_given(Request.of(address, 'a "b"; drop table orders%')).cells.to_dict("list") == {
        "x y": ["1"]
    }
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


@on("postgres", "mariadb")
def test_no_function_writes_and_no_file_is_left_on_the_server(database):
    address, execute = database
    execute("CREATE SEQUENCE counter")
    if address.startswith("postgres"):
        execute("CREATE TABLE log (n int); CREATE EXTENSION dblink")
        execute("CREATE FUNCTION note() RETURNS int AS 'INSERT INTO log VALUES (1) RETURNING 1' LANGUAGE sql")
        execute("CREATE FUNCTION one() RETURNS int AS 'SELECT 1' LANGUAGE sql")
        ((port, folder, large),) = execute(
            "SELECT inet_server_port(), current_setting('data_directory'), lo_from_bytea(0, 'a')"
        )
        itself = f"host=127.0.0.1 port={port} user=ann dbname=postgres password={PASSWORD}"
        writing = [
            "SELECT nextval('counter')",
            f"SELECT pg_catalog.LO_EXPORT ({large}, '{folder}/left')",
            f"SELECT dblink_exec('{itself}', 'INSERT INTO log VALUES (2)')",
        ]
        reading = "SELECT one() FROM orders TABLESAMPLE system (100) ORDER BY random() LIMIT 1"
    else:
        execute("CREATE TABLE log (n int) ENGINE = MyISAM")  # which no rollback undoes
        execute("CREATE FUNCTION note() RETURNS int BEGIN INSERT INTO log VALUES (1); RETURN 1; END")
        ((folder,),) = execute("SELECT @@datadir")
        writing = [
            "SELECT nextval(counter)",
            f"SELECT * FROM orders INTO OUTFILE '{folder}/left'",
            f"SELECT 1 /*!50000into dumpfile '{folder}/left' */",
        ]
        reading = "SELECT 1 AS n FROM orders WHERE 'put into words' != '' LIMIT 1"
        address += "?autocommit=true&client_flag=65536"
    for sql in ("SELECT note()", "SELECT 1; COMMIT; SELECT note()", *writing):
        with pytest.raises(InputError):
            read_given(Request.of(address, sql=sql))
    assert execute("SELECT * FROM log") == []
    assert execute(writing[0]) == [(1,)]
    assert not Path(folder, "left").exists()
    assert read_given(Request.of(address, sql=reading)).cells.to_numpy().tolist() == [["1"]]


def test_other_servers_get_no_query_with_a_word_that_writes():
    refuse_writing_words("SELECT last_update, [delete] FROM t WHERE kind = 'it''s a drop' -- into")
    for sql in ("SELECT * INTO copied FROM t", "SELECT 1 DROP TABLE t COMMIT"):
        with pytest.raises(InputError, match="only read"):
            refuse_writing_words(sql)


def test_bad_requests_give_a_plain_message_and_store_nothing(database, storage, capsys, monkeypatch):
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
    assert storage.content.paths() == storage.datasets.all() == []


def test_a_whole_job_in_a_database_leaves_no_password(database, storage, capsys):
    address, execute = database
    query = "SELECT customer_id, visits, postcode FROM customers"
    second = ["--events", "orders", "--cutoff", "2026-01-01", "--exclude", "SELECT '00001' AS customer_id"]
    known = ["--positives", "SELECT customer_id FROM customers WHERE bought = 1", "--save-spec", "s.json"]
    assert main(["train", address, "--query", query, *known, *second, *QUICK, "--json"]) == 0
    results = Results(storage, storage.runs()[0])
    assert results.labels.n_labeled == tables()["customers"]["bought"].sum()
    assert results.spec.data.features["postcode"] == "category"
    assert main(["report", results.run.id, "--out", "report.html"]) == 0

    score = ["score", "m.pumodel", address, "--table", "customers", *second, "--out-table"]
    assert main([*score, "My scores"]) == 0
    stored = dict(execute('SELECT customer_id, score FROM "My scores"'))
    assert (len(stored), stored["00000"]) == (299, pytest.approx(results.rows["score"][0]))
    assert main([*score, "my SCORES"]) == main([*score, "customers", "--replace"]) == 2
    assert main([*score, "My scores", "--replace", "--exclude", "My scores"]) == 2
    assert main([*score, "My scores", "--replace", "--top", "9", "--reasons", "2"]) == 0
    assert main([*score, "My scores", "--replace", "--top", "5"]) == 0
    assert execute('SELECT count(*) FROM "My scores"') == [(5,)]

    files = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    everything = [
        *files,
        zipfile.ZipFile("m.pumodel").read("manifest.json"),
        str(capsys.readouterr()).encode(),
    ]
    assert not any(b"w0rd" in content for content in everything)


def test_a_refresh_makes_a_new_version_with_the_password_from_the_environment(database, storage, monkeypatch):
    address, execute = database
    known = ["--positives", "SELECT customer_id FROM customers WHERE bought = 1", "--ignore", "bought"]
    assert main(["train", address, "--table", "customers", *known, *QUICK]) == 0
    (dataset,), sources = storage.datasets.all(), Sources(storage.content)
    before = dataset.definition()
    execute("DELETE FROM customers WHERE customer_id < '00100'")
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    job(dataset).new_version()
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


@on("postgres", "mariadb")
def test_a_servers_failures_are_told_plainly(database, storage):
    address, execute = database
    if address.startswith("postgres"):
        execute(
            "CREATE VIEW dying AS SELECT n > 3000 AND pg_terminate_backend(pg_backend_pid()) "
            "FROM generate_series(1, 9000) n"
        )
    else:
        execute("CREATE FUNCTION die() RETURNS int BEGIN KILL CONNECTION_ID(); RETURN 1; END")
        execute("CREATE VIEW dying AS SELECT IF(seq > 3000, die(), 0) AS n FROM seq_1_to_9000")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = f"{address.rpartition(':')[0]}:{unused.getsockname()[1]}/shop"
        for request, cause in (
            (Request.of(address.replace("w0rd", "w1rd"), "t"), "refused the user name or the password"),
            (Request.of(dead, "t"), "Cannot connect"),
            (Request.of(address, "dying"), "lost midway|was killed"),
        ):
            with pytest.raises(InputError, match=cause) as caught:
                Sources(storage.content).load(request, ReadOptions())
            assert "s3cr" not in str(caught.value) + repr(request)
    assert storage.content.paths() == []


@pytest.mark.parametrize(
    ("kind", "driver", "extra"), [("postgresql", "psycopg", "postgres"), ("mysql", "pymysql", "mysql")]
)
def test_a_missing_driver_is_named(monkeypatch, kind, driver, extra):
    monkeypatch.setitem(sys.modules, driver, None)
    with pytest.raises(InputError, match=rf"pip install .*{extra}"):
        table_names(Request.of(f"{kind}://ann@127.0.0.1:1/shop"))


def test_binary_ids_have_one_spelling_also_in_a_table_of_scores(database):
    address, execute = database
    one = uuid.UUID("20ff0000-5c78-4666-8620-0a0000000020")
    spellings = {one.bytes: str(one), b"\xff": "\\xff", b"\\xff": "\\x5c786666", b"a": "a", b"a ": "\\x6120"}
    kind, literal = {
        "postgresql": ("bytea", "decode('{}', 'hex')"),
        "mariadb": ("varbinary(16)", "x'{}'"),
    }.get(
        address.partition(":")[0],
        ("blob", "unhex('{}')" if file_kind(Path("shop.db")) == "DuckDB" else "x'{}'"),
    )
    execute(f"CREATE TABLE people (id {kind})")
    execute("INSERT INTO people VALUES " + ", ".join(f"({literal.format(key.hex())})" for key in spellings))
    cells = read_given(Request.of(address, "people")).cells
    assert cells["id"].tolist() == list(spellings.values())
    write_table(Request.of(address, "scores"), [cells.assign(score=0.5, predicted=1)], may_replace=False)
    assert read_given(Request.of(address, "scores")).cells["id"].tolist() == list(spellings.values())


@on("sqlite")
def test_a_binary_id_is_spelled_alike_among_text_and_numbers(database):
    sql = "SELECT x'00ff' AS a, x'00ff' AS b UNION ALL SELECT 'x', 7"
    cells = read_given(Request.of(database[0], sql=sql)).cells
    assert cells.to_dict("list") == {"a": ["\\x00ff", "x"], "b": ["\\x00ff", "7"]}


@on("mariadb")
def test_mariadbs_bits_are_numbers_and_a_preview_leaves_the_rest_unread(database):
    address, execute = database
    execute("CREATE TABLE flags (bought bit(1)) SELECT seq - 1 AS bought FROM seq_1_to_2")
    assert read_given(Request.of(address, "flags")).cells["bought"].tolist() == ["0", "1"]
    with closing(given_batches(Request.of(address, sql="SELECT seq FROM seq_1_to_9000000"), [])) as batches:
        before = int(execute("SHOW GLOBAL STATUS LIKE 'Bytes_sent'")[0][1])
        assert next(batches)["seq"].iloc[0] == "1"
    assert int(execute("SHOW GLOBAL STATUS LIKE 'Bytes_sent'")[0][1]) - before < 30_000_000


def test_rarer_types_are_read_from_duckdb_and_its_parquet(tmp_path):
    columns = "1.2::DECIMAL(9, 3) AS price, 'a'::ENUM('a') AS kind, "
    columns += "'\\xFF'::BLOB AS key, TIMESTAMPTZ '2026-01-01 10:00+02' AS seen"
    with duckdb.connect(tmp_path / "a.duckdb") as connection:
        connection.sql(f"SELECT {columns}").to_table("t")
        connection.table("t").to_parquet(str(tmp_path / "a.parquet"))
    for given in (Request.of(str(tmp_path / "a.duckdb")), tmp_path / "a.parquet"):
        assert read_given(given).cells.iloc[0].tolist() == [
            "1.200",
            "a",
            "\\xff",
            "2026-01-01 08:00:00+00:00",
        ]
