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


@pytest.fixture(scope="session")
def postgres():
    """The URL of a server of the tests' own, on loopback."""
    initdb = shutil.which("initdb") or max(
        map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None
    )
    if initdb is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *options):
            command = [Path(initdb).with_name(program), "-D", "data", *options]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-U",
            "ann",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        run("pg_ctl", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "-l", "log", "start")
        try:
            yield f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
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
    url = sqlalchemy.make_url(f"sqlite:///{address}")
    if request.param == "postgres":
        address = request.getfixturevalue("postgres")
        url = sqlalchemy.make_url(address.replace(PASSWORD, "x")).set("postgresql+psycopg", password=PASSWORD)
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)

    def execute(sql):
        with engine.begin() as connection:
            result = connection.exec_driver_sql(sql)
            return list(map(tuple, result)) if result.returns_rows else None

    if request.param == "postgres":
        execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    for name, table in tables().items():
        table.to_sql(name, engine, index=False)
    return address, execute
