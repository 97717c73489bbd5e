"""The folder that holds a user's tables and runs."""

import hashlib
import io
import json
import secrets
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from pu_core.errors import InputError, listing
from pu_core.files import write_bytes, write_json, writing
from pu_core.locations import home
from pu_core.workspace.run import FORMAT, Run

if TYPE_CHECKING:
    import pandas as pd

    from pu_core.data.dataset import Dataset
    from pu_core.data.spec import DataSpec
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
            newer = marker.exists() and json.loads(marker.read_bytes())["format"] > FORMAT
            for folder in ("tables", "runs"):
                (root / folder).mkdir(parents=True, exist_ok=True)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"Cannot use the workspace {root} ({error}). Set PU_STUDIO_HOME to another folder."
            ) from error
        if newer:
            raise InputError(
                f"The workspace {root} belongs to a newer PU Studio. Update PU Studio to open it."
            )
        if not marker.exists():
            write_json(marker, {"format": FORMAT})
        return cls(root)

    def add_table(self, cells: "pd.DataFrame", name: str = "") -> str:
        """Store a table under the hash of all its content, and return that."""
        content = cells.to_parquet(index=False)
        digest = hashlib.sha256(content).hexdigest()
        write_bytes(self.table_path(digest), content)
        if name:
            write_bytes(self.table_path(digest).with_suffix(".txt"), name.encode(errors="replace"))
        return digest

    def table(self, digest: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.read_parquet(io.BytesIO(self.table_bytes(digest)))

    def table_bytes(self, digest: str) -> bytes:
        path = self.table_path(digest)
        content = path.read_bytes() if path.exists() else b""
        if hashlib.sha256(content).hexdigest() != digest:
            raise InputError("The workspace's copy of this table is missing or damaged. Load the file again.")
        return content

    def table_path(self, digest: str) -> Path:
        return self.root / "tables" / f"{digest}.parquet"

    def dataset(self, spec: "DataSpec", cells: "pd.DataFrame | None" = None) -> "Dataset":
        from pu_core.data.dataset import build_dataset

        cells = self.table(spec.table) if cells is None else cells
        return build_dataset(cells, spec, self.table(spec.edges) if spec.edges else None)

    def create_run(self, spec: "RunSpec", name: str = "", claimed: bool = False) -> Run:
        """Add a run to the queue or, if `claimed`, one that the caller will execute."""
        now = datetime.now(UTC)
        # IDs sort by time, which is the order of the queue.
        run = Run(self.root / "runs" / f"{now:%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}")
        # The queue reads what it needs here, so that it stays free of the libraries.
        record = {"format": FORMAT, "created": now.isoformat(), "uses_torch": spec.uses_torch}
        try:
            with writing(run.folder):
                run.folder.mkdir()
                run.rename(name.strip() or spec.default_name())
                if claimed:
                    run.claim()
            write_json(run.folder / "spec.json", {**record, "spec": asdict(spec)})
        except InputError:
            run.delete()
            raise
        return run

    def runs(self) -> list[Run]:
        """Every run, newest first."""
        runs = (Run(folder) for folder in sorted((self.root / "runs").glob(_RUN_FOLDERS), reverse=True))
        return [run for run in runs if run.exists()]

    def run(self, run_id: str) -> Run:
        if found := [run for run in self.runs() if run.id == run_id]:
            return found[0]
        raise InputError(f"There is no run {listing([run_id])}. `pu-studio runs` lists them.")

    def waiting(self) -> list[Run]:
        """The queue, next first."""
        return [run for run in reversed(self.runs()) if run.is_waiting()]
