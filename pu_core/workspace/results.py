"""A finished run, as its folder holds it."""

import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.data.columns import TEXT
from pu_core.data.identity import RowIdentity
from pu_core.data.labels import Labels
from pu_core.data.sampling import GivenPrior, PriorEstimate
from pu_core.data.tasks import DoubleTask, Task
from pu_core.data.verdicts import LISTED, VERDICTS, merged_finds, reviews_of
from pu_core.errors import InputError
from pu_core.evaluation.metrics import EvaluationSet
from pu_core.evaluation.ranges import Estimates
from pu_core.explain.reasons.explainers import Explainer, Surroundings, explainer_for
from pu_core.export.model_file import load_model, model_bytes
from pu_core.export.score_file import with_columns
from pu_core.notices import FINDS_AS_KNOWN, LOST_AUDIT, Notice
from pu_core.scorers.model import THRESHOLD, Model
from pu_core.training.cache import Cache
from pu_core.workspace.datasets.audits import Audit, measuring_design
from pu_core.workspace.datasets.stored import StoredDataset
from pu_core.workspace.outcome import RunOutcome
from pu_core.workspace.row_results import labels_in
from pu_core.workspace.run import Run
from pu_core.workspace.spec import RunSpec, spec_of
from pu_core.workspace.store import Workspace


