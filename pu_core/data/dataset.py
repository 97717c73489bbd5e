"""A table with its columns' roles settled: the problem that a run solves."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core.data.checks.columns import (
    check_cutoffs,
    label_warnings,
    majority_warnings,
    number_warnings,
    time_warnings,
)
from pu_core.data.checks.leaks import telling_looks
from pu_core.data.columns import unreadable_warnings, with_kinds
from pu_core.data.copies import one_of_each
from pu_core.data.duplicates import duplicate_groups, duplicate_keys, sketches_of
from pu_core.data.identity import RowIdentity
from pu_core.data.label_columns import (
    MIN_ROWS_OF_EACH,
    Positive,
    background_rows,
    check_counts,
    find_loyal,
    find_positives,
    obvious_positive,
    positive_values,
    true_classes,
)
from pu_core.data.labels import Labels, make_labels
from pu_core.data.related.cutoffs import cutoff_column
from pu_core.data.roles import BACKGROUND, KNOWN_NEGATIVE
from pu_core.data.sampling import SINGLE_SAMPLE, check_sampling
from pu_core.data.spec import DROPPED, TOGETHER, DataSpec
from pu_core.data.splitter import Splitter
from pu_core.data.verdicts import ADDED, MARKED, added_negatives, known_later, merged_finds, reviews_of
from pu_core.errors import InputError, counted, listing
from pu_core.io.file_sets import FILE
from pu_core.io.images.image_sets import innermost_folders
from pu_core.preparing.cells import as_key, as_keys, as_numbers
from pu_core.preparing.edges import graph_of
from pu_core.preparing.pictures import PICTURE, content


@dataclass(frozen=True)
class TypedData:
    """The rows that take part, typed, with their labels."""

    inputs: pd.DataFrame
    labels: Labels
    splitter: Splitter
    rows: np.ndarray  # each row's place in the table
    graph: sparse.csr_array | None = None
    truth: np.ndarray | None = None  # for evaluation, and for the supervised ceiling
    n_known_later: int = 0  # finds that the table marks as known positives
    copies: int = 0  # rows that repeat an earlier one in every feature, or images that nearly do
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # on a graph: its size, and then what became of faulty edges
    background: np.ndarray | None = None  # marks the rows to learn from, if only some could become known
    with_added: "TypedData | None" = None  # these rows, and then those that only a file of the background has

    def truth_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.truth is None else self.truth[rows]


@dataclass(frozen=True)
class _Marks:
    """What the table's columns say of the rows that take part."""

    rows: np.ndarray
    labeled: np.ndarray
    loyal: np.ndarray | None
    truth: np.ndarray | None  # in Double PU, of being a target

    def take(self, kept: np.ndarray) -> "_Marks":
        return _Marks(
            self.rows[kept],
            self.labeled[kept],
            None if self.loyal is None else self.loyal[kept],
            None if self.truth is None else self.truth[kept],
        )


def build_dataset(
    cells: pd.DataFrame,
    spec: DataSpec,
    edges: pd.DataFrame | None = None,
    verdicts: pd.DataFrame | None = None,
    audit: pd.DataFrame | None = None,
) -> TypedData:
    """`verdicts` and `audit` are as `reviews_of` takes them."""
    data = _typed(cells, spec, edges, verdicts, audit)
    if BACKGROUND not in cells or not (is_added := (cells[BACKGROUND] == ADDED).to_numpy()).any():
        return data
    if edges is not None or spec.hiding:
        raise InputError(
            "With edges, and in benchmark mode, the background must be rows of the table. Give their IDs."
        )
    own = ~is_added[data.rows]
    labels = data.labels.take(own)
    return replace(
        data,
        inputs=data.inputs[own],
        labels=labels.with_reviews(reviews_of(cells, data.rows[own], labels.labeled, verdicts, audit)),
        splitter=data.splitter.take(own),
        rows=data.rows[own],
        truth=data.truth_of(own),
        background=None if data.background is None else data.background[own],
        with_added=data,
    )


