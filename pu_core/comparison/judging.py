"""Judging finished models on the same rows, whatever version of the data each trained on."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from scipy.stats import t

from pu_core.charts import ESTIMATE, interval_figure
from pu_core.data.identity import RowIdentity
from pu_core.data.label_columns import Positive, find_positives, label_values, true_classes
from pu_core.data.labels import Labels
from pu_core.data.related.events import RelatedTable
from pu_core.datasets.content import ContentStore, table_digest
from pu_core.errors import InputError, counted, listing
from pu_core.evaluation.catalogue import AUC, Basis
from pu_core.evaluation.metrics import placements
from pu_core.evaluation.ranges import auc_interval
from pu_core.export.related import data_of, recipes_of, with_related
from pu_core.export.scoring import score_rows
from pu_core.preparing.ids import places_of
from pu_core.preparing.names import find_column
from pu_core.review.audit_metrics import audit_metrics
from pu_core.review.verdicts import Verdicts
from pu_core.runs.results import Results
from pu_core.scorers.model import THRESHOLD, Model

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_FEWEST_OF_EACH = 2
_FEWEST_LEFT = 20  # of each kind, for a winner to be named on what the models' own rows have left
_MOST_COPIES = 5  # more rows that agree are a common kind of case, which a new row may be too

Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    model: Model
    results: Results | None = None  # if it is a run, which has scores by models that did not train on a row

    @classmethod
    def of_run(cls, results: Results, name: str) -> Self:
        return cls(name, results.model, results)


@dataclass(frozen=True, eq=False)
class JudgingRows:
    cells: pd.DataFrame
    positive: np.ndarray  # by the true classes, or else the known positives
    basis: Basis
    edges: pd.DataFrame | None = None
    audit: Labels | None = None
    events: Callable[[], list[RelatedTable]] = list  # for the models that need them, read anew for each
    cutoff: str | None = None
    notes: Sequence[str] = ()  # on how they were read
    are_new_cases: bool = False  # whether the IDs that a model trained on mean other cases here

    @classmethod
    def of_table(
        cls,
        cells: pd.DataFrame,
        column: str,
        is_truth: bool,
        positive: Positive = None,
        edges: pd.DataFrame | None = None,
        unlabeled: Sequence[str] = (),
    ) -> Self:
        marks = cells[find_column(column, cells)]
        if is_truth and len(label_values(marks)) > 1:  # a column of yes and blank names no negatives
            return cls(cells, true_classes(marks, positive), Basis.TRUE_CLASSES, edges)
        return cls(cells, find_positives(marks, positive, unlabeled), Basis.KNOWN_POSITIVES, edges)

    @classmethod
    def of_run(cls, results: Results, by_audit: bool) -> Self:
        """A run's own rows, by its data set's audit or else by its labels."""
        cells = results.cells(results.rows.index).set_axis(results.table.index[results.positions])
        edges = results.storage.content.optional_table(results.spec.data.edges)
        if by_audit:
            audited = Verdicts.now(results).audited_model
            if audited is None:
                raise InputError("This data set has no finished audit. Do one, or judge on other rows.")
            return cls(cells, audited.labels.labeled, Basis.AUDIT, edges, audited.labels)
        if "truth" in results.rows:
            return cls(cells, results.rows["truth"].to_numpy(), Basis.TRUE_CLASSES, edges)
        sought = results.labels.labeled & ~results.labels.marked_loyal
        return cls(cells, sought, Basis.KNOWN_POSITIVES, edges)


@dataclass(frozen=True)
class PairedAucs:
    """Several models on the same rows. Each list has an entry for each model, and intervals are 95%."""

    aucs: list[float]
    intervals: list[Interval]
    gaps: list[Interval]  # how far the leader is ahead of each

    @classmethod
    def on_classes(cls, scores: list[np.ndarray], positive: np.ndarray) -> Self:
        """The gaps are by DeLong et al. 1988, with Student's t for the sake of few positives."""
        above = np.array([placements(each[positive], each[~positive]) for each in scores])
        below = np.array([1 - placements(each[~positive], each[positive]) for each in scores])
        aucs = above.mean(axis=1)
        leader = aucs.argmax()
        variance = sum((kind[leader] - kind).var(axis=1, ddof=1) / kind.shape[1] for kind in (above, below))
        n_fewer = min(above.shape[1], below.shape[1])
        reach = t.ppf(0.975, n_fewer - 1) * np.sqrt(variance)
        gaps = np.column_stack([aucs[leader] - aucs - reach, aucs[leader] - aucs + reach]).clip(-1, 1)
        # The scarcer class is the one that may lie at its end of the ranking by chance.
        scarce, sign = (positive, 1) if positive.sum() == n_fewer else (~positive, -1)
        intervals = [
            auc_interval(auc, sign * each[scarce], np.full(n_fewer, 1 / n_fewer), sign * each[~scarce])
            for auc, each in zip(aucs.tolist(), scores, strict=True)
        ]
        return cls(aucs.tolist(), intervals, list(map(tuple, gaps.tolist())))

    @classmethod
    def on_audit(cls, scores: list[np.ndarray], labels: Labels) -> Self:
        """A score is NaN for a row that may not judge."""
        measured = [audit_metrics(each, labels, THRESHOLD) for each in scores]
        aucs = [each.values["auc"] for each in measured]
        leader = measured[int(np.argmax(aucs))].draws["auc"]
        gaps = [tuple((leader - each.draws["auc"]).quantile([0.025, 0.975])) for each in measured]
        return cls(aucs, [each.intervals["auc"] for each in measured], gaps)

    @property
    def leader(self) -> int:
        return int(np.argmax(self.aucs))

    @property
    def best(self) -> int | None:
        """The leader, if these rows tell it from every other."""
        others = (low for place, (low, _) in enumerate(self.gaps) if place != self.leader)
        return self.leader if all(low > 1e-9 for low in others) else None


