"""Deleting runs and data sets so that it can be undone, and emptying the trash."""

import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass

from pu_core.datasets.folders import NamedFolder
from pu_core.datasets.store import DatasetFolder
from pu_core.errors import InputError
from pu_core.files import write_bytes
from pu_core.runs.folder import RunFolder
from pu_core.runs.storage import Storage

_GRACE_SECONDS = 600  # content this new may be on its way into a data set or a run


@dataclass(frozen=True)
class Trash:
    storage: Storage

    def put(self, item: NamedFolder) -> None:
        """A data set takes its runs along. A run in progress is interrupted, so that it can be resumed."""
        item.check_present()
        runs = self.storage.runs_of(item) if isinstance(item, DatasetFolder) else []
        for each in (*runs, item):
            if isinstance(each, RunFolder) and each.is_active():
                each.interrupt()
            write_bytes(each.trash_mark, item.id.encode())

    def restore(self, item: NamedFolder) -> None:
        """A run brings its data set back too, and a data set the runs that it took along."""
        if not item.exists():
            raise InputError(f"The trash was emptied, so this {item.noun} cannot come back.")
        dataset = self.storage.dataset_of(item) if isinstance(item, RunFolder) else item
        if dataset is not None:
            for each in (*self.taken_along(dataset), dataset):
                each.trash_mark.unlink(missing_ok=True)
        item.trash_mark.unlink(missing_ok=True)

    def items(self) -> list[NamedFolder]:
        """What the user deleted, the data sets first."""
        everything = (*self.storage.datasets.all(with_trashed=True), *self.storage.runs(with_trashed=True))
        return [item for item in everything if _deleted_with(item) == item.id]

    def taken_along(self, item: NamedFolder) -> list[RunFolder]:
        runs = self.storage.runs(with_trashed=True)
        return [run for run in runs if run != item and _deleted_with(run) == item.id]

    def empty(self, items: list[NamedFolder]) -> None:
        """Remove these for good, unless they were restored meanwhile, and all unused content."""
        used_before = self._used_content()
        for item in items:
            if _deleted_with(item) != item.id:
                continue
            if isinstance(item, RunFolder):
                item.delete()
            elif isinstance(item, DatasetFolder):
                for run in self.storage.runs_of(item, with_trashed=True):
                    run.delete()
                item.path.unlink(missing_ok=True)
                shutil.rmtree(item.folder, ignore_errors=True)
        used = self._used_content()
        for path in self.storage.content.paths():
            with suppress(OSError):
                is_old = time.time() - path.stat().st_mtime > _GRACE_SECONDS
                if path.stem not in used and (is_old or path.stem in used_before):
                    path.unlink()

    def _used_content(self) -> set[str]:
        """Hashes are looked for in the text, so that even a damaged record keeps what it names."""
        root = self.storage.root
        records = (
            *root.glob("runs/*/spec.json"),
            *root.glob("datasets/*/dataset.json"),
            *root.glob("datasets/*/audits.json"),
        )
        return {
            found.decode() for path in records for found in re.findall(rb"[0-9a-f]{64}", path.read_bytes())
        }


def _deleted_with(item: NamedFolder) -> str | None:
    with suppress(OSError):
        return item.trash_mark.read_text(encoding="utf-8", errors="replace")
    return None
