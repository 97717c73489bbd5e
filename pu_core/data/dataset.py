"""A table with its columns' roles settled: the problem that a run solves."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core.data.attachments.edges import graph_of
from pu_core.data.checks.leaks import telling_looks
from pu_core.data.checks.near_duplicates import near_duplicates, sketches_of
from pu_core.data.columns import DATE, NUMBER, kind_of, unreadable_warnings, with_kinds
from pu_core.data.label_columns import (
    check_counts,
    find_positives,
    obvious_positive,
    positive_values,
    true_classes,
)
from pu_core.data.loyalty import find_loyal, reconcile
from pu_core.data.sampling import SINGLE_SAMPLE, Loyalty, check_sampling
from pu_core.data.spec import APART, DROPPED, TOGETHER, DataSpec
from pu_core.data.splitter import Splitter
from pu_core.errors import InputError, counted, listing
from pu_core.io.images.image_sets import FILE, innermost_folders
from pu_core.io.images.pictures import PICTURE
from pu_core.io.tables.cells import YES, as_categories, as_key, as_keys, as_numbers


@dataclass(frozen=True)
class Dataset:
    inputs: pd.DataFrame
    labeled: np.ndarray
    sampling: str
    rows: np.ndarray  # each row's place in the table
    truth: np.ndarray | None = None  # for evaluation, and for the supervised ceiling
    warnings: tuple[str, ...] = ()
    loyalty: Loyalty | None = None
    graph: sparse.csr_array | None = None
    split: Splitter = field(default_factory=Splitter)
    copies: int = 0  # rows that repeat an earlier one in every feature, or images that nearly do
    notes: tuple[str, ...] = ()
    no_targets: np.ndarray | None = None  # every row marked as loyal, whether or not it is a known positive

    def truth_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.truth is None else self.truth[rows]


def build_dataset(cells: pd.DataFrame, spec: DataSpec, edges: pd.DataFrame | None = None) -> Dataset:
    check_sampling(spec.sampling)
    if not spec.features:
        raise InputError("No column is left to learn from. Give at least one column the role of feature.")
    rows, labeled, loyal, truth = _labels(cells, spec)
    inputs = with_kinds(cells if len(rows) == len(cells) else cells.iloc[rows], spec.features)
    # Nodes that agree in every column still differ in their edges.
    alike = np.arange(len(rows)) if edges is not None else _first_alike(inputs)
    kept, warnings = np.ones(len(rows), dtype=bool), list[str]()
    if spec.is_images:
        kept, warnings = _without_copies(cells.iloc[rows], labeled, spec.sampling)
    if spec.is_images and edges is None and spec.copies != APART:
        sketches = sketches_of(inputs[PICTURE])
        near = near_duplicates(sketches)
        alike = np.where(_is_common(near), alike + len(near), near)
        warnings += telling_looks(pd.DataFrame({"brightness": sketches.mean((1, 2, 3))}), labeled)
    if spec.copies == DROPPED:  # of rows that are alike, a known positive is the one to keep
        kept &= ~pd.Series(alike).iloc[np.argsort(~labeled, kind="stable")].duplicated().sort_index()
    if not kept.all():
        rows, labeled, alike = rows[kept], labeled[kept], alike[kept]
        loyal, truth = (None if marks is None else marks[kept] for marks in (loyal, truth))
        inputs = inputs[kept].reset_index(drop=True)
    cells = cells if len(rows) == len(cells) else cells.iloc[rows]

    labeled, loyalty, explained = reconcile(labeled, loyal, spec.sampling)
    check_counts(labeled)
    chosen = {
        as_key(value) for value in positive_values(spec.positive or obvious_positive(cells[spec.label]))
    }
    warnings += explained + _label_warnings(
        as_keys(cells[spec.label]), chosen, labeled, None if loyalty else truth
    )
    warnings += unreadable_warnings(cells, inputs, spec.features) + _code_warnings(cells, spec.features)
    graph, notes = None, list[str]()
    if edges is not None:
        if spec.id is None:
            raise InputError("Edges name rows by their IDs. Say which column holds those (--id).")
        graph, notes = graph_of(edges, cells[spec.id])
    split, copies = _split(cells, spec, alike), len(alike) - len(pd.unique(alike))
    warnings += _time_warnings(cells, spec, split, labeled)
    return Dataset(
        inputs,
        labeled,
        spec.sampling,
        rows,
        truth,
        tuple(warnings),
        loyalty,
        graph,
        split,
        copies,
        tuple(notes),
        loyal,
    )


def _labels(
    cells: pd.DataFrame, spec: DataSpec
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray | None]:
    """The rows that take part, and which of them are known positives, known to be loyal, and true targets."""
    rows, labeled = np.arange(len(cells)), find_positives(cells[spec.label], spec.positive)
    positive = spec.positive or obvious_positive(cells[spec.label])
    loyal = find_loyal(cells[spec.loyal], positive) if spec.loyal else None
    if not spec.hiding:
        return rows, labeled, loyal, true_classes(cells[spec.truth], positive) if spec.truth else None
    truth = true_classes(cells[spec.label], positive)
    favoured = as_numbers(cells[spec.hiding.favoured]) if spec.hiding.favoured else None
    rows, labeled = spec.hiding.apply(truth, favoured)
    if loyal is None:
        return rows, labeled, None, truth[rows]
    return rows, labeled, spec.hiding.mark_loyal(labeled & loyal[rows]), (truth & ~loyal)[rows]


def _first_alike(inputs: pd.DataFrame) -> np.ndarray:
    """For each row, a number that it shares with the rows that agree with it in every feature."""
    return pd.factorize(pd.util.hash_pandas_object(inputs, index=False, categorize=False))[0]


def _is_common(alike: np.ndarray) -> np.ndarray:
    """Rows by the hundred that agree are no copies of one case, but a common kind of case."""
    return np.bincount(alike)[alike] > max(5, len(alike) // 100)


def _split(cells: pd.DataFrame, spec: DataSpec, alike: np.ndarray) -> Splitter:
    own, groups, times = np.arange(len(alike)) + len(alike), None, None
    if spec.group:
        by_folder = spec.is_images and spec.group == FILE
        keys = as_categories(innermost_folders(cells[FILE]) if by_folder else cells[spec.group])
        groups = np.where(keys == "", own + len(keys.categories), keys.codes)
    elif spec.copies == TOGETHER and not spec.time:
        copied = (np.bincount(alike)[alike] > 1) & ~_is_common(alike)
        groups = np.where(copied, alike, own + alike.max()) if copied.any() else None
    if spec.time:
        values = with_kinds(cells, {spec.time: kind_of(cells[spec.time])})[spec.time]
        times = values.rank(method="dense").fillna(0).to_numpy()
    return Splitter(groups, times, spec.time or spec.group)


def _without_copies(cells: pd.DataFrame, labeled: np.ndarray, sampling: str) -> tuple[np.ndarray, list[str]]:
    """Mark the images to keep. An unlabeled copy of a known positive would be a leak and a false find."""
    known = set(cells[PICTURE][labeled])
    copies = ~labeled & np.array([picture in known for picture in cells[PICTURE]])
    if not copies.any():
        return ~copies, []
    warning = (
        f"Left out {counted(int(copies.sum()), 'unlabeled image')} with the same pixels as a known positive: "
        f"{listing(cells[FILE][copies], most=3)}."
    )
    if sampling != SINGLE_SAMPLE and 2 * copies.sum() > labeled.sum():
        warning += " If you picked the positives out of these images, choose single-sample."
    return ~copies, [warning]


def _code_warnings(cells: pd.DataFrame, kinds: dict[str, str]) -> list[str]:
    numbers = (name for name, kind in kinds.items() if kind == NUMBER)
    padded = [
        name for name in numbers if cells[name].head(5000).astype("str").str.fullmatch(r"0\d{2,}").any()
    ]
    return [
        f"{listing([name])} has leading zeros, as codes do, but is read as a number. If it holds codes, read "
        "it as a category."
        for name in padded
    ]


def _time_warnings(cells: pd.DataFrame, spec: DataSpec, split: Splitter, labeled: np.ndarray) -> list[str]:
    if split.times is None:
        return []
    held = split.hold_out(np.arange(len(labeled)), labeled, 0)[1]
    name, times = listing([spec.time]), split.times[held]
    first = listing([cells[spec.time].iloc[held[times.argmin()]]])
    late = (times >= np.quantile(split.times, 1 - len(held) / len(labeled), method="lower")).mean()
    warnings = [
        f"The latest rows by {name} are held out, from {first} on. Their positives may not all have become "
        "known yet, which makes the estimated figures less sure."
        if late >= 0.8
        else f"Keeping each {listing([spec.group])} together, only {late:.0%} of the held-out rows are among "
        f"the latest by {name}, so the figures say little about the future. For that, split by time alone."
    ]
    if kind_of(cells[spec.time]) != DATE:
        warnings.append(f"{name} holds no dates, so its cells were sorted as they stand. Check that order.")
    return warnings


def _label_warnings(
    keys: pd.Series, positives: set[str], labeled: np.ndarray, truth: np.ndarray | None
) -> list[str]:
    warnings = []
    if positives & set(YES) and (synonyms := set(keys.unique()) & set(YES) - positives):
        warnings.append(
            f"Only {listing(sorted(positives))} in {listing([keys.name])} counts as positive, but it "
            f"also holds {listing(sorted(synonyms))}. If they mean the same, spell them alike."
        )
    if truth is not None and (contradicted := int((labeled & ~truth).sum())):
        warnings.append(
            f"The true class is negative for {counted(contradicted, 'known positive')}. "
            "Check that both columns are coded as you intend."
        )
    return warnings
