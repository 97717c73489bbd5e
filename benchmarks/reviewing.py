"""A trial as a data set in a workspace, so that the benchmarks review it as users do."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.trial import Trial
from pu_core.data.definition import Choices, DatasetDefinition
from pu_core.data.roles import FEATURE
from pu_core.data.verdicts import NEGATIVE, POSITIVE
from pu_core.datasets.sources import Sources
from pu_core.evaluation.audit import Count
from pu_core.execution.execute import execute
from pu_core.io.tables.options import ReadOptions
from pu_core.methods.registry import DEFAULT_METHOD
from pu_core.review.verdicts import Verdicts
from pu_core.runs.results import Results
from pu_core.runs.spec import RunSpec
from pu_core.runs.storage import Storage
from pu_core.studio.workspace import Workspace


@contextmanager
def first_run(trial: Trial, method: str = DEFAULT_METHOD) -> Iterator[Results]:
    """A run on the trial's rows. The workspace never sees the true classes."""
    with tempfile.TemporaryDirectory() as folder:
        storage = Workspace(Path(folder)).storage
        table = trial.train.assign(known=trial.labeled.astype(int)).to_csv(index=False).encode()
        source = Sources(storage.content).load([("trial.csv", table)], ReadOptions())
        choices = Choices(label="known", roles=dict.fromkeys(trial.train, FEATURE))
        dataset = storage.datasets.create("trial", DatasetDefinition(source, choices=choices))
        spec = Workspace(folder).dataset(dataset.id).next_run()
        yield finished(storage, replace(spec, method=method, seed=trial.seed, device="cpu"))


def finished(storage: Storage, spec: RunSpec) -> Results:
    execute(storage, run := storage.create_run(spec, claimed=True))
    return Results(storage, run)


def answer(results: Results, trial: Trial, rows: np.ndarray) -> None:
    verdicts = np.where(trial.train_truth[results.positions[rows]], POSITIVE, NEGATIVE)
    Verdicts.now(results).record(pd.DataFrame({"verdict": verdicts}, rows))


def holds(count: Count, truth: float) -> float:
    return float(count.low <= truth <= count.high)
