import sys
from types import SimpleNamespace

from pages.components.common import startup
from pu_core.execution import jobs
from pu_core.execution.compile_job import CompileJob
from pu_core.execution.jobs import compiled_folder
from pu_core.execution.umap_job import UmapJob
from pu_core.workspace.points import Points
from pu_core.workspace.results import Results
from pu_core.workspace.run import State
from tests.problems import finished_run
from tests.shapes import written
from tests.waiting import wait_until


def test_the_map_has_a_place_for_each_point(workspace, monkeypatch):
    # The real UMAP compiles for minutes; this stand-in checks what is ours.
    stand_in = SimpleNamespace(UMAP=lambda **_: SimpleNamespace(fit_transform=lambda points: points[:, :2]))
    monkeypatch.setitem(sys.modules, "umap", stand_in)
    job = UmapJob(workspace, finished_run(workspace), "inputs")
    assert job.state() is None
    job.execute()
    assert job.state() == State.FINISHED
    assert job.coordinates().shape == (len(Points(Results(workspace, job.run)).rows), 2)


def test_a_job_runs_in_its_own_process_and_logs_why_it_failed(workspace):
    job = UmapJob(workspace, finished_run(workspace), "hidden")  # trees have no hidden layer
    job.start()
    wait_until(lambda: "no hidden layer" in job.failure(), "the job fails")
    assert job.state() == State.FAILED


def test_compiling_shows_its_progress_and_is_done_once(workspace, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    job, shares = CompileJob(workspace), []

    def compile_some(points):
        written(compiled_folder(workspace), {f"umap/{number}.nbi": b"" for number in range(13)})
        shares.append(job.progress())
        return points[:, :2]

    monkeypatch.setitem(
        sys.modules, "umap", SimpleNamespace(UMAP=lambda **_: SimpleNamespace(fit_transform=compile_some))
    )
    started = []
    monkeypatch.setattr(jobs, "start_process", lambda module, *_, **__: started.append(module))
    startup.compile_maps()
    job.execute()
    startup.compile_maps()
    assert (started, shares, job.state()) == (["pu_core.execution.compile_job"], [0.25], State.FINISHED)
