"""What goes wrong, and that nothing is lost by it."""

import errno
import gzip
import io
import os
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pu_core import InputError
from pu_core.cache import Cache
from pu_core.cli import main
from pu_core.cli.printed import RunFacts
from pu_core.comparison.groups import comparison_groups
from pu_core.data import roles
from pu_core.data.columns import typed
from pu_core.datasets.content import ContentStore
from pu_core.devices import cores
from pu_core.execution import queue
from pu_core.execution.execute import execute
from pu_core.export.model_file import model_bytes, read_model
from pu_core.export.score_file import excel_bytes
from pu_core.export.scoring import score_rows
from pu_core.features.table import TablePreprocessor
from pu_core.io.sources import read_path, read_uploads
from pu_core.io.tables.reader import read_table
from pu_core.locations import PathAllowlist
from pu_core.neural.trainable import TrainableNetwork
from pu_core.priors.estimate import Evidence
from pu_core.runs.events import training_steps
from pu_core.runs.folder import State
from pu_core.runs.listing import run_table
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.runs.spec import spec_of
from tests.problems import customers, finished_run, job, quick, spec_for, texts
from tests.shapes import bars, sorted_files, written, zipped
from tests.waiting import wait_until


class Killed(BaseException):
    pass


def workers(storage):
    def is_ours(process):
        line = process.info["cmdline"] or []
        return "pu_core.execution.worker" in line and str(storage.root) in line

    return list(filter(is_ours, psutil.process_iter(["cmdline"])))


@pytest.mark.parametrize(
    ("method", "events"),
    [("nnpu", 7), ("policy-weighter", 9), ("tedn", 16), ("dist-pu", 8), ("contrastive", 5)],
)
def test_a_resumed_network_skips_its_finished_epochs_and_ends_the_same(storage, monkeypatch, method, events):
    updates, optimiser_step = [], TrainableNetwork.optimiser_step
    monkeypatch.setattr(
        TrainableNetwork, "optimiser_step", lambda *arguments: updates.append(optimiser_step(*arguments))
    )
    whole = Results(storage, finished_run(storage, method=method, prior=0.4))
    needed, run = len(updates), storage.create_run(whole.spec, claimed=True)

    def die(_):
        if len(run.events()) == events:
            raise Killed

    with pytest.raises(Killed):
        execute(storage, run, die)
    assert len(updates) > needed
    os.utime(run.heartbeat, (0, 0))
    assert [run.resume(), run.resume(), run.claim()] == [True, False, True]
    execute(storage, run)
    assert len(updates) == 2 * needed
    assert Results(storage, run).rows.equals(whole.rows)
    assert not run.checkpoints.exists()


def test_a_run_whose_process_is_only_suspended_is_not_started_again(storage, monkeypatch):
    monkeypatch.setattr("pu_core.runs.folder.is_beating", lambda _: False)
    refusals = []

    def resume(run, _):
        if not refusals:
            with pytest.raises(InputError) as refusal:
                run.resume()
            refusals.append(refusal)

    assert finished_run(storage, listener=resume).state() == State.FINISHED
    assert refusals[0].match("suspended")


def test_a_killed_worker_shows_as_interrupted_and_its_run_resumes(storage):
    options = {"method": "nnpu", "settings": {"epochs": 150}, "prior": 0.4}
    run = storage.create_run(spec_for(storage, **options))
    queue.wake(storage)
    wait_until(lambda: training_steps(run.events()), "training begins")
    for worker in workers(storage):
        worker.kill()
    wait_until(lambda: not run.is_active(), "it is noticed")
    assert run.state() == State.INTERRUPTED
    assert main(["resume", run.id]) == 0
    assert Results(storage, run).rows.equals(Results(storage, finished_run(storage, **options)).rows)


def test_a_comparison_shares_workers_and_outlives_its_queue_and_nothing_starts_twice(storage):
    specs = [
        spec_for(storage, method=m, seed=s, comparison="c")
        for s in range(4)
        for m in ("biased", "elkan-noto")
    ]
    runs = list(map(storage.create_run, specs))
    rivals = [
        subprocess.Popen([sys.executable, "-m", "pu_core.execution.queue", storage.root]) for _ in range(3)
    ]
    seen = set()
    wait_until(lambda: seen.update(w.pid for w in workers(storage)) or runs[2].has_ended(), "three runs end")
    assert len(seen) <= cores()
    for rival in rivals:
        rival.kill()
        rival.wait()
    wait_until(
        lambda: queue.wake(storage) or not any(run.resume() or run.is_active() for run in runs), "all end"
    )
    assert {run.state() for run in runs} == {State.FINISHED}
    assert {[event.phase for event in run.events()].count("preparing") for run in runs} == {1}
    alone = finished_run(storage, method="elkan-noto", seed=3)
    assert Results(storage, runs[-1]).rows.equals(Results(storage, alone).rows)


def test_runs_that_share_a_worker_read_prepare_and_estimate_once(storage, monkeypatch):
    calls, cache = [], Cache(shared=True)

    def count(owner, name):
        own = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: calls.append(name) or own(*given))

    count(ContentStore, "dataset")
    count(TablePreprocessor, "for_training")
    count(Evidence, "estimate")
    for method in ("biased", "elkan-noto", "spy"):
        execute(
            storage,
            run := storage.create_run(spec_for(storage, method=method), claimed=True),
            cache=cache,
        )
    # The trial fit and the final fit each have a prior, and prepare rows for that and for themselves.
    assert sorted(calls) == ["dataset", *["estimate"] * 2, *["for_training"] * 4]
    assert Results(storage, run).rows.equals(Results(storage, finished_run(storage, method="spy")).rows)


