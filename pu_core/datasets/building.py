"""From a definition to its data: the one way, for the pages and the commands alike."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from pu_core.cache import Cache
from pu_core.data import roles
from pu_core.data.attachments.links import Links, links_of
from pu_core.data.checks.leaks import leaks_in, to_leave_out
from pu_core.data.columns import NODE, TEXT
from pu_core.data.dataset import TypedData, node_ids
from pu_core.data.definition import Attachment, Choices, DatasetDefinition, Purpose, Source
from pu_core.data.findings import Finding, check_data, check_originals, leak_left_out
from pu_core.data.identity import RowIdentity
from pu_core.data.masking import LabelMasking
from pu_core.data.roles import LOYAL, ColumnProfile
from pu_core.data.sampling import BIASED, TYPICAL
from pu_core.data.spec import DROPPED, TOGETHER, Assignment, DataSpec, make_spec, usual_sampling
from pu_core.datasets.assembly import Assembly, Contribution, assemble, assembly_inputs, own_loyal_column
from pu_core.datasets.content import ContentStore
from pu_core.datasets.copies import Copies, copies_in_words, with_copies
from pu_core.datasets.related import Relating
from pu_core.datasets.sources import Sources
from pu_core.errors import InputError, OpenQuestion, counted, listing
from pu_core.io.file_sets import FOLDER
from pu_core.io.tables.options import AS_WRITTEN
from pu_core.io.tables.reader import Table
from pu_core.preparing.edges import graph_of, merged_edges
from pu_core.preparing.names import match_columns

T = TypeVar("T")
_WORTH_STORING_CELLS = 1_000_000
_LARGE_STAGES = ("table", "source", "assembly", "related", "copies", "links", "dataset", "identity")


@dataclass(frozen=True)
class _Profiles:
    columns: dict[str, ColumnProfile]


@dataclass(frozen=True)
class _Checks:
    leaks: dict[str, str]  # how each gives the label away
    repeats_ids: bool


@dataclass(frozen=True)
class DataSummary:
    """All that the Data page says of the typed rows, so that it need not type them again."""

    n_labeled: int
    n_unlabeled: int
    n_loyal: int
    findings: list[Finding]
    warnings: list[str]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Build:
    """The stages from a definition to `TypedData`: source_table, assembly, profiles, spec and dataset.

    Each is made on first use, so that a page can show the early ones while a later one fails.
    """

    name: str
    definition: DatasetDefinition
    content: ContentStore
    cache: Cache = field(default_factory=Cache)

    def memo(self, stage: str, inputs: object, make: Callable[[], T]) -> T:
        """Tables are large, so fewer of them are kept."""
        return self.cache.get(stage, inputs, make, 2 if stage in _LARGE_STAGES else 24)

    def _cached(self, kind: type[T], inputs: object, make: Callable[[], T], is_slow: bool = False) -> T:
        """In memory, and for a large table also on disk."""
        digest, cells = self._related.digest, self._related.table.cells
        is_large = cells.size * (100 if is_slow else 1) >= _WORTH_STORING_CELLS
        find = partial(self.content.cached, digest, inputs, kind, make) if is_large else make
        return self.memo(kind.__name__, (digest, inputs), find)

    @cached_property
    def _source(self) -> Source:
        """A column that was chosen to name the rows is read again, if it was taken for numbers or dates."""
        source, choices = self.definition.source, self.definition.choices
        chosen = next(
            (name for name, role in choices.roles.items() if role == roles.ID), choices.match_column
        )
        respelled = [name for name, spelling in source.spellings if spelling != AS_WRITTEN]
        if not (source.file and chosen and match_columns([chosen], respelled)):
            return source
        reading = replace(source.reading, id=chosen)
        return self.memo("reread", (source, reading), lambda: Sources(self.content).reread(source, reading))

    @property
    def source_table(self) -> Table:
        source = self._source
        cells = self.memo("table", source.table, partial(self.content.table, source.table))  # runs share it
        return self.memo("source", source, lambda: Sources(self.content).table(source, cells))

    @property
    def _assembly_inputs(self) -> DatasetDefinition:
        return assembly_inputs(replace(self.definition, source=self._source))

    @cached_property
    def joined(self) -> Assembly:
        """The table with the files that mark its rows, yet without events."""
        inputs = self._assembly_inputs
        return self.memo(
            "assembly", inputs, lambda: assemble(inputs, Sources(self.content), self.source_table)
        )

    @cached_property
    def _related(self) -> Assembly:
        inputs, joined = self._assembly_inputs, self.joined
        if not self.definition.attached(Purpose.EVENTS):
            return joined
        relating = Relating.of(self.definition, joined)
        return self.memo("related", (inputs, relating), lambda: relating.add_to(joined, self.content))

    @cached_property
    def profiles(self) -> dict[str, ColumnProfile]:
        cells, codes = self._related.table.cells, self.definition.source.codes
        return self._cached(_Profiles, codes, lambda: _Profiles(roles.profile_columns(cells, codes))).columns

    @cached_property
    def copies(self) -> Copies:
        """As found, whatever the user has made of them. Nodes with one text differ in their edges."""
        unused = [
            name
            for name, role in self._on_columns(self.definition.choices.roles).items()
            if role != roles.FEATURE
        ]
        profiles = {name: each for name, each in self.profiles.items() if name not in unused}
        if self.definition.attached(Purpose.EDGES) or all(each.kind != TEXT for each in profiles.values()):
            return Copies()
        make = partial(Copies.of, self._related.table.cells, profiles)
        return self._cached(Copies, tuple(profiles), make, is_slow=True)

    @cached_property
    def assembly(self) -> Assembly:
        related, groups = self._related, self.copies.under(self.definition.choices)
        if not groups:
            return related
        return self.memo(
            "copies",
            (related.digest, tuple(groups.items())),
            lambda: with_copies(related, groups, self.content),
        )

    def column(self, name: str | None) -> str | None:
        """A chosen column as this version of the table spells it."""
        return match_columns([name], self.profiles).get(name) if name else None

    def _on_columns(self, chosen: dict[str, str]) -> dict[str, str]:
        return {column: chosen[name] for name, column in match_columns(chosen, self.profiles).items()}

    @cached_property
    def label(self) -> str | None:
        if self.assembly.label:
            return self.assembly.label.column
        chosen = self.definition.choices.label
        return roles.suggest_label(self.profiles) if chosen is None else self.column(chosen)

    @property
    def positive(self) -> tuple[str, ...] | None:
        """None if it is obvious."""
        return self.assembly.label.positive if self.assembly.label else self.definition.choices.positive

    @property
    def unlabeled(self) -> tuple[str, ...]:
        return () if self.assembly.label else self.definition.choices.unlabeled

    @property
    def is_label_guessed(self) -> bool:
        """Whether nothing but its shape speaks for the label."""
        if self.label is None or self.definition.choices.label or self.assembly.label:
            return False
        is_files = self.is_images or roles.is_text_set(self.profiles)
        return not (roles.is_named_label(self.label) or (is_files and self.label == FOLDER))

    @property
    def is_images(self) -> bool:
        return roles.is_image_set(self.profiles)

    @property
    def is_one_folder(self) -> bool:
        return self.is_images and self.label == FOLDER and self.profiles[FOLDER].distinct == 1

    @property
    def lacks_label(self) -> bool:
        """Whether nothing marks known positives so far, as far as one can tell."""
        if self.label is None or self.is_label_guessed or self.is_one_folder:
            return True
        if self.positive or self.unlabeled or self.assembly.label:
            return False
        return self.positive == () or self.profiles[self.label].obvious_positive is None

    @property
    def id_column(self) -> str | None:
        if self.label is not None:
            return self.assigned.spec.id
        return next((name for name, profile in self.profiles.items() if profile.role == roles.ID), None)

    @property
    def identity(self) -> RowIdentity:
        assembly, id_column, version = self.assembly, self.id_column, self.definition.source.version
        make = partial(RowIdentity, assembly.table.cells, id_column, version)
        return self.memo("identity", (assembly.digest, id_column, version), make)

    @property
    def sampling(self) -> str:
        choices = self.definition.choices
        if choices.masking:
            return choices.masking.sampling
        return choices.sampling or self.assembly.sampling or usual_sampling(self.profiles, self.label or "")

    @cached_property
    def assigned(self) -> Assignment:
        return self._assign(time=None)  # an unfit time column must not hide the form that mends it

    def _assign(self, time: str | None) -> Assignment:
        choices = self.definition.choices
        label = self.label
        if label is None:
            lost = f"This version has no column {listing([choices.label])}. " if choices.label else ""
            raise (InputError if lost else OpenQuestion)(
                f"{lost}Choose the column that marks your known positives, and the value that does. Or add "
                "them as a second file."
            )
        chosen = self._on_columns(choices.roles)
        if self.assembly.id_column and roles.ID not in chosen.values():
            chosen.setdefault(self.assembly.id_column, roles.ID)
        loyal_column = None
        if self.definition.attached(Purpose.LOYAL) and LOYAL in self.profiles:
            loyal_column = self.column(own_loyal_column(choices))  # its marks have joined those of the files
            chosen = {name: roles.IGNORE if role == roles.LOYALTY else role for name, role in chosen.items()}
            chosen[LOYAL] = roles.LOYALTY
        if background := self.column(choices.background):
            chosen[background] = roles.IGNORE
        chosen = {name: role for name, role in chosen.items() if name != label or role == roles.TRUTH}
        spec, left_out = make_spec(
            self.name,
            self.profiles,
            label,
            positive=list(self.positive) if self.positive else None,
            chosen=chosen.items(),
            kinds=self._on_columns(choices.kinds).items(),
            group=self.column(choices.group),
            time=time,
        )
        return Assignment(replace(spec, loyal_column=loyal_column, background=background), left_out)

    @cached_property
    def _chosen_spec(self) -> DataSpec:
        self._check_ready()
        choices = self.definition.choices
        spec = self._assign(self.column(choices.time)).spec
        edges = self._edges(spec.id)
        masking = choices.masking
        if masking and masking.favoured:
            masking = replace(masking, favoured=self.column(masking.favoured))
        labelling, labelling_columns = self._labelling(masking)
        return replace(
            spec,
            unlabeled=self.unlabeled,
            spellings=self._source.spellings,
            missing=self.definition.source.reading.missing,
            related=self.assembly.recipes,
            cutoff=choices.cutoff if self.assembly.recipes else None,
            labelling=labelling,
            labelling_columns=labelling_columns,
            table=self.assembly.digest,
            features=spec.features or ({spec.id: NODE} if edges and spec.id else {}),
            sampling=self.sampling,
            hiding=masking,
            edges=edges,
            copies=DROPPED if choices.drop_duplicates else TOGETHER,
            loyal_values=choices.loyal_values if spec.loyal_column or spec.loyal not in (None, LOYAL) else (),
        )

    def check_attachments(self) -> None:
        for contribution in self.assembly.contributions:
            if contribution.failed:
                raise InputError(contribution.report)

    def _check_ready(self) -> None:
        self.check_attachments()
        if self.is_one_folder:
            raise OpenQuestion(
                "These images are all in one folder. Add your known positives as a second one."
            )
        if self.is_label_guessed:
            raise OpenQuestion(f"Please confirm that {listing([self.label])} marks your known positives.")
        if self.positive == () and not self.unlabeled:
            raise OpenQuestion(f"Choose the value of {listing([self.label])} that marks a known positive.")

        choices = self.definition.choices
        if lost := self._lost(roles.LOYALTY, others=(choices.group, choices.time, choices.background)):
            raise OpenQuestion(
                f"This version of the data lacks {listing(lost)}, which marked the loyal or divided the "
                "rows. Choose another column for that, or go on without.",
                "choices",
                {"Go on without": partial(_without, lost)},
            )

    def _lost(self, *of_roles: str, others: tuple[str | None, ...] = ()) -> list[str]:
        """The chosen columns that this version lacks."""
        used = [
            name for name, role in self.definition.choices.roles.items() if role in of_roles and name != LOYAL
        ]
        used += filter(None, others)
        found = match_columns(used, {*self.source_table.cells, *self.profiles})
        return [name for name in dict.fromkeys(used) if name not in found]

    def _labelling(self, masking: LabelMasking | None) -> tuple[str, tuple[str, ...]]:
        """Whether the known positives are typical, and the columns that biased them. Masking settles both."""
        choices = self.definition.choices
        if masking:
            return (BIASED, (masking.favoured,)) if masking.favoured else (TYPICAL, ())
        if choices.labelling != BIASED:
            return choices.labelling, ()
        return BIASED, tuple(filter(None, map(self.column, choices.labelling_columns)))

    def _edges(self, id_column: str | None) -> str | None:
        attached = self.definition.attached(Purpose.EDGES)
        if not attached:
            return None

        def merge() -> str:
            lists = [self._links(attachment, id_column).edges for attachment in attached]
            ids = node_ids(self.assembly.table.cells, id_column)
            return self.content.add_table(merged_edges(lists, ids) if len(lists) > 1 else lists[0])

        return self.memo("edges", (attached, self.assembly.digest, id_column), merge)

    def _links(self, attachment: Attachment, id_column: str | None) -> Links:
        def read() -> Links:
            cells, source = self.assembly.table.cells, attachment.source
            edges = self.content.table(source.table)
            return links_of(cells, node_ids(cells, id_column), edges, source.name, attachment.match)

        return self.memo("links", (attachment, self.assembly.digest, id_column), read)

    @cached_property
    def _checks(self) -> _Checks:
        spec = self._chosen_spec

        def check() -> _Checks:
            repeats_ids = self.identity.repeats_ids
            if spec.is_images or spec.hiding:  # labels that were hidden at random cannot have left a trace
                return _Checks({}, repeats_ids)
            data = self.dataset_of(replace(spec, repeats_ids=repeats_ids))
            groups = data.splitter.groups if spec.group or repeats_ids else None
            leaks = leaks_in(data.inputs[list(spec.columns)], data.labels.labeled, spec.sampling, groups)
            return _Checks(leaks, repeats_ids)

        with suppress(InputError):  # it comes again from `dataset`
            return self._cached(_Checks, replace(spec, name=""), check)
        return _Checks({}, repeats_ids=False)

    @cached_property
    def leaks(self) -> dict[str, str]:
        """The columns that are left out, and how each gives the label away."""
        trusted = match_columns(self.definition.choices.trusted, self.profiles).values()
        return to_leave_out(self._checks.leaks, self._chosen_spec.features, list(trusted))

    @cached_property
    def spec(self) -> DataSpec:
        """Without the columns that give the label away. It raises InputError until the data is ready."""
        spec, leaks = self._chosen_spec, self._checks.leaks
        return replace(
            spec,
            features={name: kind for name, kind in spec.features.items() if name not in self.leaks},
            trusted=tuple(name for name in leaks if name not in self.leaks),
            repeats_ids=self._checks.repeats_ids,
        )

    def dataset_of(self, spec: DataSpec) -> TypedData:
        """The data for `self.spec`, or for that with verdicts."""
        cells = self.assembly.table.cells
        return self.memo("dataset", replace(spec, name=""), lambda: self.content.dataset(spec, cells))

    @cached_property
    def dataset(self) -> TypedData:
        return self.dataset_of(self.spec)

    @cached_property
    def summary(self) -> DataSummary:
        inputs = (replace(self.spec, name=""), self.spec.trusted, self.definition.source.originals)
        return self._cached(DataSummary, inputs, self._summarise)

    def _summarise(self) -> DataSummary:
        data = self.dataset
        return DataSummary(
            n_labeled=data.labels.n_labeled,
            n_unlabeled=data.labels.n_unlabeled,
            n_loyal=int(data.labels.loyal.sum()),
            findings=check_data(data, self.spec, self.profiles),
            warnings=[*data.warnings, *check_originals(data, self.assembly.table.originals)],
            notes=list(data.notes),
        )

    @property
    def findings(self) -> list[Finding]:
        return [*(leak_left_out(*leak) for leak in self.leaks.items()), *self.summary.findings]

    def copies_in_words(self) -> list[str]:
        groups = self.copies.under(self.definition.choices)
        return copies_in_words(groups, self.dataset) if groups else []

    def warnings(self) -> list[str]:
        """Those about the data, its sources and the choices."""
        warnings = list(self.summary.warnings)
        if lost := self._lost(roles.FEATURE, roles.TRUTH, roles.ID):
            warnings.append(f"This version of the data lacks {listing(lost)}, which your choices name.")
        return warnings

    def background_in_words(self) -> list[str]:
        if self.spec.background is None and not self.definition.attached(Purpose.BACKGROUND):
            return []
        data = self.dataset.with_added or self.dataset
        searched = counted(int((data.background & data.labels.unlabeled).sum()), self.spec.noun)
        return [f"The model learns against the {searched} that had a chance to become known, and ranks all."]

    def retyping_notes(self) -> list[str]:
        chosen = self._on_columns(self.definition.choices.kinds)
        codes = [name for name in self.spec.columns if self.profiles[name].is_retyped and name not in chosen]
        why = "the file holds them as text, or with leading zeros"
        note = f"Read as categories, since {why}: {listing(codes)} (--type reads them otherwise)."
        return [note] if codes else []

    def links_from(self, attachment: Attachment) -> Contribution:
        """What one edge list joins by itself."""

        def read() -> Contribution:
            links = self._links(attachment, self.id_column)
            _, report = graph_of(links.edges, node_ids(self.assembly.table.cells, self.id_column))
            words = f"{attachment.source.name}: {report[0].replace('The graph has ', '')} {links.remark}"
            return Contribution(attachment, words.strip(), unmatched=links.unmatched)

        try:
            return self.memo("link report", (attachment, self.assembly.digest, self.id_column), read)
        except InputError as error:
            return Contribution.failure(attachment, error)


def _without(lost: list[str], choices: Choices) -> Choices:
    kept: dict[str, Any] = {
        role: None for role in ("group", "time", "background") if getattr(choices, role) in lost
    }
    return replace(choices.with_roles(dict.fromkeys(lost, roles.IGNORE)), **kept)
