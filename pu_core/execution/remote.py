"""The tasks that a Dask worker executes."""

import json
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pu_core.cache import Cache
from pu_core.data.attachments.exclusions import ExclusionFilter
from pu_core.execution.execute import execute
from pu_core.export.model_file import model_bytes, read_model
from pu_core.export.scoring import Scoring
from pu_core.features.drift import DriftReport
from pu_core.files import write_bytes
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.parquet import Partitions, first_rows
from pu_core.io.tables.reader import read_table
from pu_core.runs.events import Event
from pu_core.runs.folder import RunFolder
from pu_core.runs.storage import Storage

if TYPE_CHECKING:
    from distributed import Client

_CACHE = Cache(shared=True)
_ONE_AT_A_TIME = threading.Lock()  # torch's seed and thread count belong to the whole process


def execute_there(run_id: str, record: bytes, digests: list[str], tables: list[bytes]) -> dict[str, bytes]:
    """On a worker: execute the run in a workspace of its own, and return the run's files."""
    import distributed

    worker = distributed.get_worker()
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory() as folder:
        storage = Storage(Path(folder)).make_folders()
        for digest, content in zip(digests, tables, strict=True):
            write_bytes(storage.content.table_path(digest), content)
        run = RunFolder(storage.runs_folder / run_id)
        run.folder.mkdir()
        write_bytes(run.folder / "spec.json", record)

        def report(event: Event) -> None:
            worker.log_event(run_id, json.dumps(event.to_json()))
            for request, follow in (("cancel", run.cancel), ("stop", run.request_stop)):
                if distributed.Event(f"{request}-{run_id}").is_set():
                    follow()

        execute(storage, run, report, _CACHE)
        return {path.name: path.read_bytes() for path in run.folder.iterdir() if path.is_file()}


def _score_there(
    model: bytes,
    content: bytes,
    name: str,
    columns: dict[str, str],
    reading: ReadOptions,
    first_row: int,
    exclusions: list[ExclusionFilter],
) -> tuple[pd.DataFrame, DriftReport, list[str], list[ExclusionFilter]]:
    """The scores, what there is to say of the rows, and what each file of exclusions left out."""
    scoring = Scoring(
        read_model(model, "The model"), exclusions=[replace(each, matched=0) for each in exclusions]
    )
    cells = read_table(content, name, **asdict(reading)).cells.assign(**columns)
    scored = scoring.scores(cells.set_axis(cells.index + first_row))
    return scored, scoring.drift, scoring.input_warnings, scoring.exclusions


def score_partitions(
    client: "Client", scoring: Scoring, files: Partitions, reading: ReadOptions
) -> Iterator[tuple[pd.DataFrame, None]]:
    """Each partition's scores in order. Only a few partitions are under way at a time."""
    model = client.submit(bytes, model_bytes(scoring.model))
    waiting: deque[Any] = deque()
    starts = first_rows(files)
    paths = list(starts)
    window = 2 * max(1, len(client.nthreads()))
    while paths or waiting:
        while paths and len(waiting) < window:
            path = paths.pop(0)
            part = (path.read_bytes(), path.name, files[path], reading, starts[path], scoring.exclusions)
            waiting.append(client.submit(_score_there, model, *part, pure=False))
        scored, drift, warnings, excluded = waiting.popleft().result()
        scoring.drift.merge(drift)
        scoring.input_warnings += warnings
        for exclusion, there in zip(scoring.exclusions, excluded, strict=True):
            exclusion.add(there)
        yield scored, None
