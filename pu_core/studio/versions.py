"""The options of a new version, and the definition that they give."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from pu_core.data.definition import DatasetDefinition, Purpose
from pu_core.data.related.cutoffs import cutoff_column
from pu_core.datasets.inputs import Files, Inputs, Text
from pu_core.datasets.sources import Sources, with_sources
from pu_core.datasets.versions import with_files
from pu_core.errors import InputError, OpenQuestion, listing
from pu_core.io.databases.addresses import Query, Request
from pu_core.io.sources import Given
from pu_core.io.tables.options import ReadOptions

RequestFor = Callable[[Query], Request]
OPTIONS = {
    Purpose.POSITIVES: "positives",
    Purpose.NEGATIVES: "negatives",
    Purpose.BACKGROUND: "background",
    Purpose.LOYAL: "loyal_file",
    Purpose.EDGES: "edges",
    Purpose.EXCLUSIONS: "exclude",
    Purpose.EVENTS: "events",
}


def _event_tables(definition: DatasetDefinition) -> set[str]:
    return {each.source.table for each in definition.attached(Purpose.EVENTS)}


class VersionOptions(Inputs):
    name: Text = None
    positives: Files = ()
    negatives: Files = ()
    background: Files = ()
    loyal_file: Files = ()
    edges: Files = ()
    keep_events: bool = False

    @property
    def _by_purpose(self) -> dict[Purpose, tuple[Any, ...]]:
        return {purpose: getattr(self, option) for purpose, option in OPTIONS.items()}

    @property
    def second_files(self) -> list[Any]:
        return [each for files in self._by_purpose.values() for each in files]

    @cached_property
    def _everything(self) -> list[Given]:
        seconds = [self._second(each, "") for each in self.second_files]
        return seconds if self.data is None else [self._main, *seconds]

    def next_definition(
        self,
        now: DatasetDefinition,
        sources: Sources,
        request_for: RequestFor | None,
        reading: ReadOptions | None,
    ) -> DatasetDefinition:
        """What is given replaces its like. Every other query is run again, and every other file stays."""
        given = {purpose: files for purpose, files in self._by_purpose.items() if files}
        if self.cutoff and not (self.events or now.attached(Purpose.EVENTS)):
            raise InputError("A cut-off is for a table of events. Give that too (--events).")
        if self.data is None and not (given or self.cutoff or now.queries):
            raise InputError(
                f"{now.source.name} came from a file, and cannot be read again. Give the new one."
            )
        new = now
        if self.data is not None:
            changes = {
                name: value for name, value in vars(self.reading).items() if name in self.model_fields_set
            }
            new = replace(
                now, source=sources.load(self.main, reading or replace(now.source.reading, **changes))
            )
        for purpose, files in given.items():
            main = new.source.reading
            read = [
                source
                for each in files
                for source in sources.load_for(purpose, self.second(each, purpose), main, self.second_sheet)
            ]
            new = with_files(new, purpose, read, sources.content)
        stale = [each for each in new.attachments if each in now.attachments and each.purpose not in given]
        kept = [each for each in new.attached(Purpose.EVENTS) if each in stale and not each.source.query]
        fresh = sources.refreshed(
            now.source if self.data is None else None, stale, request_for or self._requests(now)
        )
        new = with_sources(fresh, new)
        if kept and new.source.table != now.source.table and not self.keep_events:
            raise OpenQuestion(
                f"{listing(each.source.name for each in kept)} went with the earlier rows. Give the new "
                "events too "
                "(--events), or say that these still hold (--keep-events).",
                "keep_events",
                {"These events still hold": True},
            )
        cutoff = now.choices.cutoff
        is_stale = cutoff and not self.cutoff and _event_tables(new) != _event_tables(now)
        if is_stale and not cutoff_column(sources.content.table(new.source.table), cutoff):
            raise OpenQuestion(
                f"The events are new, and the cut-off is still {listing([cutoff])}. Give the new one, or "
                "the same again (--cutoff).",
                "cutoff",
                {"Keep this cut-off": cutoff},
            )
        return replace(new, choices=replace(new.choices, cutoff=self.cutoff or cutoff))

    def _requests(self, now: DatasetDefinition) -> RequestFor:
        """With the secrets of a URL that was just given for the same database, or else the variable's."""
        given = {each.query.database: each for each in self._everything if isinstance(each, Request)}

        def request_for(query: Query) -> Request:
            request = replace(given.get(query.database, Request(query)), query=query)
            return request.with_variable(now.source.query, now.queries)

        return request_for
