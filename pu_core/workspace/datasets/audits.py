"""A data set's audits. Each is fixed before its first verdict, and the latest finished one counts."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock

from pu_core.errors import InputError
from pu_core.files import write_bytes, writing
from pu_core.records import from_json
from pu_core.workspace.content import ContentStore


@dataclass(frozen=True)
class Audit:
    design: str  # the content hash of a table with each unlabeled row's `stratum` and `turn`
    version: str  # of the data set's source; another version has other rows
    run: str  # the ID of the run whose scores made the strata
    rows: tuple[int, ...]  # those drawn, in turn, as the table's index names them
    created: str
    discarded: bool = False


@dataclass(frozen=True)
class Audits:
    path: Path
    content: ContentStore

    def all(self) -> list[Audit]:
        """The oldest first."""
        try:
            return [from_json(Audit, stored) for stored in json.loads(self.path.read_bytes())]
        except FileNotFoundError:
            return []
        except (OSError, TypeError, ValueError) as error:
            raise InputError(
                f"{self.path} is damaged. Remove it; the verdicts are kept elsewhere."
            ) from error

    def of_version(self, version: str) -> list[Audit]:
        """One whose design is lost can measure nothing, but its verdicts stay."""
        return [audit for audit in self._kept(version) if self.content.has_table(audit.design)]

    def is_latest_lost(self, version: str) -> bool:
        return any(not self.content.has_table(audit.design) for audit in self._kept(version)[-1:])

    def _kept(self, version: str) -> list[Audit]:
        return [audit for audit in self.all() if audit.version == version and not audit.discarded]

    def add(self, audit: Audit, earlier: list[Audit]) -> None:
        """Nothing is added if another tab has drawn one since the `earlier` ones were read."""
        with self._changing():
            if self.of_version(audit.version) == earlier:
                self._write([*self.all(), audit])

    def set_discarded(self, design: str, discarded: bool) -> None:
        with self._changing():
            self._write(
                [replace(each, discarded=discarded) if each.design == design else each for each in self.all()]
            )

    def _write(self, audits: list[Audit]) -> None:
        write_bytes(self.path, json.dumps([asdict(audit) for audit in audits], indent=1).encode())

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with writing(self.path), FileLock(self.path.with_suffix(".lock")):
            yield


def measuring_design(audits: list[Audit], answered: Iterable[int]) -> str | None:
    """That of the latest finished audit, or else of the latest. `answered` is like `Audit.rows`."""
    done = set(answered)
    candidates = [audit for audit in audits if done.issuperset(audit.rows)] or audits
    return candidates[-1].design if candidates else None
