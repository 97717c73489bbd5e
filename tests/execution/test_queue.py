"""The queue with real processes."""

import os
import subprocess
import sys

import pytest

from pu_core import InputError
from pu_core.execution import queue
from pu_core.runs.events import training_steps
from pu_core.runs.folder import State
from pu_core.runs.results import Results
from pu_core.studio.workspace import Workspace
from tests.problems import finished_run, spec_for
from tests.waiting import wait_until


def test_runs_are_served_in_order_outlive_their_starter_and_match_a_run_in_this_process(storage):
    runs = [storage.create_run(spec_for(storage, method=method)) for method in ("nnpu", "elkan-noto")]
    starter = "import pu_core; [pu_core.Workspace().wake() for _ in 'ab']"
    subprocess.run([sys.executable, "-c", starter], check=True)
    wait_until(lambda: not runs[1].is_active(), "the second run ends")
    assert [run.state() for run in runs] == [State.FINISHED] * 2
    assert [event.phase for event in runs[0].events()].count("preparing") == 1
    here = finished_run(storage, method="nnpu")
    assert Results(storage, runs[0]).rows.equals(Results(storage, here).rows)


def test_deleting_a_running_run_ends_it_and_a_cancelled_one_never_starts(storage):
    endless = spec_for(storage, method="nnpu", settings={"epochs": 100_000})
    running, waiting, last = map(storage.create_run, (endless, endless, spec_for(storage)))
    waiting.cancel()
    queue.wake(storage)
    try:
        wait_until(lambda: training_steps(running.events()), "training begins")
        assert (running.state(), last.state()) == (State.RUNNING, State.QUEUED)
    finally:
        running.delete()
    wait_until(lambda: last.state() == State.FINISHED, "the last run ends")
    assert not running.folder.exists()
    assert (waiting.state(), waiting.events()) == (State.CANCELLED, [])


def test_a_run_has_one_owner_and_is_interrupted_when_that_falls_silent(storage):
    run = storage.create_run(spec_for(storage))
    assert [run.claim(), run.claim(), run.state()] == [True, False, State.RUNNING]
    os.utime(run.heartbeat, (0, 0))
    assert run.state() == State.INTERRUPTED


def test_a_newer_workspace_or_a_changed_table_is_refused(storage):
    digest = spec_for(storage).data.table
    (storage.root / "tables" / f"{digest}.parquet").write_bytes(b"x")
    with pytest.raises(InputError, match="Load the file again"):
        storage.content.table(digest)
    (storage.root / "workspace.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="newer PU Studio"):
        Workspace()
