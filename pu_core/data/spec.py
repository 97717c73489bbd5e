"""How to read a table as a problem: which column is what."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple

from pu_core.data.columns import CATEGORY, DATE, IMAGE, KINDS, NODE, NUMBER
from pu_core.data.label_columns import Positive
from pu_core.data.masking import LabelMasking
from pu_core.data.related.recipe import Recipe
from pu_core.data.roles import (
    FEATURE,
    ID,
    IGNORE,
    KNOWN_NEGATIVE,
    LOYAL,
    LOYALTY,
    TRUTH,
    ColumnProfile,
    is_image_set,
    is_text_set,
)
from pu_core.data.sampling import CASE_CONTROL, SINGLE_SAMPLE, TYPICAL, UNSURE
from pu_core.errors import InputError, listing
from pu_core.io.file_sets import FILE, FOLDER
from pu_core.io.tables.options import Spellings
from pu_core.io.tables.parts import SOURCE_FILE
from pu_core.preparing.names import find_column, name_key
from pu_core.preparing.pictures import PICTURE

# What becomes of duplicate rows.
TOGETHER = "together"  # they stay on one side of each split
DROPPED = "dropped"  # one of each is kept
APART = "apart"  # they are split like any others; only runs of format 1 have this

EDGES, NO_EDGES = "edges", "no edges"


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
    hiding: LabelMasking | None = None
    loyal: str | None = None  # the column that marks known positives who are no targets
    edges: str | None = None  # the content hash of an edge list
    group: str | None = None  # rows that agree in this column stay on one side of a split
    time: str | None = None  # the latest rows by this column are held out
    copies: str = TOGETHER  # what becomes of rows that agree in every feature
    loyal_values: tuple[str, ...] = ()  # those that mean loyal, if it is not obvious
    verdicts: str | None = None  # the content hash of the verdicts so far
    audit: str | None = None  # the content hash of an audit's design
    unlabeled: tuple[str, ...] = ()  # instead of `positive`: the label's values that mark no positive
    cutoff: str | None = None  # of related tables: a date, or a column
    repeats_ids: bool = False  # if so, rows with one ID stay on one side of a split
    background: str | None = None  # the column that marks the rows which had a chance to become known
    # The rest changes nothing about this table, but what is said of the results, or how new data is read.
    labelling: str = field(default=UNSURE, compare=False, repr=False)
    labelling_columns: tuple[str, ...] = field(default=(), compare=False, repr=False)  # that swayed it
    spellings: Spellings = field(default=(), compare=False, repr=False)
    missing: tuple[str, ...] = field(default=(), compare=False, repr=False)  # codes for a missing value
    related: tuple[Recipe, ...] = field(default=(), compare=False, repr=False)

    trusted: tuple[str, ...] = field(default=(), compare=False, repr=False)  # features that look like leaks
    loyal_column: str | None = field(default=None, compare=False, repr=False)  # if files mark more than it

    def problem(self) -> "DataSpec":
        """Without the fields that are not compared."""
        return DataSpec(**{each.name: getattr(self, each.name) for each in fields(self) if each.compare})

    def unreviewed(self) -> "DataSpec":
        return replace(self, verdicts=None, audit=None)

    @property
    def may_be_biased(self) -> bool:
        return self.labelling != TYPICAL

    @property
    def columns(self) -> dict[str, str]:
        """The features that describe rows, as a node's ID does not."""
        return {name: kind for name, kind in self.features.items() if kind != NODE}

    @property
    def is_images(self) -> bool:
        return IMAGE in self.features.values()

    @property
    def groups_by_folder(self) -> bool:
        return self.is_images and self.group == FILE

    @property
    def traits(self) -> set[str]:
        """What a setting may be tied to."""
        traits = {*self.features.values(), EDGES if self.edges else NO_EDGES}
        if self.loyal:
            traits.add(LOYALTY)
        return traits

    @property
    def noun(self) -> str:
        return "image" if self.is_images else "row"

    def role_of(self, column: str) -> str:
        named = {self.id: ID, self.truth: TRUTH, self.loyal: LOYALTY, self.loyal_column: LOYALTY}
        return named.get(column) or (FEATURE if column in self.features else IGNORE)