@dataclass(frozen=True, repr=False)
class Judgement:
    names: list[str]
    paired: PairedAucs
    basis: Basis
    n_rows: int  # those that judge; of an audit, its sample
    n_positives: int
    n_left_out: int
    warnings: list[str]
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        return "\n".join([self.table().to_string(index=False), self.winner_in_words(), *self.warnings])

    def plot(self) -> "Figure":
        rows = zip(self.names, self.paired.aucs, self.paired.intervals, strict=True)
        return interval_figure(
            f"AUC ({self.basis.words})", [(name, ESTIMATE, auc, ends) for name, auc, ends in rows]
        )

    @property
    def has_too_few(self) -> bool:
        return self.n_left_out > 0 and min(self.n_positives, self.n_rows - self.n_positives) < _FEWEST_LEFT

    @property
    def best(self) -> int | None:
        """The winner's place; None for a tie, or if too few rows are left to tell."""
        return None if self.has_too_few else self.paired.best

    def winner_in_words(self) -> str:
        paired, names = self.paired, self.names
        leader, others = paired.leader, [place for place in range(len(names)) if place != paired.leader]
        if not others:
            return f"{names[leader]} has an AUC of {AUC.show(paired.aucs[leader])}."
        if self.has_too_few:
            return "There is no winner, since too few rows are left that no model trained on."
        closest = min(others, key=lambda place: paired.gaps[place][0])
        low, high = paired.gaps[closest]
        gap = f"{paired.aucs[leader] - paired.aucs[closest]:.3f} AUC (95% interval {low:+.3f} to {high:+.3f})"
        if paired.best is None:
            return f"It is a tie: {names[leader]} leads {names[closest]} by {gap}, which may be chance."
        return f"{names[leader]} is the winner: it beats {names[closest]} by {gap}."

    def rows_in_words(self) -> str:
        rows = counted(self.n_rows, "row")
        unseen = "No row was scored by a model that is known to have trained on it."
        if self.basis is Basis.KNOWN_POSITIVES:
            return (
                f"Seen on known positives: {self.n_positives:,} of them against the rest of {rows}. Hidden "
                "positives count as misses, so each AUC lies below the true one; the order holds if the "
                f"known positives are typical. {unseen}"
            )
        grade = self.basis.words.capitalize()
        return f"{grade}: {rows}, of which {self.n_positives:,} are positive. {unseen}"

    def table(self) -> pd.DataFrame:
        paired = self.paired
        behind = [f"{low:+.3f} to {high:+.3f}" for low, high in paired.gaps]
        behind[paired.leader] = "leads"
        return pd.DataFrame(
            {
                "Model": self.names,
                "AUC": map(AUC.show, paired.aucs),
                "95% interval": [" to ".join(map(AUC.show, ends)) for ends in paired.intervals],
                "Behind the leader by": behind,
            }
        )


