"""A real Dask scheduler and two workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd
import psutil
import pytest

from pu_core import InputError
from pu_core.cli import main
from pu_core.comparison.planning import launch
from pu_core.execution.cluster import connect
from pu_core.execution.execute import execute
from pu_core.execution.remote import score_partitions
from pu_core.export.scoring import Scoring, score_rows
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.parquet import partitions
from pu_core.runs.events import training_steps
from pu_core.runs.results import Results
from tests.problems import customers, spec_for
from tests.waiting import PATIENCE_SECONDS, wait_until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and each worker's process by its name. They work in a folder of their own."""
    folder = tmp_path_factory.mktemp("cluster")
    common = ["--host=127.0.0.1", "--scheduler-file=scheduler.json", "--no-dashboard"]
    common.append("--dashboard-address=127.0.0.1:0")

    def start(*words):
        environment = {**os.environ, "PU_STUDIO_HOME": str(folder / "home")}
        return psutil.Popen(
            [sys.executable, "-m", "dask", *words, *common],
            cwd=folder,
            env=environment,
            stderr=subprocess.DEVNULL,
        )

    worker = ["worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0", "--name"]
    processes = {
        "scheduler": start("scheduler", "--port", "0"),
        "plain": start(*worker, "plain"),
        "card": start(*worker, "card", "--resources", "GPU=1"),
    }
    try:
        file = folder / "scheduler.json"
        wait_until(lambda: file.exists() and file.read_text(), "the scheduler starts")
        address = json.loads(file.read_text())["address"]
        with connect(address) as client:
            client.wait_for_workers(2, timeout=PATIENCE_SECONDS)
            yield client, address, processes, partial(start, *worker)
    finally:
        for process in processes.values():
            with suppress(psutil.Error):
                process.kill()


def test_comparisons_and_scores_equal_the_local_ones_though_a_worker_is_killed(cluster, storage, tmp_path):
    client, address, processes, _ = cluster
    gate = tmp_path / "gate"

    def hold_runs_midway():
        from pu_core.execution.monitor import Monitor

        watch = Monitor.stepped

        def held(monitor, step, best):
            while step.number > step.last / 2 and not gate.exists():
                time.sleep(0.05)
            return watch(monitor, step, best)

        Monitor.stepped = held

    client.run(hold_runs_midway)
    specs = [spec_for(storage, method="elkan-noto", seed=seed) for seed in range(3)]
    specs.append(spec_for(storage, method="nnpu"))
    runs = launch(storage, [replace(spec, scheduler=address) for spec in specs])
    wait_until(
        lambda: sum(bool(training_steps(run.events())) for run in runs) == 2, "both workers send live events"
    )
    assert all(run.is_active() for run in runs)
    processes["plain"].kill()
    gate.touch()
    wait_until(lambda: not any(run.is_active() for run in runs), "every run ends")
    for run, spec in zip(runs, specs, strict=True):
        execute(storage, local := storage.create_run(spec, claimed=True))
        assert Results(storage, run).rows.equals(Results(storage, local).rows)
        assert [getattr(e, "values", None) for e in run.events()] == [
            getattr(e, "values", None) for e in local.events()
        ]

    customers(900, seed=1).drop(columns="customer_id").to_parquet(
        tmp_path / "parts", partition_cols=["region"]
    )
    for name, where in (("here", []), ("there", ["--scheduler", address])):
        files = [runs[0].model_path, tmp_path / "parts", "--out", tmp_path / name]
        assert main(["score", *map(str, files), *where]) == 0
    assert (tmp_path / "there").read_text() == (tmp_path / "here").read_text()
    assert pd.read_csv(tmp_path / "there")["row"].tolist() == list(range(1, 901))


def test_a_network_goes_to_the_worker_with_a_card_outlives_it_and_can_be_stopped(cluster, storage):
    client, address, processes, start_worker = cluster
    (run,) = launch(
        storage, [spec_for(storage, method="nnpu", settings={"epochs": 100_000}, scheduler=address)]
    )
    wait_until(lambda: training_steps(run.events()), "training begins")
    needs = client.run_on_scheduler(
        lambda dask_scheduler: [t.resource_restrictions for t in dask_scheduler.tasks.values()]
    )
    assert {"GPU": 1} in needs
    processes["spare"] = start_worker("spare")
    processes["card"].kill()
    wait_until(
        lambda: client.run_on_scheduler(
            lambda dask_scheduler: any(
                w.name != "card" and w.processing for w in dask_scheduler.workers.values()
            )
        ),
        "it moves",
    )
    run.request_stop()
    wait_until(run.has_ended, "it stops")
    assert run.outcome().ended == "stopped"


def test_a_scheduler_that_does_not_answer_queues_nothing(storage, monkeypatch):
    monkeypatch.setattr("pu_core.execution.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        spec = spec_for(storage, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            launch(storage, [spec])
    assert storage.runs() == []


def test_scoring_on_a_cluster_warns_as_scoring_here_does(cluster, storage, tmp_path):
    execute(storage, run := storage.create_run(spec_for(storage, method="biased"), claimed=True))
    model = Results(storage, run).model
    rows = customers(300, seed=1).drop(columns="customer_id")
    rows.to_parquet(tmp_path / "parts", partition_cols=["region"])

    scoring = Scoring(model)
    client, *_ = cluster
    list(score_partitions(client, scoring, partitions(tmp_path / "parts"), ReadOptions()))
    assert 'There is no column "customer_id", so rows are numbered from 1.' in scoring.warnings()
    assert scoring.warnings() == score_rows(model, rows)[1]
