from pu_core.execution.background import PreviewJob
from pu_core.runs.folder import State
from pu_core.runs.spec import spec_of
from tests.problems import finished_run
from tests.waiting import wait_until


def test_a_job_runs_in_its_own_process_and_says_why_it_failed(storage):
    job = PreviewJob.asking(storage, spec_of(finished_run(storage)).data)
    for table in storage.root.rglob("*.parquet"):
        table.unlink()
    assert job.state() is None
    job.start()
    wait_until(lambda: job.state() == State.FAILED, "the job fails")
    assert "stopped without a result" not in job.failure()
