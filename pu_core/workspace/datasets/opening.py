"""Starting a data set from a source or a sample."""

from pu_core.data.definition import Choices, DatasetDefinition, Purpose, Source
from pu_core.data.masking import LabelMasking
from pu_core.data.roles import LOYALTY
from pu_core.data.samples import Sample
from pu_core.io.tables.options import ReadOptions
from pu_core.workspace.datasets.catalogue import Catalogue, Opened
from pu_core.workspace.datasets.sources import Sources
from pu_core.workspace.datasets.stored import StoredDataset


def open_source(
    datasets: Catalogue, source: Source, examples: Source | None = None
) -> tuple[StoredDataset, Opened]:
    """The data set that has this very table and any `examples` as its positives, or else a new one."""
    definition = DatasetDefinition(source)
    if examples:
        definition = definition.attaching(Purpose.POSITIVES, examples)

    def is_same(other: DatasetDefinition) -> bool:
        positives = [each.source.table for each in other.attached(Purpose.POSITIVES)]
        has_table = (other.source.table, other.source.query) == (source.table, source.query)
        return has_table and (examples is None or positives == [examples.table])

    return datasets.find_or_create(source.name, definition, is_same)


def open_sample(datasets: Catalogue, sources: Sources, sample: Sample) -> StoredDataset:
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
