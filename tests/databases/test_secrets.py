"""No secret is stored or shown, and a password goes only to its own server."""

from dataclasses import replace
from urllib.parse import quote

import pytest

from pu_core import InputError
from pu_core.cli import main
from pu_core.cli.parser import make_parser
from pu_core.cli.printed import options_of
from pu_core.datasets.opening import open_source
from pu_core.datasets.sources import Sources
from pu_core.io.databases.addresses import PASSWORD_VARIABLE, Query, Request
from pu_core.io.sources import read_given
from pu_core.io.tables.options import ReadOptions
from pu_core.studio.model import ScoreOptions
from tests.databases.shop import PASSWORD, on
from tests.pages.driving import click, labelled, text_of


def odbc(server, password):
    return "mssql+pyodbc:///?odbc_connect=" + quote(f"Driver={{x}};Server={server};PWD={password}")


@pytest.mark.parametrize(
    "url",
    ["postgresql://ann:a@b/c#d@host/shop", "postgres://ann@host/shop?password=a@b/c%23d&sslmode=require"],
)
def test_a_password_is_taken_out_of_any_url(url):
    request = Request.of(url)
    assert request.password == "a@b/c#d"
    assert "ann@host/shop" in request.query.database
    assert "b/c" not in request.query.database
    assert not Request(request.query).lacks_options


@pytest.mark.parametrize(
    "url",
    [
        "bigquery://project?credentials_base64=hush",
        "oracle+oracledb://@/?dsn=ann/hush@host/shop",
        "postgresql://ann@host/shop?sslmode=require&conninfo=password%3Dhush",
        odbc("a", "{hush}"),
    ],
)
def test_only_harmless_options_are_stored_and_the_driver_gets_all(url):
    request = Request.of(url, "t")
    assert "hush" not in repr(request) + request.scrubbed("The driver says: hush is wrong")
    assert ("sslmode=require" in request.query.database) == ("sslmode" in url)
    assert "hush" in str(request.url.query)
    assert "withheld" not in request.url.query
    stored = Request.of(request.query.database, "t")
    assert stored.query == request.query
    with pytest.raises(InputError, match="whole URL again"):
        read_given(stored)


@pytest.mark.parametrize(
    "address",
    [
        "host=db user=ann password=hush",
        "Driver={ODBC Driver 18};Server=db;AccountKey=hush",
        "jdbc:sqlserver://db;key=hush",
        "ann/hush@db:1521/shop",
        "nosuchkind://ann/hush@db",
        "nosuchkind://db/shop;key=hush",
        "nosuchkind://db/shop?sas=hush",
    ],
)
def test_no_message_quotes_a_secret_in_an_address(address, tmp_path, capsys):
    (tmp_path / "a.csv").write_text("id,n\na,1\nb,2\n")
    data, out = str(tmp_path / "a.csv"), ["--out", str(tmp_path / "m.pumodel")]
    for words in ([address], [address, "--table", "t"], [data, "--positives", address]):
        assert main(["train", *words, *out]) == 2
        printed = capsys.readouterr().err
        assert "URL" in printed
        assert "hush" not in printed


def test_connection_strings_differ_by_their_database_and_not_by_their_password():
    first, changed, other = (Request.of(odbc(*each)).query for each in ("a1", "a2", "b1"))
    assert first == changed != other
    assert first.shares_database(changed)
    assert not first.shares_database(other)


@pytest.mark.parametrize(
    ("words", "takers"),
    [
        ("x://a/shop --exclude x://b/crm#t --out x://c/out", ["a/shop"]),
        ("x://a/shop --exclude t --exclude x://a/crm#t", ["a/shop", "a/shop", "a/crm", "a/shop"]),
        ("x://a/shop --exclude x://a:2/crm#t --out x://a/out?host=b", ["a/shop"]),
        ("x://ann:own@a/shop --out x://b/out", []),
        ("a.csv --exclude x://b/crm#t --out x://b/out", ["b/crm", "b/out"]),
        ("a.csv --exclude x://b/crm#t --out x://c/out", []),
    ],
)
def test_the_variable_goes_only_to_the_server_of_the_data(words, takers, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "hush")
    line = f"score m.pumodel {words} --out-table s".replace("x:", "kind:")
    inputs = ScoreOptions.of(**options_of(make_parser().parse_args(line.split()), ScoreOptions))
    given = [inputs.main, *(inputs.second(each, "") for each in inputs.exclude)]
    given.append(inputs.with_password(inputs._table_out))
    sent = [each.query.place for each in given if isinstance(each, Request) and each.url.password == "hush"]
    assert sent == [f"kind://{each}" for each in takers]


@on("postgres")
def test_a_second_server_is_not_sent_the_variable(database, mariadb, monkeypatch, capsys):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)  # which would open both
    data, other = (Request.of(each).query.database for each in (database[0], mariadb))
    assert main(["train", data, "--table", "customers", "--positives", f"{other}#t", "--out", "m"]) == 2
    assert f"{other} refused the user name or the password" in capsys.readouterr().err


@on("mariadb")
def test_a_page_sends_the_variable_to_a_typed_address_only_on_a_click(database, visit, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    app = visit("data", dataset="new")
    labelled(app.segmented_control, "Source").set_value("Database").run()
    labelled(app.text_input, "server's URL").set_value(Request.of(database[0]).query.database).run()
    assert "refused the user name" in text_of(app.error)
    assert labelled(click(app, "Use the variable").selectbox, "Table").options == ["customers", "orders"]


@on("postgres")
def test_a_refresh_asks_for_the_options_that_were_not_stored(database, visit, storage):
    address, execute = database
    address += "?options=-cwork_mem%3D5MB"
    source = Sources(storage.content).load(Request.of(address, "customers"), ReadOptions())
    dataset, _ = open_source(storage.datasets, storage.content, source)
    execute("DELETE FROM customers WHERE customer_id < '00100'")
    app = visit("data", dataset=dataset.id)
    assert "whole URL again" in text_of(click(app, "Refresh now").error)
    labelled(app.text_input, "Its whole URL").set_value(address.replace("5MB", "6MB")).run()
    assert "not the URL that was read" in text_of(app.error)
    labelled(app.text_input, "Its whole URL").set_value(address).run()
    assert "200 rows" in text_of(click(app, "Refresh now").caption)


@on("sqlite")
def test_a_data_set_that_was_stored_with_a_secret_opens_and_hides_it(database, visit, storage):
    source = Sources(storage.content).load(Request.of(database[0], "customers"), ReadOptions())
    stored = Query("nosuchkind://project?credentials_base64=hush", "customers")
    dataset, _ = open_source(storage.datasets, storage.content, replace(source, query=stored))
    app = visit("data", dataset=dataset.id)
    assert "300 rows" in text_of(app.caption)
    click(app, "New version")
    labelled(app.segmented_control, "Source").set_value("Database").run()
    assert labelled(app.text_input, "server's URL").value.startswith("nosuchkind://project?withheld=")
