"""A worker: loads the libraries, and executes each run that the queue names on standard input."""

import json
import os
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from pu_core.cache import Cache
from pu_core.devices import gpu_numbers
from pu_core.execution.execute import execute
from pu_core.runs.folder import RunFolder
from pu_core.runs.storage import Storage


def work(storage: Storage) -> None:
    cache = Cache()
    for job in map(json.loads, sys.stdin):
        if job["shared"]:
            os.environ["OMP_NUM_THREADS"] = str(job["threads"])  # for the libraries that are yet to load
            threadpool_limits(job["threads"])
        if "turn" in job and (gpus := gpu_numbers()):
            os.environ["CUDA_VISIBLE_DEVICES"] = gpus[job["turn"] % len(gpus)]
        cache.shared = job["shared"]
        execute(storage, RunFolder(storage.runs_folder / job["run"]), cache=cache)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)  # the dashboard comes first
    work(Storage(Path(sys.argv[1])))