class Assignment(NamedTuple):
    """What each column is for."""

    spec: DataSpec  # yet without its table
    left_out: dict[str, str]  # why each column is no feature, where that is only a suggestion


def make_spec(
    name: str,
    profiles: dict[str, ColumnProfile],
    label: str,
    positive: Positive,
    chosen: Iterable[tuple[str, str]] = (),
    kinds: Iterable[tuple[str, str]] = (),
    group: str | None = None,
    time: str | None = None,
) -> Assignment:
    """From choices of (column, role) and of (column, kind), and from suggestions for the other columns."""
    label = find_column(label, profiles)
    kinds = list(kinds)
    chosen = list(chosen)
    if group:
        group = find_column(group, profiles)
        if group not in (find_column(column, profiles) for column, _ in chosen):
            chosen.append((group, IGNORE))  # no group in training recurs among the held-out rows
    retyped = {find_column(name, profiles) for name, kind in kinds if kind != CATEGORY}
    roles, left_out = _assign_roles(profiles, label, chosen, retyped)
    first_with = {role: column for column, role in reversed(roles.items())}
    if is_image_set(profiles):
        if label == PICTURE:
            raise InputError("The pictures cannot be the label. Choose the column that marks the positives.")
        first_with[ID] = FILE
        left_out = {}
    features = _features(profiles, roles, kinds)
    if time:
        time = find_column(time, profiles)
        if profiles[time].kind not in (DATE, NUMBER):
            raise InputError(
                f"{listing([time])} holds neither dates nor numbers. Choose another time column."
            )
    spec = DataSpec(
        table="",
        name=name,
        label=label,
        positive=positive,
        features=features,
        id=first_with.get(ID),
        truth=first_with.get(TRUTH),
        sampling=usual_sampling(profiles, label),
        loyal=first_with.get(LOYALTY),
        group=group,
        time=time,
    )
    return Assignment(spec, left_out)


def _features(
    profiles: dict[str, ColumnProfile], roles: dict[str, str], kinds: Iterable[tuple[str, str]]
) -> dict[str, str]:
    """Each feature's kind: the one chosen, or else the one that it appears to be."""
    if is_image_set(profiles):
        features = {PICTURE: IMAGE}
    else:
        # Sorted, so that the order of a file's columns cannot change the model.
        names = sorted((column for column in roles if roles[column] == FEATURE), key=name_key)
        features = {column: profiles[column].kind for column in names}
    for name, kind in kinds:
        if kind not in KINDS:
            raise InputError(f"A column cannot be read as {listing([kind])}. Choose among {listing(KINDS)}.")
        column = find_column(name, profiles)
        if column in features and column != PICTURE:
            features[column] = kind
    return features


def usual_sampling(profiles: dict[str, ColumnProfile], label: str) -> str:
    """Positives in a folder of their own were collected apart; those marked in a column turned up."""
    is_file_set = is_image_set(profiles) or is_text_set(profiles)
    return CASE_CONTROL if is_file_set and label == FOLDER else SINGLE_SAMPLE


def chosen_roles(
    profiles: dict[str, ColumnProfile], label: str, chosen: Iterable[tuple[str, str]]
) -> dict[str, str]:
    roles: dict[str, str] = {}
    for name, role in chosen:
        column = find_column(name, profiles)
        if roles.setdefault(column, role) != role or (column == label and role != TRUTH):
            raise InputError(f"The column {listing([column])} is given two roles. Give it one.")
    return roles


def _assign_roles(
    profiles: dict[str, ColumnProfile], label: str, chosen: Iterable[tuple[str, str]], retyped: set[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """What is a poor category may be a good number, date or text, if the user has `retyped` it."""
    roles = chosen_roles(profiles, label, chosen)
    left_out = {}
    for name, profile in profiles.items():
        if name == label or name in roles:
            continue
        if name in retyped and profile.kind == CATEGORY and profile.role in (IGNORE, ID):
            roles[name] = FEATURE
            continue
        taken = profile.role in (ID, TRUTH, LOYALTY) and profile.role in roles.values()
        roles[name] = IGNORE if taken else profile.role
        if profile.role != FEATURE and name not in (KNOWN_NEGATIVE, LOYAL, SOURCE_FILE):
            left_out[name] = profile.reason
    return roles, left_out
