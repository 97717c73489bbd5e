"""A finished run's rows, in the orders that users want them in."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pu_core.export.score_file import best_first, row_names, score_table
from pu_core.workspace.results import Results


@dataclass(frozen=True)
class RankedRows:
    """Each table has a row's name, `score` and `predicted`, and is indexed like `Results.rows`."""

    results: Results

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Every row in the table's order, exactly as the model file scores it."""
        results = self.results
        names = row_names(results.table, results.spec.data.id).iloc[results.rows["row"]]
        scores = results.rows["score"].to_numpy()
        return score_table(names, scores, scores >= results.model.threshold)

    @property
    def is_out_of_fold(self) -> bool:
        """Whether each row of the ranking was scored by models that did not train on it."""
        return "unseen_score" in self.results.rows

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The unlabeled rows, best first, allowing for the fact that they were not labeled."""
        results = self.results
        labels, task = results.labels, results.task
        scores = results.rows["unseen_score" if self.is_out_of_fold else "score"].to_numpy()
        listed = task.list_scores(scores, labels)
        flagged = (scores >= results.model.threshold) & (listed > 0)
        return best_first(
            self.scores.assign(score=listed, predicted=flagged.astype(int))[task.listable(labels)]
        )

    @cached_property
    def borderline(self) -> pd.DataFrame:
        """The unlabeled rows, those nearest the threshold first."""
        threshold = self.results.model.threshold
        unlabeled = self.scores[self.results.labels.unlabeled]
        return unlabeled.sort_values("score", key=lambda scores: (scores - threshold).abs())

    @cached_property
    def doubted(self) -> pd.DataFrame:
        """The known positives, lowest score first."""
        return self.scores[self.results.labels.labeled].sort_values("score")
