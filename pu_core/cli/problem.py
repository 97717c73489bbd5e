"""From the options of train and compare to a run's spec and its data."""

import argparse
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from pu_core.cli.inputs import Inputs, reading_progress
from pu_core.cli.shared import tell
from pu_core.data import roles
from pu_core.data.attachments.exclusions import check_answers
from pu_core.data.dataset import Dataset
from pu_core.data.definition import Attachment, Choices, DatasetDefinition, Purpose
from pu_core.data.findings import Finding
from pu_core.data.related.events import RelatedTable
from pu_core.data.related.recipe import PositiveEvent
from pu_core.data.roles import KNOWN
from pu_core.data.spec import chosen_roles
from pu_core.errors import InputError, listing
from pu_core.features.encoder import full_name
from pu_core.io.file_sets import FOLDER
from pu_core.io.images.image_sets import skipped_warning
from pu_core.io.tables.reader import Table
from pu_core.methods.registry import find_method
from pu_core.methods.settings import Settings
from pu_core.preparing.names import find_column, match_columns
from pu_core.workspace.datasets.building import Build
from pu_core.workspace.datasets.catalogue import Opened
from pu_core.workspace.datasets.exclusions import Exclusions
from pu_core.workspace.datasets.sources import Sources
from pu_core.workspace.saved_spec import on_new_data, read_spec
from pu_core.workspace.spec import RunSpec
from pu_core.workspace.store import Workspace

_ROLE_FLAGS = (
    "label",
    "positive",
    "unlabeled",
    "truth",
    "loyal",
    "loyal_value",
    "group",
    "time",
    "ignore",
    "feature",
    "type",
    "drop_duplicates",
)


@dataclass(frozen=True)
class CommandProblem:
    """What a command is about to train on."""

    spec: RunSpec
    definition: DatasetDefinition
    dataset: Dataset
    findings: list[Finding]
    warnings: list[str]
    notes: list[str] = field(default_factory=list)

    def tell(self) -> list[str]:
        """Print what there is to say of the data, and return the warnings."""
        notes, doubts = (
            [str(each) for each in self.findings if each.is_note == kind] for kind in (True, False)
        )
        tell("Note", [*self.notes, *notes])
        tell("Warning", [*self.warnings, *doubts])
        return [*self.warnings, *map(str, self.findings)]

    def saved(self, workspace: Workspace) -> Self:
        """With its data set stored. The same command again finds the same data set."""
        definition = self.definition
        stored, how = workspace.datasets.find_or_create(self.spec.data.name, definition, definition.__eq__)
        tell("Note", [how.value] if how is Opened.RECOVERED else [])
        return replace(self, spec=replace(self.spec, dataset=stored.id))


def read_problem(arguments: argparse.Namespace, methods: list[str], workspace: Workspace) -> CommandProblem:
    """Its spec is for the first method, with every setting that one of the methods has."""
    _check_flags(arguments)
    with reading_progress() as progress:
        definition = _definition(arguments, Sources(workspace.content, progress=progress))
    # The flags that name columns can be checked only against the table with its attachments.
    build = Build(definition.source.name, definition, workspace.content)
    if arguments.id:
        find_column(arguments.id, build.source_table.cells)
    build.check_attachments()

    saved = _saved(arguments, build.assembly.table) if arguments.spec else None
    choices = Choices.of(saved.data, build.profiles) if saved else _choices(arguments, build)
    choices = replace(
        choices.with_events_of(definition.choices),
        match_column=definition.choices.match_column,
        sampling=arguments.sampling or choices.sampling,
        labelling=arguments.labelling or choices.labelling,
    )
    build = replace(build, definition=replace(definition, choices=choices))
    build.check_attachments()

    spec = replace(saved or RunSpec(build.spec), data=build.spec, version=definition.source.version)
    spec = _with_method(spec, arguments, methods)
    notes, warnings = _about_files(build)
    return CommandProblem(
        spec, build.definition, build.dataset, build.findings, warnings, notes + build.notes()
    )