def _typed(
    cells: pd.DataFrame,
    spec: DataSpec,
    edges: pd.DataFrame | None,
    verdicts: pd.DataFrame | None,
    audit: pd.DataFrame | None,
) -> TypedData:
    check_sampling(spec.sampling)
    if not spec.features:
        raise InputError("No column is left to learn from. Give at least one column the role of feature.")
    positive = spec.positive or obvious_positive(cells[spec.label])
    marks = _read_marks(cells, spec, positive)
    marks = replace(marks, labeled=marks.labeled & ~merged_finds(cells)[marks.rows])
    later = known_later(marks.labeled, marks.rows, verdicts)
    marks = replace(marks, labeled=marks.labeled & ~later)
    _check_negatives(cells, marks, spec)
    if not (is_kept := one_of_each(_rows_of(cells, marks.rows), marks.labeled, later)).all():
        marks, later = marks.take(is_kept), later[is_kept]
    inputs = with_kinds(_rows_of(cells, marks.rows), spec.features)
    duplicates, kept, warnings = _find_copies(cells, inputs, marks, spec, has_edges=edges is not None)
    if not kept.all():
        marks = marks.take(kept)
        duplicates = duplicates[kept]
        inputs = inputs[kept].reset_index(drop=True)

    labels, about_loyal = make_labels(marks.labeled, spec.sampling, marks.loyal)
    labels = labels.with_reviews(reviews_of(cells, marks.rows, labels.labeled, verdicts, audit))
    check_counts(labels.labeled[~labels.reviews.apart])
    cells = _rows_of(cells, marks.rows)
    graph, notes = (None, []) if edges is None else graph_of(edges, node_ids(cells, spec.id))
    splitter = splitter_for(cells, spec, duplicates, labels.labeled)

    warnings += about_loyal
    if later.any():
        warnings.append(
            f"Of the known positives, {later.sum():,} came from your lists or reviews, so they count as "
            "finds, and not as a fair pick of all positives."
        )
    warnings += _column_warnings(cells, inputs, spec, labels, marks.truth, positive)
    warnings += time_warnings(cells, spec, splitter, labels.labeled)
    return TypedData(
        inputs=inputs,
        labels=labels,
        splitter=splitter,
        rows=marks.rows,
        graph=graph,
        truth=marks.truth,
        n_known_later=int(later.sum()),
        copies=len(duplicates) - len(pd.unique(duplicates)),
        warnings=tuple(warnings),
        notes=tuple(notes),
        background=_background(cells, spec, labels),
    )


def _background(cells: pd.DataFrame, spec: DataSpec, labels: Labels) -> np.ndarray | None:
    """A known positive had its chance, and so has a row that was reviewed."""
    marks = [background_rows(cells[spec.background])] if spec.background else []
    marks += [(cells[BACKGROUND] != "").to_numpy()] if BACKGROUND in cells else []
    if not marks:
        return None
    searched = np.any(marks, axis=0)
    if (n_others := int((searched & labels.unlabeled).sum())) < MIN_ROWS_OF_EACH:
        raise InputError(
            f"Beside the known positives, {counted(n_others, 'row')} had a chance to become known. Name all "
            "that were contacted or searched, also where nothing came of it (--background)."
        )
    return searched | labels.labeled | labels.marked_loyal | labels.reviews.decided


def node_ids(cells: pd.DataFrame, id_column: str | None) -> pd.Series:
    if id_column is None:
        raise InputError("Edges name rows by their IDs. Say which column holds those (--id).")
    return cells[id_column]


def _column_warnings(
    cells: pd.DataFrame,
    inputs: pd.DataFrame,
    spec: DataSpec,
    labels: Labels,
    truth: np.ndarray | None,
    positive: Positive,
) -> list[str]:
    """About the ID, the label, the features and any cut-off, in that order."""
    warnings = RowIdentity(cells, spec.id).warnings()
    if not spec.hiding:
        warnings += majority_warnings(labels.labeled, spec.noun)
    warnings += label_warnings(
        as_keys(cells[spec.label]),
        {as_key(value) for value in positive_values(positive)},
        labels.labeled,
        None if labels.has_loyal else truth,
    )
    warnings += unreadable_warnings(cells, inputs, spec.features)
    warnings += number_warnings(cells, inputs)
    if cutoff := cutoff_column(cells, spec.cutoff):
        warnings += check_cutoffs(cells[cutoff], labels.labeled)
    return warnings


