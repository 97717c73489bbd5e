import importlib.util
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import duckdb
import pytest
import sqlalchemy

from tests.databases.shop import PASSWORD, tables
from tests.waiting import wait_until

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def postgres():
    """The URL of a server of the tests' own, on loopback."""
    debians = max(map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)
    initdb = need(shutil.which("initdb") or debians, "PostgreSQL")
    user = "postgres" if IS_ROOT else None  # it refuses to run as root
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *options):
            command = [Path(initdb).with_name(program), "-D", "data", *options]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        account = ["-U", "ann", "-A", "scram-sha-256", "--pwfile=password"]
        run("initdb", *account, "-E", "UTF8", "--no-locale", "-N")
        run("pg_ctl", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "-l", "log", "start")
        try:
            yield f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def mariadb():
    """The URL of a server of the tests' own, on loopback."""
    daemon = need(shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin"), "MariaDB")
    install = need(shutil.which("mariadb-install-db"), "MariaDB")
    need(importlib.util.find_spec("pymysql"), "PyMySQL")
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", "--skip-name-resolve"]
        options += ["--innodb-log-file-size=4M", "--debug-no-sync", *["--user=root"] * IS_ROOT]
        subprocess.run([install, *options, "--skip-test-db"], check=True, capture_output=True)
        Path(folder, "start.sql").write_text(
            f"CREATE DATABASE shop;\nGRANT ALL ON *.* TO ann@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        options += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        options += [f"--init-file={folder}/start.sql", f"--log-error={folder}/log"]
        address = f"mariadb://ann:{PASSWORD}@127.0.0.1:{port}/shop"
        with subprocess.Popen([daemon, *options], stderr=subprocess.DEVNULL) as server:
            try:
                wait_until(lambda: server.poll() is not None or answers(address), "MariaDB answers")
                assert server.poll() is None, Path(folder, "log").read_text()
                yield address
            finally:
                server.kill()


def engine_of(address):
    url = sqlalchemy.make_url(address.replace(PASSWORD, "x"))
    if driver := {"postgresql": "psycopg", "mariadb": "pymysql"}.get(url.drivername):
        url = url.set(f"{url.drivername}+{driver}", password=PASSWORD)
    # So that the tests quote names alike everywhere.
    options = {"sql_mode": "ANSI_QUOTES,STRICT_ALL_TABLES"} if driver == "pymysql" else {}
    return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, connect_args=options)


def answers(address):
    try:
        engine_of(address).connect().close()
    except sqlalchemy.exc.OperationalError:
        return False
    return True


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "mariadb"])
def database(request, tmp_path, monkeypatch):
    """The address of a shop's database, and a way to run SQL on it."""
    monkeypatch.chdir(tmp_path)
    address = str(tmp_path / "shop.db")
    if request.param == "duckdb":

        def execute(sql):
            with duckdb.connect(address) as connection:
                return connection.execute(sql).fetchall()

        with duckdb.connect(address) as connection:
            for name, table in tables().items():
                connection.from_df(table).to_table(name)
        return address, execute
    if request.param == "sqlite":
        engine = engine_of(f"sqlite:///{address}")
    else:
        address = request.getfixturevalue(request.param)
        engine = engine_of(address)

    def execute(sql):
        with engine.begin() as connection:
            result = connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
            return list(map(tuple, result)) if result.returns_rows else None

    if request.param == "postgres":
        execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    elif request.param == "mariadb":
        execute("CREATE OR REPLACE DATABASE shop")
    for name, table in tables().items():
        table.to_sql(name, engine, index=False)
    return address, execute
