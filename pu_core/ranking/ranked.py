"""A finished run's rows, in the orders that users want them in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.data.definition import DatasetDefinition, Purpose
from pu_core.export.score_file import best_first, score_table, with_columns, with_loyal, with_places
from pu_core.workspace.datasets.exclusions import Exclusions
from pu_core.workspace.datasets.loyal import loyal_now, marks_loyal
from pu_core.workspace.results import Results


def bearing_on_lists(definition: DatasetDefinition) -> DatasetDefinition:
    """The part of a definition that keeps rows off the lists of finished runs."""
    if marks_loyal(definition):
        return definition
    return DatasetDefinition(definition.source, definition.attached(Purpose.EXCLUSIONS))


@dataclass(frozen=True)
class RankedRows:
    """Each table has a row's name, `score` and `predicted`, and is indexed like `Results.rows`."""

    results: Results
    definition: DatasetDefinition | None = None  # of the data set; by default, as it is now

    @cached_property
    def _definition(self) -> DatasetDefinition:
        return self.definition or self.results.dataset.definition()

    @cached_property
    def exclusions(self) -> Exclusions:
        files = self._definition.attached(Purpose.EXCLUSIONS)
        return Exclusions.of(files, self.results.identity, self.results.workspace.content)

    @cached_property
    def newly_loyal(self) -> np.ndarray:
        """Mark the rows that were marked as loyal after the run."""
        results = self.results
        loyal = loyal_now(self._definition, results.identity, results.workspace.content)
        return loyal[results.positions] & ~results.labels.marked_loyal

    @cached_property
    def loyal_ids(self) -> pd.Series | None:
        """Those whom the run or its data set knows as loyal, to mark them in new data."""
        results, ids = self.results, self.results.identity.ids
        return (
            None
            if ids is None
            else ids.iloc[results.positions[results.labels.marked_loyal | self.newly_loyal]]
        )

    @cached_property
    def excluded(self) -> np.ndarray:
        return self.exclusions.rows[self.results.positions] | self.newly_loyal

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Every row in the table's order, even the excluded, exactly as the model file scores it."""
        results = self.results
        identity, scores = results.identity, results.rows["score"].to_numpy()
        table = score_table(identity.names.iloc[results.positions], scores, scores >= results.threshold)
        if identity.ids is not None and identity.by_place:
            return with_places(table, identity.places[results.positions], str(identity.id_column))
        return table

    @property
    def every_row(self) -> pd.DataFrame:
        """`scores` to take away: without the excluded, and with the loyal marked."""
        labels = self.results.labels
        return (with_loyal(self.scores, labels.marked_loyal) if labels.has_loyal else self.scores)[
            ~self.excluded
        ]

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """The unlabeled rows, best first, allowing for the fact that they were not labeled."""
        results = self.results
        labels, task = results.labels, results.task
        listed = task.list_scores(results.ranking_scores, labels)
        flagged = listed >= results.threshold
        return best_first(
            self.scores.assign(score=listed, predicted=flagged.astype(int))[task.listable(labels)]
        )

    @cached_property
    def depths(self) -> np.ndarray:
        """The places among `candidates` of those that are neither excluded nor decided before the run."""
        return np.flatnonzero(~(self.excluded | self.results.decided_at_training)[self.candidates.index])

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The rows that may be on a list, best first."""
        return self.candidates.iloc[self.depths]

    def with_verdicts(self, table: pd.DataFrame) -> pd.DataFrame:
        """A last column has the verdicts as they are now, if the data set has any."""
        verdicts = self.results.verdicts()["verdict"]
        return (
            with_columns(table, verdicts.reindex(table.index, fill_value="").to_frame())
            if len(verdicts)
            else table
        )

    @cached_property
    def interested(self) -> pd.DataFrame:
        """Double PU: the known interested who are not known to be loyal, best first."""
        labels = self.results.labels
        return best_first(self.scores[labels.labeled & ~labels.marked_loyal & ~self.excluded])

    @cached_property
    def borderline(self) -> pd.DataFrame:
        """The rows of the ranking, those nearest the threshold first."""
        threshold = self.results.threshold
        return self.ranking.sort_index().sort_values("score", key=lambda scores: (scores - threshold).abs())

    @cached_property
    def doubted(self) -> pd.DataFrame:
        """The known positives, lowest score first."""
        return self.scores[self.results.labels.labeled].sort_values("score")
