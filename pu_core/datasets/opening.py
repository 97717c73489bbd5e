"""Starting a data set, or finding the one that has these rows already."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pu_core.data.definition import Choices, DatasetDefinition, Purpose, Source
from pu_core.data.label_columns import find_positives, loyal_rows
from pu_core.data.masking import LabelMasking
from pu_core.data.roles import LOYAL, LOYALTY
from pu_core.data.samples import Sample
from pu_core.datasets.building import Build
from pu_core.datasets.content import ContentStore
from pu_core.datasets.sources import Sources
from pu_core.datasets.store import DatasetFolder, DatasetStore, Opened
from pu_core.io.tables.options import ReadOptions
from pu_core.preparing.cells import as_keys
from pu_core.preparing.pictures import holds_pictures


def has_same_rows(content: ContentStore, one: Source, other: Source) -> bool:
    """Also if one came as a file and the other as a DataFrame, which spells numbers in its own way."""
    if one.query != other.query or one.table == other.table:
        return one.query == other.query
    shape = content.shape(one.table)
    if shape is None or shape != content.shape(other.table):
        return False
    first, second = content.table(one.table), content.table(other.table)
    return (
        first.index.equals(second.index)
        and not holds_pictures(first)
        and all(_say_the_same(first[name], second[name]) for name in first)
    )


def _say_the_same(one: pd.Series, other: pd.Series) -> bool:
    rows = one != other
    one, other = one[rows], other[rows]
    first, second = (pd.to_numeric(each, errors="coerce") for each in (one, other))
    is_close = np.isclose(first, second, rtol=1e-15, atol=0) & (first.abs() < 1e14)  # longer ones may be IDs
    return bool((is_close | (as_keys(one) == as_keys(other))).all())


def open_build(datasets: DatasetStore, build: Build) -> tuple[DatasetFolder, Opened, DatasetDefinition]:
    """The data set that has or had these rows with these known positives, or else a new one.

    It keeps its own choices, and gains any exclusions. The definition that comes back has those of `build`.
    """
    definition = build.definition

    version = definition.source.version

    def is_same(other: DatasetDefinition) -> bool:
        nonlocal version
        for source in () if other.choices.masking else (other.source, *other.earlier):
            then = replace(other, source=source)
            if then == definition or (
                has_same_rows(build.content, source, definition.source)
                and _marks(replace(build, definition=then)).equals(_marks(build))
            ):
                version = source.version
                return True
        return False

    dataset, how = datasets.find_or_create(build.name, definition, is_same)
    if version != definition.source.version:
        attachments = tuple(
            replace(each, version=each.version and version) for each in definition.attachments
        )
        definition = replace(
            definition, source=replace(definition.source, same_as=version), attachments=attachments
        )
    for exclusion in definition.attached(Purpose.EXCLUSIONS):
        dataset.change(partial(DatasetDefinition.with_attachment, attachment=exclusion))
    return dataset, how, definition


def _marks(build: Build) -> pd.DataFrame:
    """Who is known, and who loyal. Verdicts are about that, whatever the features are."""
    spec, cells = build.assigned.spec, build.assembly.table.cells
    known = find_positives(cells[spec.label], spec.positive, build.unlabeled)
    values = build.definition.choices.loyal_values if spec.loyal != LOYAL else ()
    return pd.DataFrame(
        {"known": known, "loyal": spec.loyal and loyal_rows(cells[spec.loyal], spec.positive, values)}
    )


def open_source(
    datasets: DatasetStore, content: ContentStore, source: Source, examples: Source | None = None
) -> tuple[DatasetFolder, Opened]:
    """The data set that has these rows and any `examples` as its positives, or else a new one."""
    definition = DatasetDefinition(source)
    if examples:
        definition = definition.attaching(Purpose.POSITIVES, examples)

    def is_same(other: DatasetDefinition) -> bool:
        positives = [each.source.table for each in other.attached(Purpose.POSITIVES)]
        has_examples = examples is None or positives == [examples.table]
        return has_examples and has_same_rows(content, other.source, source)

    return datasets.find_or_create(source.name, definition, is_same)


def open_sample(datasets: DatasetStore, sources: Sources, sample: Sample) -> DatasetFolder:
    choices = Choices(
        label=sample.label,
        positive=(sample.positive,) if isinstance(sample.positive, str) else sample.positive,
        roles={sample.loyal: LOYALTY} if sample.loyal else {},
        masking=LabelMasking(sample.label_frequency) if sample.label_frequency else None,
        cutoff=sample.cutoff,
    )
    source = sources.store(sample.table())
    definition = DatasetDefinition(source, choices=choices)
    if edges := sample.edges():
        definition = definition.attaching(Purpose.EDGES, sources.store(edges))
    if sample.cutoff:
        definition = definition.attaching(
            Purpose.EVENTS, Sources(sources.content).load_events(sample.events_path, ReadOptions())
        )
    dataset, _ = datasets.find_or_create(
        sample.title, definition, lambda other: other.source.table == source.table
    )
    return dataset