@dataclass(frozen=True)
class Results:
    """Each part is read on first use."""

    workspace: Workspace
    run: Run
    open_table: Callable[[str], pd.DataFrame] | None = None  # for a caller that has tables in memory
    as_compared: bool = False  # whether to judge it like any other run: on the test rows, at its own cut-off

    @cached_property
    def spec(self) -> RunSpec:
        return spec_of(self.run)

    @cached_property
    def outcome(self) -> RunOutcome:
        return self.run.outcome()

    @cached_property
    def _trained_model(self) -> Model:
        return load_model(self.run.model_path)

    @property
    def threshold(self) -> float:
        """The score from which a row is flagged. The user may change it at any time."""
        cut_off = None if self.as_compared else self.run.cut_off()
        return THRESHOLD if cut_off is None else cut_off

    @property
    def model(self) -> Model:
        threshold = self.threshold
        return self.cache.get("model", threshold, lambda: replace(self._trained_model, threshold=threshold))

    def model_bytes(self) -> bytes:
        """The model's file, with the user's cut-off."""
        return self.run.model_path.read_bytes() if self.run.cut_off() is None else model_bytes(self.model)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """For each row: its place in the table, label, part, score, and any policy weight and true class."""
        try:
            rows = pd.read_parquet(self.run.rows_path)
        except (OSError, ValueError) as error:
            raise self.run.damaged(self.run.rows_path.name) from error
        has_columns = {"row", "labeled", "part", "score"}.issubset(rows)
        if len(rows) != sum(astuple(self.outcome.rows)) or not has_columns:
            raise self.run.damaged(self.run.rows_path.name)
        return rows

    @property
    def positions(self) -> np.ndarray:
        """Each row's position in the table."""
        return self.rows["row"].to_numpy()

    @cached_property
    def test_rows(self) -> pd.DataFrame:
        """The rows that judge the run. Their `test_score` is by a model that did not train on them."""
        if self.outcome.out_of_fold and not self.as_compared:
            return self.rows
        return self.rows[self.rows["part"] == "test"]

    @property
    def test_scores(self) -> np.ndarray:
        return self.test_rows["test_score"].to_numpy()

    @cached_property
    def labels(self) -> Labels:
        return labels_in(self.rows, self.spec.data.sampling, self.outcome.loyal_apart)

    @property
    def task(self) -> Task:
        return task_of(self.outcome)

    def evaluation_set(self, task: Task | None = None) -> EvaluationSet:
        """The test rows, under the run's own priors or those of `task`."""
        return EvaluationSet.of(self.labels, task or self.task).take(self.test_rows.index.to_numpy())

    def estimates(self, task: Task | None = None) -> Estimates:
        """The metrics at the cut-off, under the run's own priors or those of `task`. Nothing is trained."""

        def make() -> Estimates:
            truth = self.test_rows["truth"].to_numpy() if "truth" in self.rows else None
            return Estimates.of(self.test_scores, self.evaluation_set(task), truth, self.threshold)

        return self.cache.get("estimates", (task, self.threshold), make)

    @cached_property
    def table(self) -> pd.DataFrame:
        return (self.open_table or self.workspace.content.table)(self.spec.data.table)

    @property
    def _version(self) -> str:
        """Of the data set's source. A run that names none has its table for that."""
        return self.spec.version or self.spec.data.table

    @cached_property
    def identity(self) -> RowIdentity:
        return RowIdentity(self.table, self.spec.data.id, self._version)

    @property
    def dataset(self) -> StoredDataset:
        return self.workspace.datasets.at(self.run.dataset_id() or "")

    @cached_property
    def cache(self) -> Cache:
        """For what follows from the verdicts or the cut-off, and so holds only until they change."""
        return Cache()

    def audits(self) -> list[Audit]:
        """The data set's audits of this version of the data, the oldest first."""
        return self.dataset.audits.of_version(self._version)

    def review_stamp(self) -> tuple[int, ...]:
        """It changes whenever the data set's verdicts or its audits do."""
        return self.dataset.verdicts.size, *map(hash, self.audits())

    def verdicts(self) -> pd.DataFrame:
        """The data set's verdicts as they are now, indexed like `rows`."""
        entries = self.latest_entries()
        return self.cache.get(
            "verdicts", self.dataset.verdicts.size, lambda: entries[entries["verdict"].isin(VERDICTS)]
        )

    def latest_entries(self) -> pd.DataFrame:
        """The log's last line about each row: a verdict, a note alone, or a control group's outcome."""
        log = self.dataset.verdicts
        return self.cache.get("entries", log.size, lambda: self.on_rows(log.latest(self.identity)))

    @cached_property
    def _verdicts_at_training(self) -> pd.DataFrame | None:
        return self.workspace.content.verdicts_of(self.spec.data)

    def labels_now(self) -> Labels:
        """The run's labels, with the verdicts and the audit that the data set has now."""

        def make() -> Labels:
            labeled = self.labels.labeled & ~self._merged_finds
            verdicts = self.verdicts()
            by_position = verdicts.set_axis(self.positions[verdicts.index])
            if (earlier := self._verdicts_at_training) is not None:  # the log lacks what only a file said
                converted = earlier[earlier["picked"] == LISTED]
                by_position = pd.concat([by_position.drop(converted.index, errors="ignore"), converted])
            digest = measuring_design(self.audits(), self.table.index[by_position.index])
            design = self.cache.get("design", digest, lambda: self.workspace.content.optional_table(digest))
            reviews = reviews_of(self.table, self.positions, labeled, by_position, design)
            return replace(self.labels, labeled=labeled, reviews=reviews)

        return self.cache.get("labels", self.review_stamp(), make)

    @cached_property
    def _merged_finds(self) -> np.ndarray:
        return merged_finds(self.table)[self.positions]

    @property
    def notices(self) -> list[Notice]:
        return [LOST_AUDIT] * self.dataset.audits.is_latest_lost(self._version) + self._own_notices

    @cached_property
    def _own_notices(self) -> list[Notice]:
        with suppress(InputError):  # without its table, a run still has its figures
            if self.spec.dataset is None and (self.labels.labeled & self._merged_finds).any():
                return [FINDS_AS_KNOWN, *self.outcome.notices]
        return self.outcome.notices

    @property
    def is_out_of_fold(self) -> bool:
        """Whether every row has a score by models that did not train on it."""
        return "unseen_score" in self.rows

    @property
    def ranking_scores(self) -> np.ndarray:
        return self.rows["unseen_score" if self.is_out_of_fold else "score"].to_numpy()

    @cached_property
    def decided_at_training(self) -> np.ndarray:
        """Mark the rows whose class a verdict or a file of negatives had settled when the run began."""
        verdicts = self._verdicts_at_training
        return reviews_of(self.table, self.positions, self.labels.labeled, verdicts, None).decided

    def on_rows(self, by_position: pd.DataFrame) -> pd.DataFrame:
        """Index something like `rows`, and drop what is about rows that took no part."""
        wanted = by_position.index.to_numpy(int)
        found = np.searchsorted(self.positions, wanted).clip(max=len(self.rows) - 1)
        return by_position.set_axis(found)[self.positions[found] == wanted]

    def cells(self, rows: pd.Index) -> pd.DataFrame:
        """The table's own cells for some of `rows`."""
        return self.table.iloc[self.positions[rows]].set_axis(rows)

    def with_cells(self, scored: pd.DataFrame) -> pd.DataFrame:
        """Add the table's own columns to some rows of a table of scores."""
        return with_columns(scored, self.cells(scored.index).drop(columns=self.spec.data.id or []))

    @cached_property
    def explainer(self) -> Explainer:
        """For the reasons behind the scores of `rows`."""
        graph = None
        if self._trained_model.needs_edges:
            graph = self.workspace.content.dataset(self.spec.data.unreviewed(), self.table).graph
        names = self.identity.names.iloc[self.positions].set_axis(self.rows.index)
        return explainer_for(
            self._trained_model, Surroundings(names, self.cells, self.labels.labeled, graph=graph)
        )

    @property
    def has_exhibits(self) -> bool:
        """Whether a row's reasons have more to show than sentences."""
        data = self.spec.data
        return data.is_images or bool(data.edges) or TEXT in data.traits

    @cached_property
    def drawing(self) -> dict[str, np.ndarray]:
        try:
            return dict(np.load(self.run.drawing_path, allow_pickle=False))
        except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise self.run.damaged(self.run.drawing_path.name) from error


def task_of(outcome: RunOutcome) -> Task:
    """The task of a finished run, with its priors."""

    def prior(value: float, ends: tuple[float, float] | None) -> PriorEstimate:
        return PriorEstimate(value, *ends) if ends else GivenPrior.of(value)

    positives = prior(outcome.prior, outcome.prior_range)
    if outcome.loyal_prior is None:
        return Task(positives)
    return DoubleTask(positives, prior(outcome.loyal_prior, outcome.loyal_prior_range))
