"""The queue: one small detached process that hands waiting runs to workers, one at a time.

Each run gets a new worker, so torch and XGBoost never share a process and a crash costs one run. That
worker is started ahead of need, because loading the libraries takes seconds.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pu_core.locations import PACKAGE, home
from pu_core.runs.run import Run, State
from pu_core.runs.workspace import Workspace

STANDBY_SECONDS = 300
_POLL_SECONDS = 0.1


def start_process(module: str, arguments: list[object], log: Path, **options: Any) -> subprocess.Popen[bytes]:
    """Run a module of this package so that it outlives its parent, and Ctrl-C in the parent's terminal."""
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        options["start_new_session"] = True
    options.setdefault("stdin", subprocess.DEVNULL)
    # The child has another directory, in which a relative PU_STUDIO_HOME would mean another folder.
    options["env"] = {**options.get("env", os.environ), "PU_STUDIO_HOME": str(home())}
    with log.open("ab") as output:
        command = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.Popen(command, cwd=PACKAGE.parent, stdout=output, stderr=output, **options)


def wake(workspace: Workspace) -> None:
    """Make sure that the queue is being served, and that a worker stands by for a while."""
    _standby(workspace).touch()
    with suppress(Timeout):
        with _lock(workspace).acquire(timeout=0):
            pass
        start_process("pu_core.runs.queue", [workspace.root], workspace.root / "queue.log")


def rest(workspace: Workspace) -> None:
    """Let the queue's processes end as soon as no run is waiting."""
    _standby(workspace).unlink(missing_ok=True)


def serve(workspace: Workspace) -> None:
    # The second look catches a run that arrived while the lock was being given up.
    while _is_wanted(workspace):
        try:
            with _lock(workspace).acquire(timeout=1):
                while _is_wanted(workspace):
                    _serve_one(workspace)
        except Timeout:
            return


def _serve_one(workspace: Workspace) -> None:
    log = workspace.root / "queue.log"
    with start_process("pu_core.runs.worker", [workspace.root], log, stdin=subprocess.PIPE) as worker:
        while not (waiting := workspace.waiting()):
            if not _is_wanted(workspace):
                worker.kill()
                return
            time.sleep(2 * _POLL_SECONDS)
        if waiting[0].claim():
            _supervise(worker, waiting[0])


def _supervise(worker: subprocess.Popen[bytes], run: Run) -> None:
    assert worker.stdin is not None
    with suppress(OSError):  # it is dead already, which is reported below
        os.write(worker.stdin.fileno(), run.id.encode() + b"\n")
    while worker.poll() is None:
        if run.cancel_requested():
            worker.kill()
        with suppress(OSError):
            os.utime(run.heartbeat)  # the worker may still be loading
        time.sleep(_POLL_SECONDS)
    if not run.exists():
        run.delete()  # whatever the worker wrote while the run was being deleted
    elif run.is_active():
        message = f"Its process ended without a result (code {worker.returncode}), perhaps out of memory."
        run.end(State.INTERRUPTED, message=message)


def _is_wanted(workspace: Workspace) -> bool:
    with suppress(FileNotFoundError):
        return (
            bool(workspace.waiting()) or time.time() - _standby(workspace).stat().st_mtime < STANDBY_SECONDS
        )
    return False


def _standby(workspace: Workspace) -> Path:
    return workspace.root / "standby"


def _lock(workspace: Workspace) -> FileLock:
    return FileLock(workspace.root / "queue.lock")


if __name__ == "__main__":
    serve(Workspace(Path(sys.argv[1])))