def _check_flags(arguments: argparse.Namespace) -> None:
    if (arguments.positives or arguments.positive_event) and (arguments.label or arguments.positive):
        flag = "--positives" if arguments.positives else "--positive-event"
        raise InputError(f"{flag} already says which are positive. Leave out --label and --positive.")
    if arguments.unlabeled and (arguments.positive or not arguments.label):
        raise InputError("--unlabeled goes with --label, and in place of --positive.")
    if not arguments.events and (arguments.cutoff or arguments.positive_event or arguments.events_time):
        raise InputError("A cut-off is for a table of events. Give that too (--events).")


def _with_method(spec: RunSpec, arguments: argparse.Namespace, methods: list[str]) -> RunSpec:
    """Flags outrank a saved spec, whose settings hold only for its own method."""
    method = find_method(methods[0] or spec.method).name
    saved_settings = spec.settings if method == spec.method else {}
    given = {name: getattr(arguments, name) for name in ("seed", "device", "loyal_prior")}
    return replace(
        spec,
        method=method,
        settings=saved_settings | _settings(arguments, [method, *methods[1:]]),
        **{name: value for name, value in given.items() if value is not None},
    )


def _definition(arguments: argparse.Namespace, sources: Sources) -> DatasetDefinition:
    """The files that the flags name, with only those choices that joining them needs."""
    inputs = Inputs(arguments)
    saved = read_spec(_spec_bytes(arguments.spec), arguments.spec.name) if arguments.spec else None
    reading = replace(inputs.reading, missing=inputs.reading.missing or (saved.data.missing if saved else ()))
    reading = replace(reading, id=reading.id or (saved.data.id if saved else None))
    choices = Choices(
        label=arguments.label,
        match_column=arguments.id or (saved.data.id if saved and saved.data.related else None),
        cutoff=arguments.cutoff,
        positive_event=_positive_event(arguments.positive_event),
        recipes=saved.data.related if saved else (),
    )
    definition = DatasetDefinition(sources.load(inputs.data, reading), choices=choices)
    named = [
        (Purpose.POSITIVES, arguments.positives),
        (Purpose.NEGATIVES, arguments.negatives),
        (Purpose.LOYAL, arguments.loyal_file),
        (Purpose.EDGES, arguments.edges),
        *((Purpose.EXCLUSIONS, path) for path in getattr(arguments, "exclude", [])),
    ]
    for purpose, path in named:
        if path:
            sheet = None if purpose == Purpose.EXCLUSIONS else arguments.second_sheet
            source = sources.load_second(inputs.second(path), sheet)
            listed = () if purpose == Purpose.EDGES else tuple(arguments.listed)
            definition = definition.with_attachment(
                Attachment(purpose, source, definition.source.version, listed=listed)
            )
    if arguments.listed:
        check_answers(arguments.listed, [sources.table(each.source) for each in definition.attachments])
    for place, path in enumerate(arguments.events):
        source = sources.load_events(inputs.second(path), reading.beside(arguments.second_sheet))
        columns = RelatedTable(source.name, sources.content.batches(source.table)).first.columns
        attachment = Attachment(
            Purpose.EVENTS,
            source,
            id_column=_column_of(arguments.events_id, columns, place, len(arguments.events)),
            time_column=_column_of(arguments.events_time, columns, place, len(arguments.events)),
        )
        definition = definition.with_attachment(attachment)
    return definition


def _column_of(names: list[str], columns: pd.Index, place: int, n_tables: int) -> str | None:
    """Names go with the related tables in order if there is one for each, and else with any that has them."""
    if len(names) == n_tables:
        return names[place]
    return next(iter(match_columns(names, columns).values()), None)


def _positive_event(text: str | None) -> PositiveEvent | None:
    if text is None:
        return None
    if text.strip().lower() == "any":
        return PositiveEvent()
    column, _, value = text.partition("=")
    return PositiveEvent(column, (value,) if value else ())


def _spec_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from error


