"""A finished run's rows, in the orders that users want them in."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.data.definition import DatasetDefinition, Purpose
from pu_core.data.roles import COPY_GROUP
from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.datasets.exclusions import Exclusions, loyal_now, marks_loyal
from pu_core.errors import counted
from pu_core.export.score_file import best_first, score_table, with_loyal, with_places
from pu_core.runs.forecast import Forecast
from pu_core.runs.results import Results
from pu_core.scorers.model import THRESHOLD, Model


@dataclass(frozen=True)
class Ranking:
    """Each table has a row's name, `score` and `predicted`, and is indexed like `Results.rows`."""

    results: Results
    threshold: float = THRESHOLD  # the score from which the model flags a row
    definition: DatasetDefinition | None = None  # of the data set; by default, as it is now
    kept_off: tuple[int, ...] = ()  # rows that only one list leaves out, such as those who rest

    @cached_property
    def model(self) -> Model:
        return replace(self.results.model, threshold=self.threshold)

    @cached_property
    def _definition(self) -> DatasetDefinition:
        return self.definition or self.results.dataset.definition()

    @cached_property
    def exclusions(self) -> Exclusions:
        files = self._definition.attached(Purpose.EXCLUSIONS)
        return Exclusions.of(files, self.results.identity, self.results.storage.content)

    @cached_property
    def newly_loyal(self) -> np.ndarray:
        """Mark the rows that were marked as loyal after the run."""
        results = self.results
        loyal = loyal_now(self._definition, results.identity, results.storage.content)
        return loyal[results.positions] & ~results.labels.marked_loyal

    @cached_property
    def loyal_ids(self) -> pd.Series | None:
        """Those whom the run or its data set knows as loyal, to mark them in new data."""
        results = self.results
        if (ids := results.identity.ids) is None:
            return None
        return ids.iloc[results.positions[results.labels.marked_loyal | self.newly_loyal]]

    @cached_property
    def excluded(self) -> np.ndarray:
        excluded = self.newly_loyal.copy()
        excluded[self.results.rows_at(np.flatnonzero(self.exclusions.rows))] = True
        return excluded

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Every row in the table's order, even the excluded, exactly as the model file scores it."""
        results = self.results
        identity, scores = results.identity, results.rows["score"].to_numpy()
        table = score_table(identity.names.iloc[results.positions], scores, scores >= self.threshold)
        if identity.ids is not None and identity.by_place:
            return with_places(table, identity.places[results.positions], str(identity.id_column))
        return table

    @property
    def every_row(self) -> pd.DataFrame:
        """`scores` to take away: without the excluded, and with the loyal marked."""
        labels = self.results.labels
        marked = with_loyal(self.scores, labels.marked_loyal) if labels.has_loyal else self.scores
        return self._with_copies(marked[~self.excluded], in_place=True)

    @cached_property
    def every_unlabeled(self) -> pd.DataFrame:
        """`ranking` to take away, in which each row is followed by any copies of it."""
        return self._with_copies(self.ranking)

    def _with_copies(self, table: pd.DataFrame, in_place: bool = False) -> pd.DataFrame:
        """A near copy takes no part in the run, and has the score of the row that stands for it."""
        results, identity = self.results, self.results.identity
        if COPY_GROUP not in results.table:
            return table
        positions = np.arange(len(results.table))
        rows = results.rows_for(positions)
        turns = table.index.get_indexer(rows)
        order = positions if in_place else np.lexsort((results.positions[rows] != positions, turns))
        order = order[turns[order] >= 0]
        table = table.iloc[turns[order]].copy()
        table.isetitem(0, identity.names.array[order])
        if identity.ids is not None and identity.by_place:
            return with_places(table, identity.places[order], str(identity.id_column))
        return table

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """The unlabeled rows, best first. Their scores allow for the fact that they were not labeled."""
        results = self.results
        labels, task = results.labels, results.task
        listed = task.list_scores(results.ranking_scores, labels)
        return best_first(self.scores.assign(score=listed)[task.listable(labels)])

    @cached_property
    def depths(self) -> np.ndarray:
        """The places among `candidates` of those that are neither excluded nor decided before the run."""
        return np.flatnonzero(~(self.is_off | self.results.decided_at_training)[self.candidates.index])

    @cached_property
    def is_off(self) -> np.ndarray:
        return self.excluded | np.isin(np.arange(len(self.excluded)), self.kept_off)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The rows that may be on a list, best first."""
        return self.candidates.iloc[self.depths]

    def forecast(self, size: int) -> Forecast:
        """What the run itself expects of the best `size` rows, without any verdict that came after it."""
        return Forecast.of(self.results, self.depths[:size])

    @cached_property
    def interested(self) -> pd.DataFrame:
        """Double PU: the known interested who are not known to be loyal, best first."""
        labels = self.results.labels
        return best_first(self.scores[labels.labeled & ~labels.marked_loyal & ~self.excluded])

    @cached_property
    def borderline(self) -> pd.DataFrame:
        """The rows of the ranking, those nearest the threshold first."""
        distances = (self.scores["score"][self.ranking.index] - self.threshold).abs()
        return self.ranking.loc[distances.sort_index().sort_values(kind="stable").index]

    @cached_property
    def doubted(self) -> pd.DataFrame:
        """The known positives, lowest score first."""
        return self.scores[self.results.labels.labeled].sort_values("score")

    def exclusions_in_words(self) -> list[str]:
        """What is kept off the list; nothing if no file is."""
        reports = [contribution.report for contribution in self.exclusions.contributions]
        if n_loyal := int(self.newly_loyal.sum()):
            reports.append(f"Since this run, you have marked {n_loyal:,} more as loyal.")
        kept_off = counted(
            int(self.excluded[self.candidates.index].sum()), f"unlabeled {self.results.spec.data.noun}"
        )
        return [f"Exclusions keep {kept_off} off every list.", *reports] if reports else []

    def decision_in_words(self) -> str:
        """What the column `predicted` of a list means."""
        rule = f"“predicted” is the model's own yes or no, at its cut-off of {self.threshold:.3g}."
        if self.results.labels.sampling == SINGLE_SAMPLE and self.results.task.has_known_examples:
            return f"{rule} These scores are lower than its own, since the rows have stayed unlabeled."
        return rule

    def order_in_words(self) -> str:
        noun = self.results.spec.data.noun
        if self.results.is_out_of_fold:
            return f"Each {noun} is scored by models that did not train on it."
        return f"The model trained on these {noun}s, as unlabeled ones."


def bearing_on_lists(definition: DatasetDefinition) -> DatasetDefinition:
    """The part of a definition that keeps rows off the lists of finished runs."""
    if marks_loyal(definition):
        return definition
    return DatasetDefinition(definition.source, definition.attached(Purpose.EXCLUSIONS))
