"""The folder that holds a user's data sets and runs."""

import json
import re
import secrets
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from pu_core.errors import InputError, listing
from pu_core.files import write_json, writing
from pu_core.locations import home
from pu_core.workspace.content import FOLDERS, ContentStore
from pu_core.workspace.datasets.catalogue import Catalogue
from pu_core.workspace.datasets.stored import StoredDataset
from pu_core.workspace.run import FORMAT, Run

if TYPE_CHECKING:
    from pu_core.workspace.spec import RunSpec

_RUN_FOLDERS = "[0-9]" * 8 + "-" + "[0-9]" * 6 + "-*"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def open(cls, root: Path | None = None) -> "Workspace":
        """Open or create the workspace at `root`, $PU_STUDIO_HOME, or the user's data folder."""
        root = root.resolve() if root else home()
        marker = root / "workspace.json"
        try:
            version = int(json.loads(marker.read_bytes())["format"]) if marker.exists() else 0
            if version <= FORMAT:
                for folder in (*FOLDERS, "datasets", "runs"):
                    (root / folder).mkdir(parents=True, exist_ok=True)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"Cannot use the workspace {root} ({error}). Set PU_STUDIO_HOME to another folder."
            ) from error
        if version > FORMAT:
            raise InputError(
                f"The workspace {root} belongs to a newer PU Studio. Update PU Studio to open it."
            )
        workspace = cls(root)
        if version < FORMAT:
            workspace._migrate(marker)
        return workspace

    def _migrate(self, marker: Path) -> None:
        with writing(marker), FileLock(self.root / "migration.lock"):
            version = json.loads(marker.read_bytes())["format"] if marker.exists() else 0
            if version == FORMAT:
                return  # another process was first
            if self.content.paths() or self.runs():
                from pu_core.workspace.datasets.migration import migrate

                migrate(version, self.content, self.datasets, self.runs())
            write_json(marker, {"format": FORMAT})

    @property
    def content(self) -> ContentStore:
        return ContentStore(self.root)

    @property
    def datasets(self) -> Catalogue:
        return Catalogue(self.root / "datasets")

    @property
    def runs_folder(self) -> Path:
        return self.root / "runs"

    def dataset_of(self, run: Run) -> StoredDataset | None:
        """None if the run is too damaged to tell."""
        dataset_id = run.dataset_id()
        return self.datasets.at(dataset_id) if dataset_id else None

    def runs_of(self, dataset: StoredDataset, with_trashed: bool = False) -> list[Run]:
        return [run for run in self.runs(with_trashed) if run.dataset_id() == dataset.id]

    def create_run(self, spec: "RunSpec", name: str = "", claimed: bool = False) -> Run:
        """Add a run to the queue or, if `claimed`, one that the caller will execute."""
        from pu_core.workspace.datasets.migration import adopt

        if spec.dataset:
            dataset = self.datasets.at(spec.dataset)
        else:
            dataset = adopt(self.content, self.datasets, spec.data, [])
        dataset.check_present()
        dataset.touch()
        now = datetime.now(UTC)
        # IDs sort by time, which is the order of the queue.
        run = Run(self.runs_folder / f"{now:%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}")
        # The queue reads what it needs here, so that it stays free of the libraries.
        record = {"format": FORMAT, "created": now.isoformat(), "uses_torch": spec.uses_torch}
        try:
            with writing(run.folder):
                run.folder.mkdir()
                run.set_name(name.strip() or spec.default_name())
                if claimed:
                    run.claim()
            write_json(run.folder / "spec.json", {**record, "spec": asdict(spec)})
        except InputError:
            run.delete()
            raise
        return run

    def runs(self, with_trashed: bool = False) -> list[Run]:
        """Every run, newest first."""
        runs = (Run(folder) for folder in sorted(self.runs_folder.glob(_RUN_FOLDERS), reverse=True))
        return [run for run in runs if (run.exists() if with_trashed else run.is_present())]

    def run(self, run_id: str) -> Run:
        if found := [run for run in self.runs() if run.id == run_id]:
            return found[0]
        if any(run.id == run_id for run in self.runs(with_trashed=True)):
            raise InputError(f"The run {run_id} was deleted. The dashboard's trash can bring it back.")
        raise InputError(f"There is no run {listing([run_id])}. `pu-studio runs` lists them.")

    def run_at(self, run_id: str) -> Run:
        """Whether or not it exists. An ID may come from an address, and must not lead out of the folder."""
        is_id = re.fullmatch(r"\d{8}-\d{6}-[\w-]{1,20}", run_id)
        return Run(self.runs_folder / (run_id if is_id else "none"))

    def waiting(self) -> list[Run]:
        """The queue, next first."""
        return [run for run in reversed(self.runs()) if run.is_waiting()]