def judge(contenders: Sequence[Contender], rows: JudgingRows, content: ContentStore) -> Judgement:
    """Rows on which some contender has no score by a model that did not train on them are left out."""
    scores = []
    warnings = []
    changed = np.zeros(len(rows.cells), dtype=bool)
    for contender in contenders:
        try:
            own, own_changed, own_warnings = _out_of_sample_scores(contender, rows, content)
        except InputError as error:
            raise InputError(f"{contender.name}: {error}") from error
        scores.append(own)
        changed |= own_changed
        warnings += [f"{contender.name}: {warning}" for warning in own_warnings]
    usable = ~np.isnan(scores).any(axis=0)
    drawn, positive = np.ones_like(usable), rows.positive
    if rows.audit:
        drawn, positive = rows.audit.reviews.audited, rows.audit.reviews.positive
    n_rows = int((drawn & usable).sum())
    n_positives = int((drawn & usable & positive).sum())
    n_left_out = int((drawn & ~usable).sum())
    trained = [each.name for each, own in zip(contenders, scores, strict=True) if np.isnan(own[drawn]).any()]
    by_id = ", if only by their IDs (--new-cases keeps those)" if changed.any() else ""
    if min(n_positives, n_rows - n_positives) < _FEWEST_OF_EACH:
        if trained:
            raise InputError(
                f"{listing(trained)} trained on {n_left_out:,} of these {n_left_out + n_rows:,} rows{by_id}, "
                "and too few are left to judge by. Give cases that no model has seen."
            )
        raise InputError(
            f"Of these {counted(n_rows, 'row')}, {n_positives:,} are marked as positive. Judging needs at "
            f"least {_FEWEST_OF_EACH} of each kind. Check the column, and its value for positive."
        )
    if n_left_out:
        warnings.append(f"Left out {counted(n_left_out, 'row')} that {listing(trained)} trained on{by_id}.")
    if rows.audit:
        paired = PairedAucs.on_audit([np.where(usable, own, np.nan) for own in scores], rows.audit)
    else:
        paired = PairedAucs.on_classes([own[usable] for own in scores], positive[usable])
    names = [contender.name for contender in contenders]
    return Judgement(names, paired, rows.basis, n_rows, n_positives, n_left_out, warnings, rows.notes)


def _out_of_sample_scores(
    contender: Contender, rows: JudgingRows, content: ContentStore
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """NaN where only a model that trained on the case could score it; and which of those have changed."""
    model = contender.model
    results = contender.results
    cells = with_related(model, rows.cells, rows.events() if recipes_of(model) else [], rows.cutoff)[0]
    scored, warnings = score_rows(model, cells, rows.edges if model.needs_edges else None)
    scores = scored["score"].to_numpy(float, copy=True)
    trained = (
        _TrainedRows.among(cells, model, results.table.iloc[results.positions])
        if results
        else _TrainedRows.of_saved(cells, model, content)
    )
    if trained is None:
        unknown = "Its training rows are not at hand, and if any are among these, its figure is too rosy."
        return scores, np.zeros(len(scores), dtype=bool), [*warnings, unknown]
    seen = trained.matches >= 0
    scores[seen] = np.nan
    if results:
        stored = results.rows["unseen_score" if results.is_out_of_fold else "test_score"].to_numpy()
        scores[seen] = stored[trained.matches[seen]]
    changed = trained.changed & (not rows.are_new_cases)
    scores[changed] = np.nan
    return scores, changed, warnings


@dataclass(frozen=True, eq=False)
class _TrainedRows:
    """How the rows of a table relate to those that a model trained on."""

    matches: np.ndarray  # for each, its number among the training rows, or -1
    changed: np.ndarray  # marks the others that have the ID of a training row

    @classmethod
    def among(cls, cells: pd.DataFrame, model: Model, training: pd.DataFrame) -> Self:
        """A row is a training row if it agrees with one in every feature, and that is no coincidence."""
        new, old = (feature_hashes(model, each) for each in (cells, training))
        new_ids, old_ids = (RowIdentity(each, model.id_column).ids for each in (cells, training))
        by_name = np.full(len(cells), -1)
        if new_ids is not None and old_ids is not None:
            by_name = places_of(new_ids, old_ids)
        by_place = training.index.get_indexer(cells.index)

        distinct, first, copies = np.unique(old, return_index=True, return_counts=True)
        kind = np.searchsorted(distinct, new).clip(max=len(distinct) - 1)
        is_copy = distinct[kind] == new
        if 2 * len(distinct) < len(old):  # with a few coarse columns, most rows agree with some by chance
            is_copy &= np.array_equal(np.sort(new), np.sort(old))
        else:
            is_copy &= copies[kind] <= _MOST_COPIES
        matches = np.where(is_copy, first[kind], -1)
        same_row = by_place if new_ids is None or old_ids is None else by_name
        matches = np.where((same_row >= 0) & (old[same_row] == new), same_row, matches)
        return cls(matches, (by_name >= 0) & (matches < 0))

    @classmethod
    def of_saved(cls, cells: pd.DataFrame, model: Model, content: ContentStore) -> Self | None:
        """By the table that the model's file names. None if that cannot be known."""
        if not (data := data_of(model)):
            return None
        if re.fullmatch("[0-9a-f]{64}", data.table):  # a file must not name a path
            with suppress(InputError):
                training = content.table(data.table)
                rows = content.dataset(data.unreviewed(), training).rows if data.hiding else slice(None)
                return cls.among(cells, model, training.iloc[rows])
        if table_digest(cells) != data.table:
            return None
        return cls(np.arange(len(cells)), np.zeros(len(cells), dtype=bool))


def feature_hashes(model: Model, cells: pd.DataFrame) -> np.ndarray:
    """Of the features as the model reads them, so that another spelling of a file changes nothing."""
    return pd.util.hash_pandas_object(model.preprocessor.typed(cells), index=False).to_numpy()