def test_a_diverging_loss_keeps_the_last_good_model(storage, monkeypatch):
    def poison(_, event):
        if getattr(event, "step", None) == 4:
            monkeypatch.setattr(
                TrainableNetwork, "optimiser_step", lambda self, _: self.state[0].data.fill_(np.nan)
            )

    results = Results(storage, finished_run(storage, method="nnpu", listener=poison))
    assert (results.outcome.ended, len(training_steps(results.run.events()))) == ("diverged", 4)
    assert "Lower the learning rate" in texts(results.outcome.notices)
    assert results.outcome.metrics["true_auc"] > 0.9
    assert results.rows["score"].notna().all()


@pytest.mark.parametrize("lasts", [False, True])
def test_a_full_disk_gives_a_message_and_spares_the_other_runs(storage, monkeypatch, lasts):
    earlier, opened = finished_run(storage), Path.open
    run, failures = storage.create_run(spec_for(storage), claimed=True), []

    def full(path, mode="r", *rest, **options):
        if "r" not in mode and (lasts or not failures):
            failures.append(path)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return opened(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", full)
    if lasts:
        for attempt in (lambda: execute(storage, run), lambda: storage.create_run(spec_of(run))):
            with pytest.raises(InputError, match="free space"):
                attempt()
    else:
        execute(storage, run)
        assert "free space" in run.failure().message
    assert len(list((storage.root / "runs").iterdir())) == 2
    assert len(Ranking(Results(storage, earlier)).ranking)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("spec.json", '{"format": 99}', "newer"),
        ("spec.json", '{"format": "x"}', "damaged"),
        ("outcome.json", "{}", "damaged"),
        ("outcome.json", '{"state": 3}', "damaged"),
        ("outcome.json", '{"state": "finished"}', "damaged"),
    ],
)
def test_a_damaged_or_newer_run_says_so_and_the_others_open(storage, file, content, cause):
    whole, broken = finished_run(storage), finished_run(storage)
    (broken.folder / file).write_text(content)
    assert cause in RunFacts.of(job(broken)).to_json()["message"]
    assert run_table(storage.runs())["State"].tolist() == [cause, "finished"]
    assert comparison_groups(storage, storage.runs())[0].ranked[0].finished[0].run == whole


@pytest.mark.skipif(sys.platform == "win32", reason="making a link takes an administrator on Windows")
def test_beyond_loopback_only_the_allowed_folders_are_read(tmp_path, monkeypatch):
    allowed, private = tmp_path / "allowed", written(tmp_path / "private", sorted_files(*bars(9)[:2]))
    written(allowed, {"a.csv": b"a,b\n1,2\n", "own.png": next(private.rglob("*.png")).read_bytes()})
    (allowed / "link").symlink_to(private)
    (allowed / "list.csv").write_text("file,y\n" + "".join(f"{path},1\n" for path in private.rglob("*.png")))
    assert len(read_path(private, PathAllowlist.for_server("127.0.0.1")).cells) == 9
    with pytest.raises(InputError, match="no paths on its disk"):
        read_path(allowed / "a.csv", PathAllowlist.for_server(None))
    monkeypatch.setenv("PU_STUDIO_FOLDERS", str(allowed))
    allowlist = PathAllowlist.for_server("0.0.0.0")
    assert "picture" not in read_path(allowed / "list.csv", allowlist).cells
    (allowed / "list.csv").unlink()
    assert read_path(allowed, allowlist).cells["file"].tolist() == ["own.png"]
    for path in (private, allowed / ".." / "private", allowed / "link"):
        with pytest.raises(InputError, match="only paths in"):
            read_path(path, allowlist)


EDITS = st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), max_size=4)
CELLS = st.sampled_from(
    [
        "",
        "1",
        "0",
        "-1,5",
        "1e999",
        "31/12/2026",
        "1/2/03",
        "9999-99-99",
        "yes",
        "N/A",
        "Total",
        "a b c d",
        '"',
        "é",
        "٣",
    ]
)


def edited(content, edits):
    content = bytearray(content)
    for place, value in edits:
        content[int(place * len(content))] = value
    return bytes(content)


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=14), st.sampled_from(",;\t"))
def test_any_table_gives_features_or_an_input_error(rows, separator):
    with suppress(InputError):
        cells = read_table("\n".join(map(separator.join, [list("abc"), *rows])).encode(), "a.csv").cells
        assert len(roles.profile_columns(cells)) == cells.shape[1]
        assert np.isfinite(TablePreprocessor.fit(typed(cells)).transform(cells)).all()


@pytest.fixture(scope="module")
def files():
    table = customers(60)
    model = quick("nnpu", prior=0.5).fit(table[["spend", "region"]], table["bought"]).model_
    return {
        "a.zip": zipped(sorted_files(*bars(4)[:2])),
        "a.parquet": table.to_parquet(),
        "a.xlsx": excel_bytes(table),
        "a.gz": gzip.compress(table.to_csv().encode()),
        "model": model_bytes(model),
    }


@pytest.mark.parametrize("name", ["a.zip", "a.parquet", "a.xlsx", "a.gz"])
@given(edits=EDITS)
def test_any_damage_to_a_file_gives_a_table_or_an_input_error(files, name, edits):
    with suppress(InputError):
        assert len(read_uploads([(name, edited(files[name], edits))]).cells)


@pytest.mark.parametrize("member", ["manifest.json", "weights.safetensors"])
@given(edits=EDITS)
def test_any_damage_inside_a_model_gives_a_model_or_an_input_error(files, member, edits):
    archive = zipfile.ZipFile(io.BytesIO(files["model"]))
    members = {name: archive.read(name) for name in archive.namelist()}
    with suppress(InputError), np.errstate(all="ignore"):
        model = read_model(zipped(members | {member: edited(members[member], edits)}), "m")
        assert len(score_rows(model, customers(150))[0]) == 150
