"""A data set's versions: making the next, saying what changed, and going back to an earlier one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.columns import CATEGORY, DATE, NUMBER, with_kinds
from pu_core.data.definition import LASTING, Attachment, DatasetDefinition, Purpose, Source
from pu_core.data.label_columns import find_positives
from pu_core.data.roles import UNSEEN
from pu_core.data.subsample import at_most
from pu_core.datasets.building import Build
from pu_core.datasets.content import ContentStore
from pu_core.datasets.folders import tidy_name
from pu_core.datasets.store import DatasetFolder
from pu_core.errors import InputError, listing
from pu_core.features.drift import DriftReport
from pu_core.features.fitting import fit_column
from pu_core.preparing.ids import places_of
from pu_core.preparing.names import match_columns
from pu_core.records import Record

_DRIFT_ROWS = 20_000


class Counts(Record):
    before: int
    after: int
    added: int | None = None  # by ID, and so None without one
    removed: int | None = None

    def in_words(self) -> str:
        parts = [
            f"{count:,} {word}" for count, word in ((self.added, "new"), (self.removed, "gone")) if count
        ]
        counts = (
            f"{self.after:,}, as before" if self.before == self.after else f"{self.before:,} → {self.after:,}"
        )
        return counts + (f" ({', '.join(parts)})" if parts else "")


class Changes(Record):
    """From the version before."""

    rows: Counts
    positives: Counts | None = None  # None if either version has no label yet
    columns_added: list[str] = []
    columns_removed: list[str] = []
    drift: list[str] = []  # the columns whose values are spread quite differently
    kept: list[str] = []  # the second files that came from the version before

    @classmethod
    def of(cls, before: Build, after: Build) -> Self:
        builds = before, after
        old, new = (each.assembly.table.cells for each in builds)
        ids = [each.identity.ids for each in builds]
        known = [_known(each) for each in builds]
        old_columns, new_columns = (
            [name for name in each.source_table.cells if name not in UNSEEN] for each in builds
        )
        shared = match_columns(old_columns, new_columns)
        files = set(before.definition.attachments) & set(after.definition.attachments)
        return cls(
            rows=_counts(ids, [np.ones(len(cells), dtype=bool) for cells in (old, new)]),
            positives=None if any(each is None for each in known) else _counts(ids, known),
            columns_added=[name for name in new_columns if name not in shared.values()],
            columns_removed=[name for name in old_columns if name not in shared],
            drift=_drifted(before, new),
            kept=sorted(
                each.source.name for each in files if each.purpose not in LASTING and not each.source.query
            ),
        )

    def lines(self) -> list[str]:
        lines = [f"Rows: {self.rows.in_words()}."]
        lines += [f"Known positives: {self.positives.in_words()}."] if self.positives else []
        named = {
            "New columns": self.columns_added,
            "Columns that are gone": self.columns_removed,
            "Drift, so check units and meaning": self.drift,
            "Kept from the version before": self.kept,
        }
        return lines + [f"{title}: {listing(names, 10)}." for title, names in named.items() if names]


def _known(build: Build) -> np.ndarray | None:
    try:
        spec = build.assigned.spec
        return find_positives(build.assembly.table.cells[spec.label], spec.positive, build.unlabeled)
    except InputError:
        return None


def _counts(ids: Sequence[pd.Series | None], marks: Sequence[np.ndarray | None]) -> Counts:
    before, after = (int(np.count_nonzero(each)) for each in map(np.asarray, marks))
    if ids[0] is None or ids[1] is None:
        return Counts(before=before, after=after)
    old, new = ids[0][marks[0]], ids[1][marks[1]]
    added, removed = (int((places_of(one, other) < 0).sum()) for one, other in ((new, old), (old, new)))
    return Counts(before=before, after=after, added=added, removed=removed)


def _drifted(before: Build, cells: pd.DataFrame) -> list[str]:
    try:
        features = before.assigned.spec.features
    except InputError:
        return []
    found = match_columns(
        [name for name, kind in features.items() if kind in (NUMBER, CATEGORY, DATE)], cells
    )
    kinds = {name: features[name] for name in found}
    old, new = (
        each.iloc[at_most(_DRIFT_ROWS, len(each), 0)].reset_index(drop=True)
        for each in (before.assembly.table.cells, cells[list(found.values())].set_axis(list(found), axis=1))
    )
    report = DriftReport(tuple(fit_column(column) for _, column in with_kinds(old, kinds).items()))
    report.add(new, with_kinds(new, kinds))
    return report.drifted()


class Version(Record):
    number: int
    name: str
    time: str | None  # None for the first, which is as old as the data set
    source: Source
    attachments: tuple[Attachment, ...]
    cutoff: str | None
    changes: Changes | None = None

    @property
    def title(self) -> str:
        return self.name or self.source.name

    def put_into(self, definition: DatasetDefinition) -> DatasetDefinition:
        """Exclusions and choices stay as they are now."""
        attachments = sorted([*self.attachments, *definition.attached(*LASTING)], key=lambda each: each.key)
        return replace(
            definition.with_source(self.source),
            attachments=tuple(attachments),
            choices=replace(definition.choices, cutoff=self.cutoff),
            version=self.number,
            version_name=self.name,
        )


class History(Record):
    """versions.json"""

    versions: list[Version] = []


@dataclass(frozen=True)
class Versions:
    dataset: DatasetFolder

    def by_number(self, now: DatasetDefinition) -> dict[int, Version]:
        """The oldest first. The current one has its files as `now` has them."""
        path = self.dataset.folder / "versions.json"
        try:
            stored = History.read(path.read_bytes()) if path.exists() else History()
        except ValueError as error:
            raise InputError(
                f"{path} is damaged. Delete it to go on, without the earlier versions."
            ) from error
        versions = {each.number: each for each in stored.versions}
        known = versions.get(now.version)
        time, changes = (known.time, known.changes) if known else (None, None)
        return versions | {now.version: _version_of(now, time, changes)}

    def _save(self, versions: Mapping[int, Version]) -> None:
        History(versions=list(versions.values())).save(self.dataset.folder / "versions.json")

    def add(self, new: DatasetDefinition, name: str, changes: Changes) -> None:
        def edit(now: DatasetDefinition) -> DatasetDefinition:
            versions = self.by_number(now)
            number, titles = max(versions) + 1, {each.source.name for each in versions.values()}
            usual = f"version {number}" if new.source.name in titles else new.source.name
            named = replace(new, version=number, version_name=tidy_name(name) or usual)
            versions[number] = _version_of(named, datetime.now(UTC).isoformat(), changes)
            self._save(versions)
            return versions[number].put_into(now)

        self.dataset.change(edit)

    def go_to(self, number: int) -> None:
        def edit(now: DatasetDefinition) -> DatasetDefinition:
            if number not in (versions := self.by_number(now)):
                raise InputError(f"There is no version {number}. Choose among {listing(versions)}.")
            self._save(versions)
            return versions[number].put_into(now)

        self.dataset.change(edit)


def _version_of(definition: DatasetDefinition, time: str | None, changes: Changes | None) -> Version:
    return Version(
        number=definition.version,
        name=definition.version_name,
        time=time,
        source=definition.source,
        attachments=tuple(each for each in definition.attachments if each.purpose not in LASTING),
        cutoff=definition.choices.cutoff,
        changes=changes,
    )


def with_files(
    definition: DatasetDefinition, purpose: Purpose, sources: Sequence[Source], content: ContentStore
) -> DatasetDefinition:
    """New files in place of those of one purpose. Each is read as the one before it was, and keeps its title.

    Of several related tables, those that no new one resembles stay.
    """
    old = [] if purpose in LASTING else list(definition.attached(purpose))

    def likeness(one: Source, other: Attachment) -> tuple[float, bool]:
        ours, theirs = (set((content.shape(each.table) or (0, []))[1]) for each in (one, other.source))
        return len(ours & theirs) / max(len(ours | theirs), 1), one.name == other.source.name

    for source in sources:
        new = Attachment(purpose, source, definition.source.version)
        if old:
            old.remove(earlier := max(old, key=lambda each: likeness(source, each)))
            definition = definition.without(earlier)
            new = replace(earlier, source=source, version=new.version, title=earlier.name)
        definition = definition.with_attachment(new)
    for earlier in old if purpose != Purpose.EVENTS else ():
        if earlier.source not in sources:
            definition = definition.without(earlier)
    return definition


def with_earlier_positives(before: Build, after: Build) -> Build:
    """A file of positives that lacks most of the earlier ones has only the new ones. Both then count."""
    files = before.definition.attached(Purpose.POSITIVES)
    old, new, known, now = before.identity.ids, after.identity.ids, _known(before), _known(after)
    if not files or old is None or new is None or known is None or now is None:
        return after
    still_here = places_of(new, old[known]) >= 0
    if 2 * now[still_here].sum() >= still_here.sum():
        return after
    definition = after.definition
    for attachment in files:
        definition = definition.with_attachment(attachment)
    return replace(after, definition=definition)


def seeming_leaks(before: Build, after: Build) -> list[str]:
    """Once a list has won the likeliest rows, a strong predictor looks as if it gave the label away.

    It cannot, if the new positives had those values before they became known.
    """
    try:
        suspects = match_columns(after.leaks, before.spec.features)
    except InputError:
        return []
    old, new, known, now = before.identity, after.identity, _known(before), _known(after)
    if not suspects or old.ids is None or new.ids is None or known is None or now is None:
        return []
    earlier = places_of(new.ids, old.ids)
    rows = np.flatnonzero(now & (earlier >= 0) & ~known[earlier])
    return [
        name
        for name, then in suspects.items()
        if len(rows) and np.mean(new.cells[name].array[rows] == old.cells[then].array[earlier[rows]]) > 0.5
    ]
