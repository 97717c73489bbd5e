"""A finished run, as its folder holds it. It never changes: review and lists own what does."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.cache import Cache
from pu_core.data.columns import TEXT
from pu_core.data.copies import stand_ins
from pu_core.data.dataset import TypedData
from pu_core.data.identity import RowIdentity
from pu_core.data.labels import Labels
from pu_core.data.sampling import GivenPrior, PriorEstimate
from pu_core.data.tasks import DoubleTask, Task
from pu_core.data.verdicts import merged_finds, reviews_of
from pu_core.datasets.store import DatasetFolder
from pu_core.errors import InputError
from pu_core.evaluation.bias import widened
from pu_core.evaluation.metrics import EvaluationSet
from pu_core.evaluation.ranges import Estimates
from pu_core.explain.reasons.explainers import Explainer, Surroundings, explainer_for
from pu_core.export.model_file import open_model
from pu_core.export.score_file import with_columns
from pu_core.notices import FINDS_AS_KNOWN, Notice
from pu_core.runs.folder import RunFolder
from pu_core.runs.outcome import RunOutcome
from pu_core.runs.rows import labels_in
from pu_core.runs.spec import RunSpec, spec_of
from pu_core.runs.storage import Storage
from pu_core.scorers.model import THRESHOLD, Model


@dataclass(frozen=True)
class Results:
    """Each part is read on first use."""

    storage: Storage
    run: RunFolder
    open_table: Callable[[str], pd.DataFrame] | None = None  # for a caller that has tables in memory
    as_compared: bool = False  # whether to judge it like any other run, on the test rows

    @cached_property
    def spec(self) -> RunSpec:
        return spec_of(self.run)

    @cached_property
    def outcome(self) -> RunOutcome:
        return self.run.outcome()

    @cached_property
    def model(self) -> Model:
        return open_model(self.run.model_path)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """For each row: its place in the table, label, part, score, and any policy weight and true class."""
        with self.run.reading(self.run.rows_path.name):
            rows = pd.read_parquet(self.run.rows_path)
            has_columns = {"row", "labeled", "part", "score"}.issubset(rows)
            if len(rows) != sum(astuple(self.outcome.rows)) or not has_columns:
                raise ValueError("these are not the run's rows")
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

    @property
    def may_be_biased(self) -> bool:
        return self.spec.data.may_be_biased

    @property
    def prior(self) -> PriorEstimate:
        """As it is shown. The task's own range takes the known positives to be typical."""
        return shown_prior(self.outcome, self.may_be_biased)

    def evaluation_set(self, task: Task | None = None) -> EvaluationSet:
        """The test rows, under the run's own priors or those of `task`."""
        return EvaluationSet.of(self.labels, task or self.task).take(self.test_rows.index.to_numpy())

    def estimates(self, task: Task | None = None, threshold: float = THRESHOLD) -> Estimates:
        """The metrics at a cut-off, under the run's own priors or those of `task`. Nothing is trained."""

        def make() -> Estimates:
            truth = self.test_rows["truth"].to_numpy() if "truth" in self.rows else None
            return Estimates.of(
                self.test_scores, self.evaluation_set(task), truth, threshold, self.may_be_biased
            )

        return self.cache.get("estimates", (task, threshold), make)

    @cached_property
    def table(self) -> pd.DataFrame:
        return (self.open_table or self.storage.content.table)(self.spec.data.table)

    @property
    def version(self) -> str:
        """Of the data set's source. A run that names none has its table for that."""
        return self.spec.version or self.spec.data.table

    @cached_property
    def identity(self) -> RowIdentity:
        return RowIdentity(self.table, self.spec.data.id, self.version)

    @property
    def dataset(self) -> DatasetFolder:
        return self.storage.datasets.at(self.run.dataset_id() or "")

    @cached_property
    def cache(self) -> Cache:
        """For what others derive from this record, under all else that it depends on."""
        return Cache()

    @cached_property
    def verdicts_at_training(self) -> pd.DataFrame | None:
        return self.storage.content.verdicts_of(self.spec.data)

    @cached_property
    def merged_finds(self) -> np.ndarray:
        return merged_finds(self.table)[self.positions]

    @cached_property
    def notices(self) -> list[Notice]:
        with suppress(InputError):  # without its table, a run still has its figures
            if self.spec.dataset is None and (self.labels.labeled & self.merged_finds).any():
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
        verdicts = self.verdicts_at_training
        return reviews_of(self.table, self.positions, self.labels.labeled, verdicts, None).decided

    @cached_property
    def labels_at_training(self) -> Labels:
        """With its verdicts and converts."""
        labels, verdicts = self.labels, self.verdicts_at_training
        return (
            labels.with_reviews(reviews_of(self.table, self.positions, labels.labeled, verdicts, None))
            if verdicts is not None
            else labels
        )

    def on_rows(self, by_position: pd.DataFrame) -> pd.DataFrame:
        """Index something like `rows`, and drop what is about rows that took no part."""
        rows = self.rows_for(by_position.index.to_numpy(int))
        return by_position.set_axis(rows)[rows >= 0]

    def rows_for(self, positions: np.ndarray) -> np.ndarray:
        """Which of `rows` stands for each position: the row itself or its copy; or else -1."""
        return np.where(positions >= 0, self._stand_ins[positions], -1)

    @cached_property
    def _stand_ins(self) -> np.ndarray:
        return stand_ins(self.table, self.positions)

    def rows_at(self, positions: np.ndarray) -> pd.Index:
        """Those of `rows` that lie at these positions in the table."""
        return self.on_rows(pd.DataFrame(index=positions)).index

    def names(self, rows: pd.Index) -> pd.Series:
        """What some of `rows` are called."""
        return self.identity.names.iloc[self.positions[rows]].set_axis(rows)

    def cells(self, rows: pd.Index) -> pd.DataFrame:
        """The table's own cells for some of `rows`."""
        return self.table.iloc[self.positions[rows]].set_axis(rows)

    def with_cells(self, scored: pd.DataFrame) -> pd.DataFrame:
        """Add the table's own columns to some rows of a table of scores."""
        return with_columns(scored, self.cells(scored.index).drop(columns=self.spec.data.id or []))

    def linked_data(self) -> TypedData | None:
        """The typed rows with their graph, if the model needs that."""
        if not self.model.needs_edges:
            return None
        return self.storage.content.dataset(self.spec.data.unreviewed(), self.table)

    @cached_property
    def explainer(self) -> Explainer:
        """For the reasons behind the scores of `rows`."""
        graph = linked.graph if (linked := self.linked_data()) else None
        names = self.names(self.rows.index)
        return explainer_for(self.model, Surroundings(names, self.cells, self.labels.labeled, graph=graph))

    @property
    def has_exhibits(self) -> bool:
        """Whether a row's reasons have more to show than sentences."""
        return not self.model.preprocessor.has_columns or TEXT in self.spec.data.traits

    @cached_property
    def drawing(self) -> dict[str, np.ndarray]:
        with self.run.reading(self.run.drawing_path.name):
            return dict(np.load(self.run.drawing_path, allow_pickle=False))


def shown_prior(outcome: RunOutcome, may_be_biased: bool) -> PriorEstimate:
    prior = task_of(outcome).prior
    return widened(prior) if may_be_biased and not outcome.is_prior_measured else prior


def task_of(outcome: RunOutcome) -> Task:
    """The task of a finished run, with its priors."""

    def prior(value: float, ends: tuple[float, float] | None) -> PriorEstimate:
        return PriorEstimate(value, *ends) if ends else GivenPrior.of(value)

    positives = prior(outcome.prior, outcome.prior_range)
    if outcome.loyal_prior is None:
        return Task(positives)
    return DoubleTask(positives, prior(outcome.loyal_prior, outcome.loyal_prior_range))