def _choices(arguments: argparse.Namespace, build: Build) -> Choices:
    """Unlike a stored data set, whose next version may lack a column, a command must name real ones."""
    profiles = build.profiles
    named = [(arguments.id, roles.ID), (arguments.truth, roles.TRUTH), (arguments.loyal, roles.LOYALTY)]
    named += [(name, roles.IGNORE) for name in arguments.ignore]
    named += [(name, roles.FEATURE) for name in arguments.feature]
    label, positive = arguments.label, arguments.positive
    if label and FOLDER in profiles and build.is_images and not match_columns([label], profiles):
        label, positive = FOLDER, [label]
    label = find_column(label or (KNOWN if KNOWN in profiles else roles.obvious_label(profiles)), profiles)
    kinds = (pair.rpartition("=") for pair in arguments.type)
    return Choices(
        label=label,
        positive=positive and tuple(positive),
        unlabeled=tuple(arguments.unlabeled),
        roles=chosen_roles(profiles, label, [(name, role) for name, role in named if name is not None]),
        kinds={find_column(name, profiles): kind.strip().lower() for name, _, kind in kinds},
        loyal_values=tuple(arguments.loyal_value),
        group=arguments.group and find_column(arguments.group, profiles),
        time=arguments.time and find_column(arguments.time, profiles),
        drop_duplicates=arguments.drop_duplicates,
        trusted=tuple(find_column(name, profiles) for name in arguments.feature),
    )


def _about_files(build: Build) -> tuple[list[str], list[str]]:
    """The notes on how the files were read, and the warnings."""
    joined = build.assembly.contributions
    try:
        dataset = build.dataset
    except InputError as error:  # a doubt about a file may be the cause
        raise InputError(
            " ".join([str(error), *(each.report for each in joined if not each.is_clean)])
        ) from error
    files = build.definition.attached(Purpose.EXCLUSIONS)
    excluded = [Exclusions.of((file,), build.identity, build.content) for file in files]
    for exclusions in excluded:
        if exclusions.contributions[0].failed or not exclusions.rows.any():
            raise InputError(exclusions.contributions[0].report)
    contributions = [*joined, *(exclusions.contributions[0] for exclusions in excluded)]
    table = build.assembly.table
    notes = [*(each.report for each in contributions if each.is_clean), *table.notes, *dataset.notes[:1]]
    doubts = [each.report for each in contributions if not each.is_clean]
    return notes, [*skipped_warning(table), *doubts, *dataset.notes[1:], *build.warnings()]


def _saved(arguments: argparse.Namespace, table: Table) -> RunSpec:
    given = ["--" + name.replace("_", "-") for name in _ROLE_FLAGS if getattr(arguments, name)]
    if given:
        raise InputError(f"--spec already says what each column is for. Leave out {', '.join(given)}.")
    content = _spec_bytes(arguments.spec)
    spec = on_new_data(content, arguments.spec.name, table.cells, table.name, bool(arguments.edges))
    if (
        arguments.id
        and not (arguments.positives or arguments.negatives or arguments.loyal_file)
        and find_column(arguments.id, table.cells) != spec.data.id
    ):
        raise InputError("--spec already says what each column is for. Leave out --id.")
    return spec


def _settings(arguments: argparse.Namespace, names: list[str]) -> Settings:
    methods = [find_method(name) for name in names]
    settings = {}
    estimator = [f"prior_estimator={arguments.prior_estimator}"] if arguments.prior_estimator else []
    for pair in [*arguments.set, *estimator]:
        key, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"--set {listing([pair])} has no value. Write it as KEY=VALUE.")
        key = key.strip().lower().replace("-", "_")
        declared = [method.settings[key] for method in methods if key in method.settings]
        widest = max(declared or [methods[0].setting(key)], key=lambda setting: len(setting.choices))
        settings[key] = widest.parse(text)
    for key in settings.keys() & {"encoder", "text_encoder"}:  # a worker has another directory
        settings[key] = full_name(settings[key])
    return settings
