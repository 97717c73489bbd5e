"""A workspace's folder, as the queue and its workers know it too; and its trash."""

import re
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pu_core.datasets.content import FOLDERS, ContentStore
from pu_core.datasets.folders import NamedFolder
from pu_core.datasets.store import DatasetFolder, DatasetStore
from pu_core.errors import InputError, listing
from pu_core.files import write_bytes, writing
from pu_core.runs.folder import FORMAT, RunFolder, RunRecord

if TYPE_CHECKING:
    from pu_core.runs.spec import RunSpec


_RUN_FOLDERS = "[0-9]" * 8 + "-" + "[0-9]" * 6 + "-*"


@dataclass(frozen=True)
class Storage:
    root: Path

    def make_folders(self) -> Self:
        for folder in (*FOLDERS, "datasets", "runs"):
            (self.root / folder).mkdir(parents=True, exist_ok=True)
        return self

    @property
    def content(self) -> ContentStore:
        return ContentStore(self.root)

    @property
    def datasets(self) -> DatasetStore:
        return DatasetStore(self.root / "datasets")

    @property
    def runs_folder(self) -> Path:
        return self.root / "runs"

    def create_run(self, spec: "RunSpec", name: str = "", claimed: bool = False) -> RunFolder:
        """Add a run to the queue or, if `claimed`, one that the caller will execute."""
        dataset = self.datasets.at(spec.dataset or "")
        dataset.check_present()
        dataset.touch()
        now = datetime.now(UTC)
        # IDs sort by time, which is the order of the queue.
        run = RunFolder(self.runs_folder / f"{now:%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}")
        record = RunRecord(
            format=FORMAT, created=now.isoformat(), uses_torch=spec.uses_torch, spec=spec.to_json()
        )
        try:
            with writing(run.folder):
                run.folder.mkdir()
                run.set_name(name.strip() or spec.default_name())
                if claimed:
                    run.claim()
            record.save(run.folder / "spec.json")
        except InputError:
            run.delete()
            raise
        return run

    def runs(self, with_trashed: bool = False) -> list[RunFolder]:
        """Every run, newest first."""
        runs = (RunFolder(folder) for folder in sorted(self.runs_folder.glob(_RUN_FOLDERS), reverse=True))
        return [run for run in runs if (run.exists() if with_trashed else run.is_present())]

    def runs_of(self, dataset: DatasetFolder, with_trashed: bool = False) -> list[RunFolder]:
        return [run for run in self.runs(with_trashed) if run.dataset_id() == dataset.id]

    def dataset_of(self, run: RunFolder) -> DatasetFolder | None:
        """None if the run is too damaged to tell."""
        dataset_id = run.dataset_id()
        return self.datasets.at(dataset_id) if dataset_id else None

    def run(self, run_id: str) -> RunFolder:
        if found := [run for run in self.runs() if run.id == run_id]:
            return found[0]
        if any(run.id == run_id for run in self.runs(with_trashed=True)):
            raise InputError(f"The run {run_id} was deleted. The dashboard's trash can bring it back.")
        raise InputError(f"There is no run {listing([run_id])}. `pu-studio runs` lists them.")

    def run_at(self, run_id: str) -> RunFolder:
        """Whether or not it exists. An ID may come from an address, and must not lead out of the folder."""
        is_id = re.fullmatch(r"\d{8}-\d{6}-[\w-]{1,20}", run_id)
        return RunFolder(self.runs_folder / (run_id if is_id else "none"))

    def waiting(self) -> list[RunFolder]:
        """The queue, next first."""
        return [run for run in reversed(self.runs()) if run.is_waiting()]


_GRACE_SECONDS = 600  # content this new may be on its way into a data set or a run


@dataclass(frozen=True)
class Trash:
    storage: Storage

    def put(self, item: NamedFolder, user: str = "") -> None:
        """A data set takes its runs along. A run in progress is interrupted, so that it can be resumed."""
        item.check_present()
        runs = self.storage.runs_of(item) if isinstance(item, DatasetFolder) else []
        for each in (*runs, item):
            if isinstance(each, RunFolder) and each.is_active():
                each.interrupt()
            write_bytes(each.trash_mark, f"{item.id}\n{user}".encode())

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
            *root.glob("datasets/*/versions.json"),
            *root.glob("datasets/*/lists/*.json"),
        )
        return {
            found.decode() for path in records for found in re.findall(rb"[0-9a-f]{64}", path.read_bytes())
        }


def _deleted_with(item: NamedFolder) -> str | None:
    with suppress(OSError):
        return item.trash_mark.read_text(encoding="utf-8", errors="replace").partition("\n")[0]
    return None


def deleted_by(item: NamedFolder) -> str:
    with suppress(OSError):
        user = item.trash_mark.read_text(encoding="utf-8", errors="replace").partition("\n")[2]
        when = datetime.fromtimestamp(item.trash_mark.stat().st_mtime)
        return f"Deleted{f' by {user}' if user else ''} on {when:%d %b at %H:%M}"
    return ""
