import sys
from types import SimpleNamespace

from pu_core.execution import background as jobs
from pu_core.execution.background import CompileJob, UmapJob, compiled_folder
from pu_core.runs.folder import State
from pu_core.runs.points import Points
from pu_core.runs.results import Results
from pu_core.studio.workspace import Workspace
from tests.problems import finished_run
from tests.shapes import written
from tests.waiting import wait_until


def test_the_map_has_a_place_for_each_point(storage, monkeypatch):
    # The real UMAP compiles for minutes; this stand-in checks what is ours.
    stand_in = SimpleNamespace(UMAP=lambda **_: SimpleNamespace(fit_transform=lambda points: points[:, :2]))
    monkeypatch.setitem(sys.modules, "umap", stand_in)
    job = UmapJob(storage, finished_run(storage).id, "inputs")
    assert job.state() is None
    job.execute()
    assert job.state() == State.FINISHED
    assert job.coordinates().shape == (len(Points(Results(storage, storage.run(job.run_id))).rows), 2)


def test_a_job_runs_in_its_own_process_and_logs_why_it_failed(storage):
    job = UmapJob(storage, finished_run(storage).id, "hidden")  # trees have no hidden layer
    job.start()
    wait_until(lambda: "no hidden layer" in job.failure(), "the job fails")
    assert job.state() == State.FAILED


def test_compiling_shows_its_progress_and_is_done_once(storage, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    job, shares = CompileJob(storage), []

    def compile_some(points):
        written(compiled_folder(storage), {f"umap/{number}.nbi": b"" for number in range(13)})
        shares.append(job.progress())
        return points[:, :2]

    monkeypatch.setitem(
        sys.modules, "umap", SimpleNamespace(UMAP=lambda **_: SimpleNamespace(fit_transform=compile_some))
    )
    started = []
    monkeypatch.setattr(jobs, "start_process", lambda module, *_, **__: started.append(module))
    Workspace().compile_maps()
    job.execute()
    Workspace().compile_maps()
    assert (started, shares, job.state()) == (["pu_core.execution.background"], [0.25], State.FINISHED)
