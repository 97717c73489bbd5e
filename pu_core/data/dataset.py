"""A table with its columns' roles settled: the problem that a run solves."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.cells import YES, as_key, as_keys, unreadable
from pu_core.data.columns import NUMBER, find_column, name_key, with_kinds
from pu_core.data.hiding import Hiding
from pu_core.data.labels import check_counts, find_positives, obvious_positive, true_classes
from pu_core.data.roles import FEATURE, ID, IGNORE, TRUTH, ColumnProfile
from pu_core.errors import InputError, counted, listing
from pu_core.sampling import SINGLE_SAMPLE, check_sampling

FEW_POSITIVES = 100


@dataclass(frozen=True)
class DataSpec:
    """How to read a stored table as a PU problem. With `hiding`, the label column holds the true classes."""

    table: str  # its content hash in the workspace
    name: str
    label: str
    positive: str | None
    features: dict[str, str]  # each feature's kind
    id: str | None = None
    truth: str | None = None
    sampling: str = SINGLE_SAMPLE
    hiding: Hiding | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "DataSpec":
        return cls(**{**stored, "hiding": stored["hiding"] and Hiding(**stored["hiding"])})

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
    positive: str | None,
    chosen: Iterable[tuple[str, str]] = (),
) -> tuple[DataSpec, list[str]]:
    """A spec, yet without its table, from (column, role) choices and suggestions for the other columns.

    The warnings name each column that a suggestion keeps from being a feature.
    """
    label = find_column(label, profiles)
    roles, warnings = _assign_roles(profiles, label, chosen)
    named = {role: [column for column in roles if roles[column] == role] for role in (FEATURE, ID, TRUTH)}
    # Sorted, so that the order of a file's columns cannot change the model.
    features = {column: profiles[column].kind for column in sorted(named[FEATURE], key=name_key)}
    id_column, truth = (next(iter(named[role]), None) for role in (ID, TRUTH))
    return DataSpec("", name, label, positive, features, id_column, truth), warnings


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
        rows, labeled = spec.hiding.apply(truth)
        truth = truth[rows]
    elif spec.truth:
        truth = true_classes(cells[spec.truth], positive)
    check_counts(labeled)
    cells = cells.iloc[rows]
    inputs = with_kinds(cells, spec.features)

    warnings = _label_warnings(as_keys(cells[spec.label]), as_key(positive), labeled, truth)
    for name, kind in spec.features.items():
        if kind == NUMBER:
            warnings += unreadable_warning(cells[name], inputs[name].to_numpy())
    return Dataset(inputs, labeled, spec.sampling, rows, truth, tuple(warnings))


def unreadable_warning(column: pd.Series, numbers: np.ndarray) -> list[str]:
    bad = unreadable(column, numbers)
    if bad.empty:
        return []
    return [
        f"In {listing([column.name])}, {counted(len(bad), 'cell')} held no number "
        f"({listing(bad.unique(), most=3)}) and counted as missing."
    ]


def _label_warnings(
    keys: pd.Series, positive: str, labeled: np.ndarray, truth: np.ndarray | None
) -> list[str]:
    warnings = []
    if labeled.sum() < FEW_POSITIVES:
        warnings.append(
            f"With only {labeled.sum()} known positives, and a fifth of them held out to measure on, "
            "every figure is uncertain. More known positives would help most."
        )
    if positive in YES and (synonyms := set(keys.unique()) & set(YES) - {positive}):
        warnings.append(
            f"Only {listing([positive])} in {listing([keys.name])} counts as positive, but it also holds "
            f"{listing(sorted(synonyms))}. If they mean the same, spell them alike."
        )
    if truth is not None and (contradicted := int((labeled & ~truth).sum())):
        warnings.append(
            f"The true class is negative for {counted(contradicted, 'known positive')}. "
            "Check that both columns are coded as you intend."
        )
    return warnings
