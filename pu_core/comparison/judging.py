"""Judging finished models on the same rows, whatever version of the data each trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pu_core.comparison.trained_rows import TrainedRows
from pu_core.data.label_columns import Positive, find_positives, true_classes
from pu_core.data.labels import Labels
from pu_core.data.related.events import RelatedTable
from pu_core.errors import InputError, counted, listing
from pu_core.evaluation.catalogue import Basis
from pu_core.evaluation.paired import PairedAucs
from pu_core.export.related import recipes_of, with_related
from pu_core.export.scoring import score_rows
from pu_core.preparing.names import find_column
from pu_core.scorers.model import Model
from pu_core.workspace.audited import Audited
from pu_core.workspace.content import ContentStore
from pu_core.workspace.results import Results

_FEWEST_OF_EACH = 2
_FEWEST_LEFT = 20  # of each kind, for a winner to be named on what the models' own rows have left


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
        if is_truth:
            return cls(cells, true_classes(marks, positive), Basis.TRUE_CLASSES, edges)
        return cls(cells, find_positives(marks, positive, unlabeled), Basis.KNOWN_POSITIVES, edges)

    @classmethod
    def of_run(cls, results: Results, by_audit: bool) -> Self:
        """A run's own rows, by its data set's audit or else by its labels."""
        cells = results.cells(results.rows.index).set_axis(results.table.index[results.positions])
        edges = results.workspace.content.optional_table(results.spec.data.edges)
        if by_audit:
            audited = Audited.of_model(results)
            assert audited is not None
            return cls(cells, audited.labels.labeled, Basis.AUDIT, edges, audited.labels)
        if "truth" in results.rows:
            return cls(cells, results.rows["truth"].to_numpy(), Basis.TRUE_CLASSES, edges)
        sought = results.labels.labeled & ~results.labels.marked_loyal
        return cls(cells, sought, Basis.KNOWN_POSITIVES, edges)


@dataclass(frozen=True)
class Judgement:
    names: list[str]
    paired: PairedAucs
    basis: Basis
    n_rows: int  # those that judge; of an audit, its sample
    n_positives: int
    n_left_out: int
    warnings: list[str]

    @property
    def has_too_few(self) -> bool:
        return self.n_left_out > 0 and min(self.n_positives, self.n_rows - self.n_positives) < _FEWEST_LEFT

    @property
    def best(self) -> int | None:
        """The winner's place; None for a tie, or if too few rows are left to tell."""
        return None if self.has_too_few else self.paired.best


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
    if min(n_positives, n_rows - n_positives) < _FEWEST_OF_EACH:
        raise _refusal(trained, n_left_out, n_rows, n_positives, changed)
    if n_left_out:
        warnings.append(
            f"Left out {counted(n_left_out, 'row')} that {listing(trained)} trained on{_by_id(changed)}."
        )
    if rows.audit:
        paired = PairedAucs.on_audit([np.where(usable, own, np.nan) for own in scores], rows.audit)
    else:
        paired = PairedAucs.on_classes([own[usable] for own in scores], positive[usable])
    names = [contender.name for contender in contenders]
    return Judgement(
        names,
        paired,
        rows.basis,
        n_rows=n_rows,
        n_positives=n_positives,
        n_left_out=n_left_out,
        warnings=warnings,
    )


def _by_id(changed: np.ndarray) -> str:
    return ", if only by their IDs (--new-cases keeps those)" if changed.any() else ""


def _refusal(
    trained: list[str], n_left_out: int, n_rows: int, n_positives: int, changed: np.ndarray
) -> InputError:
    if trained:
        return InputError(
            f"{listing(trained)} trained on {n_left_out:,} of these {n_left_out + n_rows:,} rows"
            f"{_by_id(changed)}, and too few are left to judge by. Give cases that no model has seen."
        )
    return InputError(
        f"Of these {counted(n_rows, 'row')}, {n_positives:,} are marked as positive. Judging needs at least "
        f"{_FEWEST_OF_EACH} of each kind. Check the column, and its value for positive."
    )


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
        TrainedRows.among(cells, model, results.table.iloc[results.positions])
        if results
        else TrainedRows.of_saved(cells, model, content)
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
