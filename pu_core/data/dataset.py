"""A table with its columns' roles settled: the problem that a run solves."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.cells import YES, as_key, as_keys, as_numbers, unreadable
from pu_core.data.columns import IMAGE, NUMBER, find_column, name_key, with_kinds
from pu_core.data.hiding import Hiding
from pu_core.data.image_sets import FILE, FOLDER
from pu_core.data.labels import (
    Positive,
    check_counts,
    find_positives,
    obvious_positive,
    positive_values,
    true_classes,
)
from pu_core.data.pictures import PICTURE
from pu_core.data.roles import FEATURE, ID, IGNORE, TRUTH, ColumnProfile, is_image_set
from pu_core.errors import InputError, counted, listing
from pu_core.sampling import CASE_CONTROL, SINGLE_SAMPLE, check_sampling

FEW_POSITIVES = 100


@dataclass(frozen=True)
class DataSpec:
    """How to read a stored table as a PU problem. With `hiding`, the label column holds the true classes."""

    table: str  # its content hash in the workspace
    name: str
    label: str
    positive: Positive
    features: dict[str, str]  # each feature's kind
    id: str | None = None
    truth: str | None = None
    sampling: str = SINGLE_SAMPLE
    hiding: Hiding | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "DataSpec":
        return cls(**{**stored, "hiding": stored["hiding"] and Hiding(**stored["hiding"])})

    @property
    def is_images(self) -> bool:
        return IMAGE in self.features.values()

    @property
    def noun(self) -> str:
        return "image" if self.is_images else "row"

    def role_of(self, column: str) -> str:
        return FEATURE if column in self.features else {self.id: ID, self.truth: TRUTH}.get(column, IGNORE)


@dataclass(frozen=True)
class Dataset:
    inputs: pd.DataFrame
    labeled: np.ndarray
    sampling: str
    rows: np.ndarray  # each row's place in the table
    truth: np.ndarray | None = None  # for evaluation, and for the supervised ceiling
    warnings: tuple[str, ...] = ()

    def truth_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.truth is None else self.truth[rows]


def make_spec(
    name: str,
    profiles: dict[str, ColumnProfile],
    label: str,
    positive: Positive,
    chosen: Iterable[tuple[str, str]] = (),
) -> tuple[DataSpec, list[str]]:
    """A spec, yet without its table, from (column, role) choices and suggestions for the other columns.

    The warnings name each column that a suggestion keeps from being a feature.
    """
    label = find_column(label, profiles)
    roles, warnings = _assign_roles(profiles, label, chosen)
    named = {role: [column for column in roles if roles[column] == role] for role in (FEATURE, ID, TRUTH)}
    if is_image_set(profiles):
        if label == PICTURE:
            raise InputError("The pictures cannot be the label. Choose the column that marks the positives.")
        truth = next(iter(named[TRUTH]), None)
        return DataSpec(
            "", name, label, positive, {PICTURE: IMAGE}, FILE, truth, usual_sampling(profiles, label)
        ), []
    # Sorted, so that the order of a file's columns cannot change the model.
    features = {column: profiles[column].kind for column in sorted(named[FEATURE], key=name_key)}
    id_column, truth = (next(iter(named[role]), None) for role in (ID, TRUTH))
    return DataSpec("", name, label, positive, features, id_column, truth), warnings


def usual_sampling(profiles: dict[str, ColumnProfile], label: str) -> str:
    """Positives in a folder of their own were collected apart; those marked in a column turned up."""
    return CASE_CONTROL if is_image_set(profiles) and label == FOLDER else SINGLE_SAMPLE


def _assign_roles(
    profiles: dict[str, ColumnProfile], label: str, chosen: Iterable[tuple[str, str]]
) -> tuple[dict[str, str], list[str]]:
    roles: dict[str, str] = {}
    for name, role in chosen:
        column = find_column(name, profiles)
        if roles.setdefault(column, role) != role or (column == label and role != TRUTH):
            raise InputError(f"The column {listing([column])} is given two roles. Give it one.")
    warnings = []
    for name, profile in profiles.items():
        if name == label or name in roles:
            continue
        taken = profile.role in (ID, TRUTH) and profile.role in roles.values()
        roles[name] = IGNORE if taken else profile.role
        if profile.role != FEATURE:
            use = "left out" if roles[name] == IGNORE else f"used as the {roles[name]}, not as a feature"
            warnings.append(f"The column {listing([name])} is {use}: {profile.reason}.")
    return roles, warnings


def build_dataset(cells: pd.DataFrame, spec: DataSpec) -> Dataset:
    check_sampling(spec.sampling)
    if not spec.features:
        raise InputError("No column is left to learn from. Give at least one column the role of feature.")
    rows, labeled = np.arange(len(cells)), find_positives(cells[spec.label], spec.positive)
    positive = spec.positive or obvious_positive(cells[spec.label])
    truth = None
    if spec.hiding:
        truth = true_classes(cells[spec.label], positive)
        rows, labeled = spec.hiding.apply(
            truth, as_numbers(cells[spec.hiding.favoured]) if spec.hiding.favoured else None
        )
        truth = truth[rows]
    elif spec.truth:
        truth = true_classes(cells[spec.truth], positive)
    warnings: list[str] = []
    if spec.is_images:
        kept, warnings = _without_copies(cells.iloc[rows], labeled, spec.sampling)
        rows, labeled, truth = rows[kept], labeled[kept], None if truth is None else truth[kept]
    check_counts(labeled)
    cells = cells.iloc[rows]
    inputs = with_kinds(cells, spec.features)

    chosen = {as_key(value) for value in positive_values(positive)}
    warnings += _label_warnings(as_keys(cells[spec.label]), chosen, labeled, truth)
    for name, kind in spec.features.items():
        if kind == NUMBER:
            warnings += unreadable_warning(cells[name], inputs[name].to_numpy())
    return Dataset(inputs, labeled, spec.sampling, rows, truth, tuple(warnings))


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


def unreadable_warning(column: pd.Series, numbers: np.ndarray) -> list[str]:
    bad = unreadable(column, numbers)
    if bad.empty:
        return []
    return [
        f"In {listing([column.name])}, {counted(len(bad), 'cell')} held no number "
        f"({listing(bad.unique(), most=3)}) and counted as missing."
    ]


def _label_warnings(
    keys: pd.Series, positives: set[str], labeled: np.ndarray, truth: np.ndarray | None
) -> list[str]:
    warnings = []
    if labeled.sum() < FEW_POSITIVES:
        warnings.append(
            f"With only {labeled.sum()} known positives, and a fifth of them held out to measure on, "
            "every figure is uncertain. More known positives would help most."
        )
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
