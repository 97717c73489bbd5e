"""Starting a data set from a source or a sample."""

from pu_core.data.definition import Choices, DatasetDefinition, Purpose, Source
from pu_core.data.masking import LabelMasking
from pu_core.data.roles import LOYALTY
from pu_core.data.samples import Sample
from pu_core.io.tables.options import ReadOptions
from pu_core.workspace.datasets.catalogue import Catalogue
from pu_core.workspace.datasets.sources import Sources
from pu_core.workspace.datasets.stored import StoredDataset


def open_source(datasets: Catalogue, source: Source) -> tuple[StoredDataset, bool]:
    """The data set that has this very table, with its choices, or else a new one; and whether it is old."""
    definition = DatasetDefinition(source)
    same = (source.table, source.query)
    return datasets.find_or_create(
        source.name, definition, lambda other: (other.source.table, other.source.query) == same
    )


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
