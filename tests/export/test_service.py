"""The scoring service."""

import json
import os
import subprocess
import sys
from http.client import HTTPConnection

import pytest
from starlette.testclient import TestClient

from pu_core.export.service import MOST_BYTES, scoring_app
from pu_core.studio.workspace import Workspace
from tests.problems import circles, customers, finished_run, job, readers

SHOP = customers().assign(since=lambda rows: "2025-01-" + (10 + rows.index % 19).astype(str))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return job(finished_run(Workspace(tmp_path_factory.mktemp("home")).storage, SHOP, "auto")).model


def records_of(table):
    return json.loads(table.to_json(orient="records"))


def test_it_gives_the_scores_and_reasons_of_the_command(model):
    client, expected = TestClient(scoring_app(model)), model.score(SHOP[:40], reasons=2)
    as_text = SHOP[:40].astype("str").fillna("").rename(columns=str.upper)
    for table in (SHOP[:40], as_text):
        answer = client.post("/score?reasons=2", json=records_of(table)).json()
        assert [each["score"] for each in answer] == pytest.approx(expected["score"].tolist())
    assert [
        [each[key] for key in ("customer_id", "predicted")] + each["reasons"][:1] for each in answer[:9]
    ] == [
        list(filter(lambda each: each != "", row))
        for row in expected[["customer_id", "predicted", "reason 1"]][:9].to_numpy().tolist()
    ]
    alone = [client.post("/score", json=[record]).json()[0]["score"] for record in records_of(SHOP[:40])]
    assert alone == pytest.approx(expected["score"].tolist())
    assert client.post("/score", json=[]).json() == []
    body = client.get("/openapi.json").json()["paths"]["/score"]["post"]["requestBody"]
    assert body["content"]["application/json"]["schema"]["items"]["required"] == model.columns


@pytest.mark.parametrize(
    ("field", "value"),
    [("spend", "plenty"), ("spend", [1]), ("since", "soon"), ("visits", float("inf")), ("region", ...)],
)
def test_a_bad_record_is_refused_by_its_field(model, field, value):
    records = records_of(SHOP[:3])
    records[1] = {name: each for name, each in (records[1] | {field: value}).items() if each is not ...}
    answer = TestClient(scoring_app(model)).post("/score", content=json.dumps(records))
    assert (answer.status_code, answer.json()["detail"][0]["loc"]) == (422, ["body", 1, field])


def test_what_is_no_list_of_records_or_too_large_is_refused(model):
    client = TestClient(scoring_app(model))
    bodies = [b"{", b"{}", b"[1]", b"[" * 10**5, json.dumps([{}] * 10_001), iter([b" " * MOST_BYTES, b"[]"])]
    assert [client.post("/score", content=body).status_code for body in bodies] == [
        400,
        422,
        422,
        400,
        413,
        413,
    ]


def test_the_loyal_are_no_targets_and_a_graph_is_refused(storage, cli):
    loyal = job(finished_run(storage, readers(), "auto")).model
    answer = TestClient(scoring_app(loyal)).post("/score", json=records_of(readers())).json()
    assert [each["predicted"] for each in answer] == loyal.score(readers())["predicted"].tolist()
    nodes, edges = circles()
    assert "single records" in cli(f"serve {finished_run(storage, nodes, edges=edges).model_path}", 2)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a second address of this computer")
@pytest.mark.parametrize(
    ("host", "expected"), [("127.0.0.1", [200, 200, 413]), ("127.0.0.2", [401, 200, 413])]
)
def test_it_needs_the_token_on_any_other_address(model, tmp_path, host, expected):
    model.save(path := tmp_path / "m.pumodel")
    command = [sys.executable, "-m", "pu_core.cli", "serve", str(path), "--port", "0", "--host", host]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"PU_STUDIO_TOKEN": "own"}
    ) as server:
        try:
            address, token, statuses = (
                server.stdout.readline().split("/")[2],
                {"Authorization": "Bearer own"},
                [],
            )
            for headers in ({}, token, token | {"Content-Length": str(10**10)}):  # the last sends no body
                connection = HTTPConnection(address)
                connection.request("POST", "/score", None if len(headers) > 1 else "[]", headers)
                statuses.append(connection.getresponse().status)
        finally:
            server.terminate()
    assert statuses == expected
