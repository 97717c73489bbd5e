"""Bringing a workspace up to today's format.

Formats 1 and 2 hold tables, and runs with verdicts of their own. Each data set that is made of those appears
whole, under an ID that follows from its table. Format 3 does not say which picture or text a verdict is on.
Nothing is removed, so a migration that is killed simply goes on the next time.
"""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import pandas as pd

from pu_core.data.definition import Choices, DatasetDefinition, Purpose, Source
from pu_core.data.identity import RowIdentity
from pu_core.data.spec import DataSpec
from pu_core.data.verdicts import verdicts_for
from pu_core.datasets.content import ContentStore
from pu_core.datasets.store import DatasetFolder, DatasetStore
from pu_core.errors import InputError
from pu_core.files import write_bytes, writing
from pu_core.review.log import Entry, VerdictLog, entries_for, log_bytes
from pu_core.runs.folder import RunFolder, implied_dataset_id
from pu_core.runs.spec import spec_of


def migrate(version: int, content: ContentStore, datasets: DatasetStore, runs: list[RunFolder]) -> None:
    if version < 3:
        _make_datasets(content, datasets, runs)
    for dataset in datasets.all(with_trashed=True):
        with suppress(InputError):  # a damaged log is reported where it is used
            VerdictLog.of(dataset).add_fingerprints(partial(_set_of_files, content))


def _set_of_files(content: ContentStore, version: str) -> RowIdentity | None:
    """The version of a set of files is the hash of its table."""
    if not (version.isalnum() and content.has_table(version)):
        return None
    identity = RowIdentity(content.table(version), None)
    return identity if identity.content_column else None


def _make_datasets(content: ContentStore, datasets: DatasetStore, runs: list[RunFolder]) -> None:
    """`runs` are newest first. A damaged one stays listed, without a data set."""
    grouped: dict[str, list[tuple[RunFolder, DataSpec]]] = {}
    for run in runs:
        with suppress(InputError):
            data = spec_of(run).data
            grouped.setdefault(implied_dataset_id(data.table, data.label), []).append((run, data))
    for members in reversed(grouped.values()):
        newest, data = members[0]
        dataset = adopt(content, datasets, data, [run for run, _ in reversed(members)])
        _set_last_used(dataset, newest.created.timestamp())
    used = {
        digest for members in grouped.values() for _, data in members for digest in (data.table, data.edges)
    }
    for path in sorted((content.root / "tables").glob("*.parquet")):
        dataset = datasets.at(implied_dataset_id(path.stem, ""))
        title = path.with_suffix(".txt")
        if path.stem not in used and not dataset.exists():
            name = title.read_text(encoding="utf-8", errors="replace") if title.exists() else "Unnamed"
            dataset.create(datasets.free_name(name), DatasetDefinition(Source(name, path.stem)))
            _set_last_used(dataset, path.stat().st_mtime)


def adopt(
    content: ContentStore, datasets: DatasetStore, data: DataSpec, runs: list[RunFolder]
) -> DatasetFolder:
    """The data set of a spec that names none, with the verdicts of these runs, the oldest first."""
    dataset = datasets.at(implied_dataset_id(data.table, data.label))
    if dataset.exists():
        return dataset
    columns = list(data.features)
    entries = []
    with suppress(InputError):  # without its table, a run still has its model and its figures
        identity = RowIdentity(content.table(data.table), data.id, data.table)
        columns = list(identity.cells)
        entries = entries_for(identity, verdicts_for(identity.cells, None), runs[0].created if runs else None)
        entries += [entry for run in runs for entry in _verdicts_of(run, identity)]
    if entries:
        with writing(dataset.folder):
            dataset.folder.mkdir(exist_ok=True)
        write_bytes(VerdictLog.of(dataset).path, log_bytes(entries))
    definition = DatasetDefinition(Source(data.name, data.table), choices=Choices.of(data, columns))
    if data.edges:
        definition = definition.attaching(Purpose.EDGES, Source(f"Edges of {data.name}", data.edges))
    dataset.create(datasets.free_name(data.name), definition)
    return dataset


def _verdicts_of(run: RunFolder, identity: RowIdentity) -> list[Entry]:
    path = run.folder / "verdicts.json"
    try:
        stored = json.loads(path.read_bytes())
        positions = pd.read_parquet(run.rows_path)["row"].to_numpy()[list(map(int, stored))]
        given = pd.DataFrame({"verdict": list(stored.values())}, positions)
        return entries_for(identity, given, datetime.fromtimestamp(path.stat().st_mtime, UTC))
    except (OSError, ValueError, LookupError, AttributeError, TypeError):
        return []  # it has none; or they are damaged, and stay where they are


def _set_last_used(dataset: DatasetFolder, seconds: float) -> None:
    os.utime(dataset.path, (seconds, seconds))