def _rows_of(cells: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    return cells if len(rows) == len(cells) else cells.iloc[rows]


def _check_negatives(cells: pd.DataFrame, marks: _Marks, spec: DataSpec) -> None:
    if KNOWN_NEGATIVE not in cells:
        return
    both = marks.rows[marks.labeled & (cells[KNOWN_NEGATIVE] == MARKED).to_numpy()[marks.rows]]
    if len(both):
        names = RowIdentity(cells, spec.id).names.iloc[both]
        raise InputError(
            f"The negatives include {counted(len(both), 'known positive')} ({listing(names, 3)}). Remove "
            "them from the one that is wrong."
        )


def splitter_for(
    cells: pd.DataFrame, spec: DataSpec, duplicates: np.ndarray, labeled: np.ndarray
) -> Splitter:
    """`duplicates` has a key for each row, which rows that agree in every feature share."""
    groups = None
    if spec.group is not None:
        groups = innermost_folders(cells[FILE]) if spec.groups_by_folder else cells[spec.group]
    return Splitter.of(
        groups,
        cells[spec.time] if spec.time else None,
        duplicate_groups(duplicates, labeled) if spec.copies == TOGETHER else None,
        cells[spec.id] if spec.repeats_ids else None,
    )


def _true_classes(cells: pd.DataFrame, column: str, positive: Positive) -> np.ndarray:
    """A row that a file of negatives brought is negative, whether or not it has this column."""
    own = ~added_negatives(cells)
    truth = np.zeros(len(cells), dtype=bool)
    truth[own] = true_classes(cells[column][own], positive)
    return truth


def _read_marks(cells: pd.DataFrame, spec: DataSpec, positive: Positive) -> _Marks:
    labeled = find_positives(cells[spec.label], spec.positive, spec.unlabeled)
    loyal_values = () if spec.loyal_column else spec.loyal_values
    loyal = find_loyal(cells[spec.loyal], positive, loyal_values) if spec.loyal else None
    masking = spec.hiding
    if masking is None:
        truth = _true_classes(cells, spec.truth, positive) if spec.truth else None
        return _Marks(np.arange(len(cells)), labeled, loyal, truth)
    truth = labeled if spec.unlabeled else _true_classes(cells, spec.label, positive)
    favoured = as_numbers(cells[masking.favoured]) if masking.favoured else None
    rows, labeled = masking.apply(truth, favoured)
    if loyal is None:
        return _Marks(rows, labeled, None, truth[rows])
    return _Marks(rows, labeled, masking.mark_loyal(labeled & loyal[rows]), (truth & ~loyal)[rows])


def _find_copies(
    cells: pd.DataFrame, inputs: pd.DataFrame, marks: _Marks, spec: DataSpec, has_edges: bool
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each row's key among duplicates, the rows to keep, and warnings."""
    kept = np.ones(len(inputs), dtype=bool)
    warnings: list[str] = []
    sketches = None
    if spec.is_images:
        kept, warnings = _without_copies(cells.iloc[marks.rows], marks.labeled, spec.sampling)
        sketches = sketches_of(inputs[PICTURE])
        warnings += telling_looks(pd.DataFrame({"brightness": sketches.mean((1, 2, 3))}), marks.labeled)
    # Nodes that agree in every column still differ in their edges.
    duplicates = np.arange(len(inputs)) if has_edges else duplicate_keys(inputs, sketches)
    if spec.copies == DROPPED:
        positives_first = np.argsort(~marks.labeled, kind="stable")
        kept &= ~pd.Series(duplicates).iloc[positives_first].duplicated().sort_index()
    return duplicates, kept, warnings


def _without_copies(cells: pd.DataFrame, labeled: np.ndarray, sampling: str) -> tuple[np.ndarray, list[str]]:
    """Mark the images to keep. An unlabeled copy of a known positive would be a leak and a false find."""
    known = set(map(content, cells[PICTURE][labeled]))
    copies = ~labeled & np.array([content(picture) in known for picture in cells[PICTURE]])
    if not copies.any():
        return ~copies, []
    warning = (
        f"Left out {counted(int(copies.sum()), 'unlabeled image')} with the same pixels as a known positive: "
        f"{listing(cells[FILE][copies], most=3)}."
    )
    if sampling != SINGLE_SAMPLE and 2 * copies.sum() > labeled.sum():
        warning += " If you picked the positives out of these images, choose single-sample."
    return ~copies, [warning]
