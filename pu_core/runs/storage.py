"""A workspace's folder, as the queue and its workers know it too."""

import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pu_core.datasets.content import FOLDERS, ContentStore
from pu_core.datasets.store import DatasetFolder, DatasetStore
from pu_core.errors import InputError, listing
from pu_core.files import writing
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
