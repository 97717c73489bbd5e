"""From the options of `Workspace.add`, and so of train and compare, to a data set's definition."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from pu_core.cache import Cache
from pu_core.data import roles
from pu_core.data.attachments.exclusions import check_answers, keys_for, top_cells
from pu_core.data.definition import Attachment, Choices, DatasetDefinition, Purpose
from pu_core.data.related.events import RelatedTable
from pu_core.data.related.recipe import PositiveEvent
from pu_core.data.roles import KNOWN
from pu_core.data.spec import chosen_roles
from pu_core.datasets.building import Build
from pu_core.datasets.inputs import Inputs, Text, Texts
from pu_core.datasets.sources import Sources
from pu_core.errors import InputError
from pu_core.io.file_sets import FOLDER
from pu_core.io.tables.reader import Table
from pu_core.preparing.names import find_column, match_columns
from pu_core.runs.spec import RunSpec, on_new_data, read_spec

_ABOUT_COLUMNS = (
    *("label", "positive", "unlabeled", "truth", "loyal", "loyal_value", "group", "time"),
    *("ignore", "feature", "type", "drop_duplicates"),
)


class DataOptions(Inputs):
    label: Text = None
    positive: Texts = ()
    unlabeled: Texts = ()
    positives: Any = None
    negatives: Any = None
    background: Any = None
    positive_event: Text = None
    events_time: Texts = ()
    events_id: Texts = ()
    id: Text = None
    ignore: Texts = ()
    feature: Texts = ()
    truth: Text = None
    type: Texts = ()
    group: Text = None
    time: Text = None
    drop_duplicates: bool = False
    keep_copies: bool = False
    loyal: Text = None
    loyal_file: Any = None
    loyal_value: Texts = ()
    sampling: Literal["single-sample", "case-control"] | None = None
    labelling: Literal["typical", "biased", "unsure"] | None = None
    spec: Path | None = None

    @property
    def second_files(self) -> list[Any]:
        return [self.positives, self.negatives, self.loyal_file, self.background, *super().second_files]

    def _background_column(self, columns: Iterable[str]) -> str | None:
        name = self.background
        return match_columns([name], columns).get(name) if isinstance(name, str) else None

    def build(self, sources: Sources, cache: Cache) -> tuple[Build, RunSpec | None]:
        """The data, and any saved settings with its spelling of their columns."""
        self._check()
        definition = self._definition(sources)
        # The options that name columns can be checked only against the table with its attachments.
        build = Build(definition.source.name, definition, sources.content, cache)
        if self.id:
            find_column(self.id, build.source_table.cells)
        build.check_attachments()
        saved = self._saved(build.assembly.table) if self.spec else None
        choices = Choices.of(saved.data, build.profiles) if saved else self._choices(build)
        choices = replace(
            choices.with_events_of(definition.choices),
            match_column=definition.choices.match_column,
            keeps_copies=self.keep_copies,
            background=self._background_column(build.profiles) or choices.background,
            sampling=self.sampling or choices.sampling,
            labelling=self.labelling or choices.labelling,
        )
        return replace(build, definition=replace(definition, choices=choices)), saved

    def _check(self) -> None:
        if (self.positives is not None or self.positive_event) and (self.label or self.positive):
            flag = "--positive-event" if self.positive_event else "--positives"
            raise InputError(f"{flag} already says which are positive. Leave out --label and --positive.")
        if self.unlabeled and (self.positive or not self.label):
            raise InputError("--unlabeled goes with --label, and in place of --positive.")
        if not self.events and (self.cutoff or self.positive_event or self.events_time):
            raise InputError("A cut-off is for a table of events. Give that too (--events).")

    @cached_property
    def _settings_file(self) -> tuple[bytes, str]:
        assert self.spec is not None
        try:
            return self.spec.read_bytes(), self.spec.name
        except OSError as error:
            raise InputError(f"Cannot open {self.spec}: {error.strerror}. Check the path.") from error

    def _definition(self, sources: Sources) -> DatasetDefinition:
        """The files, with only those choices that joining them needs."""
        saved = read_spec(*self._settings_file).data if self.spec else None
        reading = self.reading
        if saved:
            reading = replace(reading, missing=reading.missing or saved.missing, id=reading.id or saved.id)
        choices = Choices(
            label=self.label,
            match_column=self.id or (saved.id if saved and saved.related else None),
            cutoff=self.cutoff,
            positive_event=_positive_event(self.positive_event),
            recipes=saved.related if saved else (),
        )
        definition = DatasetDefinition(sources.load(self.main, reading), choices=choices)
        columns = (sources.content.shape(definition.source.table) or (0, []))[1]
        named = [
            (Purpose.BACKGROUND, None if self._background_column(columns) else self.background),
            (Purpose.POSITIVES, self.positives),
            (Purpose.NEGATIVES, self.negatives),
            (Purpose.LOYAL, self.loyal_file),
            (Purpose.EDGES, self.edges),
            *((Purpose.EXCLUSIONS, each) for each in self.exclude),
        ]
        for purpose, value in named:
            if value is not None:
                sheet = None if purpose == Purpose.EXCLUSIONS else self.second_sheet
                source = sources.load_second(self.second(value, purpose), sheet)
                listed = () if purpose == Purpose.EDGES else self.listed
                definition = definition.with_attachment(
                    Attachment(purpose, source, definition.source.version, listed=listed)
                )
        if self.listed:
            check_answers(self.listed, [sources.table(each.source) for each in definition.attachments])
        for place, given in enumerate(self.event_tables):
            source = sources.load_events(given, reading.beside(self.second_sheet))
            columns = RelatedTable(source.name, sources.content.batches(source.table)).first.columns
            ids, times = (
                self._column_of(names, columns, place) for names in (self.events_id, self.events_time)
            )
            definition = definition.with_attachment(
                Attachment(Purpose.EVENTS, source, id_column=ids, time_column=times)
            )
        return self._with_keys(definition, sources) if self.match else definition

    def _with_keys(self, definition: DatasetDefinition, sources: Sources) -> DatasetDefinition:
        if not (files := definition.attachments):
            raise InputError("--match ties a second file to the table. Give one, such as --positives.")
        headings = [
            next(sources.content.batches(each.source.table)).columns
            if each.purpose == Purpose.EVENTS
            else top_cells(sources.table(each.source))
            for each in files
        ]
        keys = keys_for(self.match, headings)
        return replace(
            definition,
            attachments=tuple(replace(each, match=key) for each, key in zip(files, keys, strict=True)),
        )

    def _column_of(self, names: Sequence[str], columns: pd.Index, place: int) -> str | None:
        """Names go with the related tables in order if each has one, and else with any that has them."""
        if len(names) == len(self.events):
            return names[place]
        return next(iter(match_columns(names, columns).values()), None)

    def _choices(self, build: Build) -> Choices:
        """Unlike a stored data set, whose next version may lack a column, options must name real ones."""
        profiles = build.profiles
        named = [(self.id, roles.ID), (self.truth, roles.TRUTH), (self.loyal, roles.LOYALTY)]
        named += [(name, roles.IGNORE) for name in self.ignore]
        named += [(name, roles.FEATURE) for name in self.feature]
        label, positive = self.label, self.positive
        if label and FOLDER in profiles and build.is_images and not match_columns([label], profiles):
            label, positive = FOLDER, (label,)
        label = find_column(
            label or (KNOWN if KNOWN in profiles else roles.obvious_label(profiles)), profiles
        )
        kinds = (pair.rpartition("=") for pair in self.type)
        return Choices(
            label=label,
            positive=positive or None,
            unlabeled=self.unlabeled,
            roles=chosen_roles(profiles, label, [(name, role) for name, role in named if name is not None]),
            kinds={find_column(name, profiles): kind.strip().lower() for name, _, kind in kinds},
            loyal_values=self.loyal_value,
            group=self.group and find_column(self.group, profiles),
            time=self.time and find_column(self.time, profiles),
            drop_duplicates=self.drop_duplicates,
            trusted=tuple(find_column(name, profiles) for name in self.feature),
        )

    def _saved(self, table: Table) -> RunSpec:
        given = ["--" + name.replace("_", "-") for name in _ABOUT_COLUMNS if getattr(self, name)]
        if given:
            raise InputError(f"--spec already says what each column is for. Leave out {', '.join(given)}.")
        spec = on_new_data(*self._settings_file, table.cells, table.name, self.edges is not None)
        matches_ids = any(each is not None for each in (self.positives, self.negatives, self.loyal_file))
        if self.id and not matches_ids and find_column(self.id, table.cells) != spec.data.id:
            raise InputError("--spec already says what each column is for. Leave out --id.")
        return spec


def _positive_event(text: str | None) -> PositiveEvent | None:
    if text is None:
        return None
    if text.strip().lower() == "any":
        return PositiveEvent()
    column, _, value = text.partition("=")
    return PositiveEvent(column, (value,) if value else ())
