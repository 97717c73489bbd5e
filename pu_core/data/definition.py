"""All that makes a data set what it is, as one frozen value. Files are named by their content's hash."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

from pu_core.data.label_columns import positive_values
from pu_core.data.masking import LabelMasking
from pu_core.data.related.recipe import PositiveEvent, Recipe
from pu_core.data.roles import IGNORE
from pu_core.data.sampling import UNSURE
from pu_core.data.spec import DROPPED, DataSpec
from pu_core.io.databases.addresses import Query
from pu_core.io.tables.options import ReadOptions, Spellings
from pu_core.records import Record


@dataclass(frozen=True)
class Source:
    """A table or an image set, as it was read."""

    name: str
    table: str
    file: str | None = None  # the file's own bytes, if it can be read in other ways
    reading: ReadOptions = field(default_factory=ReadOptions)
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    originals: str | None = None  # the formats and sizes of image files
    query: Query | None = None  # by which it can be read again from a database
    spellings: Spellings = ()
    codes: tuple[str, ...] = ()
    same_as: str | None = None  # the version of a stored source with these very rows, from another file

    @property
    def version(self) -> str:
        """Equal for sources in which each row has the same place."""
        if self.same_as or self.file is None:
            return self.same_as or self.table
        header = "none" if self.reading.no_header else self.reading.header_row
        return hashlib.sha256(f"{self.file} {self.reading.sheet} {header}".encode()).hexdigest()


class Purpose(StrEnum):
    POSITIVES = "positives"
    LOYAL = "loyal"
    NEGATIVES = "negatives"
    BACKGROUND = "background"  # the rows that had a chance to become known
    EDGES = "edges"
    EXCLUSIONS = "exclusions"
    EVENTS = "events"
    TICKED = "ticked"  # known positives that were picked in a search


LASTING = (Purpose.EXCLUSIONS, Purpose.TICKED)  # these belong to no version


@dataclass(frozen=True)
class Attachment:
    """A second file. Unless it is of events, its `source` was read as if it had no header."""

    purpose: Purpose
    source: Source
    version: str = ""  # of the main source when it was attached, in case it names rows by their places
    id_column: str | None = None  # of a related table, if not the obvious one
    time_column: str | None = None
    listed: tuple[str, ...] = ()  # which of its rows count: "all", or COLUMN=VALUE
    match: tuple[str, ...] = ()  # the key's parts, as COLUMN or COLUMN=THEIR_COLUMN, if not the obvious ones
    names_nobody_in: str = ""  # a version of the main source that, as the user says, has none of its rows
    title: str = ""  # the name that it had in its first version, after which its features are called

    @property
    def name(self) -> str:
        return self.title or self.source.name

    @property
    def key(self) -> str:
        """The same content counts once for each purpose, whatever its file is called."""
        return f"{self.purpose}-{self.source.table}"


@dataclass(frozen=True)
class Choices:
    """What the user has settled. Whatever is None or absent is left to suggestions."""

    label: str | None = None
    positive: tuple[str, ...] | None = None
    roles: dict[str, str] = field(default_factory=dict)  # by column
    kinds: dict[str, str] = field(default_factory=dict)
    loyal_values: tuple[str, ...] = ()
    match_column: str | None = None  # in which lists of IDs are looked up first
    sampling: str | None = None
    masking: LabelMasking | None = None
    group: str | None = None
    time: str | None = None
    drop_duplicates: bool = False
    unlabeled: tuple[str, ...] = ()  # instead of `positive`: the label's values that mark no positive
    cutoff: str | None = None  # of related tables: a date, or a column
    positive_event: PositiveEvent | None = None
    recipes: tuple[Recipe, ...] = ()  # of saved settings, which related tables then follow
    trusted: tuple[str, ...] = ()  # the columns to learn from even if they seem to give the label away
    finds_are_known: bool = False  # whether a list's finds join the known positives once a file names them
    background: str | None = None  # the column that marks the rows which had a chance to become known
    keeps_copies: bool = False  # whether near copies of a text are cases of their own
    no_copies: tuple[str, ...] = ()  # the groups of near copies that the user has taken apart
    # Another answer to these makes no other data set.
    labelling: str = field(default=UNSURE, compare=False, repr=False)
    labelling_columns: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def of(cls, spec: DataSpec, columns: Iterable[str]) -> Self:
        """The choices that give this spec, on a table with these columns."""
        return cls(
            label=spec.label,
            positive=tuple(positive_values(spec.positive)) or None,
            roles={name: spec.role_of(name) for name in columns if name != spec.label},
            kinds={} if spec.is_images else spec.columns,
            loyal_values=spec.loyal_values,
            sampling=spec.sampling,
            masking=spec.hiding,
            group=spec.group,
            time=spec.time,
            drop_duplicates=spec.copies == DROPPED,
            unlabeled=spec.unlabeled,
            trusted=spec.trusted,
            background=spec.background,
            labelling=spec.labelling,
            labelling_columns=spec.labelling_columns,
        )

    def with_events_of(self, other: "Choices") -> Self:
        return replace(self, cutoff=other.cutoff, positive_event=other.positive_event, recipes=other.recipes)

    def on_files_of(self, other: "Choices") -> Self:
        """With what the other says of second files, copies and finds, and the columns that it trusts."""
        names = ("match_column", "keeps_copies", "no_copies", "finds_are_known")
        trusted = tuple(dict.fromkeys([*self.trusted, *other.trusted]))
        return replace(
            self.with_events_of(other), trusted=trusted, **{name: getattr(other, name) for name in names}
        )

    def with_roles(self, roles: dict[str, str]) -> Self:
        return replace(self, roles=self.roles | roles)

    def trusting(self, column: str, is_trusted: bool) -> Self:
        others = tuple(name for name in self.trusted if name != column)
        return replace(self, trusted=(*others, column) if is_trusted else others)

    def with_holder(self, role: str, column: str | None, others: Iterable[str]) -> Self:
        """Give a role that only one column can have. Whichever had it, or is among `others`, is ignored."""
        former = [*others, *(name for name, held in self.roles.items() if held == role)]
        return self.with_roles(dict.fromkeys(former, IGNORE) | ({column: role} if column else {}))


class StoredDefinition(Record):
    """dataset.json"""

    source: Source
    attachments: tuple[Attachment, ...] = ()
    choices: Choices = Choices()
    earlier: tuple[Source, ...] = ()
    version: int = 1
    version_name: str = ""


@dataclass(frozen=True)
class DatasetDefinition:
    source: Source
    attachments: tuple[Attachment, ...] = ()  # sorted, so that the order of attaching cannot matter
    choices: Choices = field(default_factory=Choices)
    earlier: tuple[Source, ...] = field(default=(), compare=False, repr=False)  # versions, the latest first
    version: int = field(default=1, compare=False, repr=False)
    version_name: str = field(default="", compare=False, repr=False)  # the first has none

    @property
    def content(self) -> tuple[object, ...]:
        """Equal for two that make the same version."""
        files = [each.key for each in self.attachments if each.purpose not in LASTING]
        return self.source.table, self.source.query, files, self.choices.cutoff

    def title(self, name: str) -> str:
        """Of a data set with this name, in this version. An earlier file's name is not carried on."""
        if not self.version_name:
            return name
        is_renamed = name != self.source.name and name in {each.name for each in self.earlier}
        return self.version_name if is_renamed else f"{name}, {self.version_name}"

    def with_source(self, source: Source) -> Self:
        """As its next version."""
        earlier = tuple(each for each in dict.fromkeys([self.source, *self.earlier]) if each != source)
        return replace(self, source=source, earlier=earlier)

    def record(self) -> StoredDefinition:
        return StoredDefinition.model_construct(**vars(self))

    def attached(self, *purposes: Purpose) -> tuple[Attachment, ...]:
        return tuple(each for purpose in purposes for each in self.attachments if each.purpose == purpose)

    @property
    def queries(self) -> list[Query]:
        return [
            source.query for source in (self.source, *(a.source for a in self.attachments)) if source.query
        ]

    def attaching(self, purpose: Purpose, source: Source) -> Self:
        return self.with_attachment(Attachment(purpose, source, self.source.version))

    def with_attachment(self, attachment: Attachment) -> Self:
        attachments = (*self.without(attachment).attachments, attachment)
        return replace(self, attachments=tuple(sorted(attachments, key=lambda each: each.key)))

    def without(self, attachment: Attachment) -> Self:
        return replace(self, attachments=tuple(a for a in self.attachments if a.key != attachment.key))
