"""The workspace, from which every job starts. Opening one loads no library, so its methods import theirs."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from filelock import FileLock

from pu_core.cache import Cache
from pu_core.data.samples import SAMPLES
from pu_core.devices import Hardware, probe_hardware
from pu_core.errors import InputError, counted, listing
from pu_core.execution import queue
from pu_core.execution.background import DoctorJob
from pu_core.files import writing
from pu_core.locations import ALL_PATHS, PathAllowlist, home
from pu_core.records import Record
from pu_core.runs.folder import FORMAT
from pu_core.runs.storage import Storage, Trash
from pu_core.studio.base import Item, public

if TYPE_CHECKING:
    from pu_core.comparison.judging import Judgement
    from pu_core.data.definition import Source
    from pu_core.datasets.sources import Sources
    from pu_core.io.tables.reader import Progress
    from pu_core.studio.comparison import Comparison
    from pu_core.studio.dataset import Dataset
    from pu_core.studio.run import Run
    from pu_core.studio.sent import SentList


class Marker(Record):
    """workspace.json"""

    format: int


class Recent(NamedTuple):
    id: str
    name: str
    used: datetime
    n_runs: int


class Workspace:
    """Your data sets and runs. The dashboard and the commands show and use the same ones.

    Parameters
    ----------
    folder : str or path, optional
        It is made if it is new. The default is $PU_STUDIO_HOME, or else your user's data folder.

    Examples
    --------
    >>> import pu_core
    >>> data = pu_core.Workspace().sample("moons")
    >>> data.name
    'Two moons'
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        allowlist: PathAllowlist = ALL_PATHS,
        cache: Cache | None = None,
        user: str = "",
    ) -> None:
        self.user = user  # who is logged in
        self.folder = Path(folder).expanduser().resolve() if folder else home()
        self.storage = Storage(self.folder)
        self.allowlist = allowlist
        self.cache = cache or Cache()
        marker = self.folder / "workspace.json"
        if self._format(marker) < FORMAT:
            with writing(marker), FileLock(self.folder / "migration.lock"):
                version = self._format(marker)  # another process may have been first
                if version < FORMAT and (self.storage.content.paths() or self.storage.runs()):
                    from pu_core.studio.migration import migrate

                    migrate(version, self.storage.content, self.storage.datasets, self.storage.runs())
                Marker(format=FORMAT).save(marker)

    def _format(self, marker: Path) -> int:
        try:
            version = int(json.loads(marker.read_bytes())["format"]) if marker.exists() else 0
            if version <= FORMAT:
                self.storage.make_folders()
                return version
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"Cannot use the workspace {self.folder} ({error}). Set PU_STUDIO_HOME to another folder."
            ) from error
        raise InputError(
            f"The workspace {self.folder} belongs to a newer PU Studio. Update PU Studio to open it."
        )

    def __repr__(self) -> str:
        sizes = (
            counted(len(self.storage.datasets.all()), "data set"),
            counted(len(self.storage.runs()), "run"),
        )
        return f"<Workspace {self.folder}: {sizes[0]}, {sizes[1]}>"

    # Data sets

    @public
    def add(self, data: Any, *, name: str | None = None, **options: Any) -> "Dataset":
        """Add data, or find the data set that has these rows and these known positives already.

        Parameters
        ----------
        data : DataFrame, path or a database's URL
        name : str, optional
            Of a new data set.
        **options
            Those of `pu-studio train` that describe the data, such as ``id``, ``label``, ``positives`` or
            ``ignore``. Second files may be DataFrames too, and an option that can be repeated a list.
        """
        from pu_core.datasets.inputs import reading_progress
        from pu_core.studio.dataset import Dataset
        from pu_core.studio.options import DataOptions

        chosen = DataOptions.of(data, allowlist=self.allowlist, **options)
        with reading_progress() as progress:
            build, saved = chosen.build(self.sources(progress), self.cache)
        return Dataset.of(self, replace(build, name=name or build.name), saved)

    def open_source(self, source: "Source", examples: "Source | None" = None) -> tuple["Dataset", str]:
        """A data set whose choices are yet to be made, and what there is to say of how it was come by."""
        from pu_core.datasets.opening import open_source

        folder, how = open_source(self.storage.datasets, self.storage.content, source, examples)
        return self.dataset(folder.id), how.value

    def sample(self, name: str) -> "Dataset":
        """One of the dashboard's samples, such as "customers"."""
        from pu_core.datasets.opening import open_sample

        if name not in SAMPLES:
            raise InputError(f"There is no sample {listing([name])}. Choose among {listing(SAMPLES, 20)}.")
        dataset = self.dataset(open_sample(self.storage.datasets, self.sources(), SAMPLES[name]).id)
        if not dataset.draft("train"):
            dataset.save_draft("train", {"method": SAMPLES[name].method})
        return dataset

    def sources(self, progress: "Progress | None" = None) -> "Sources":
        from pu_core.datasets.sources import Sources

        return Sources(self.storage.content, self.allowlist, progress)

    def datasets(self) -> list["Dataset"]:
        """The most recently used first."""
        return [self.dataset(each.id) for each in self.storage.datasets.all()]

    def dataset(self, dataset_id: str) -> "Dataset":
        """By its ID. It may have been deleted, which `is_present` tells."""
        from pu_core.studio.dataset import Dataset

        return Dataset(self, self.storage.datasets.at(dataset_id))

    def recent(self) -> list[Recent]:
        counts = Counter(run.dataset_id() for run in self.storage.runs())
        return [
            Recent(each.id, each.name(), each.used, counts[each.id]) for each in self.storage.datasets.all()
        ]

    # Runs

    def runs(self, with_trashed: bool = False) -> list["Run"]:
        """The newest first."""
        return [self.run_at(each.id) for each in self.storage.runs(with_trashed)]

    def run(self, run_id: str) -> "Run":
        """By its ID."""
        return self.run_at(self.storage.run(run_id).id)

    def run_at(self, run_id: str) -> "Run":
        """Whether or not it exists."""
        from pu_core.studio.run import Run

        return Run(self, self.storage.run_at(run_id))

    def lists(self) -> "list[SentList]":
        """Of all data sets."""
        return [each for dataset in self.datasets() for each in dataset.lists()]

    def sent_list(self, list_id: str) -> "SentList":
        """By its ID. A copy of a data set has the lists that the original had; the original's is meant."""
        if not (found := [each for each in self.lists() if each.id == list_id]):
            raise InputError(f"There is no list {listing([list_id])}. `pu-studio lists` shows them.")
        return max(found, key=lambda each: self.run_at(each.stored.run_id).dataset_id == each.dataset.id)

    def run_table(self, runs: list["Run"]) -> Any:
        from pu_core.runs.listing import run_table

        return run_table([run.folder for run in runs])

    def comparison(self, runs: Iterable["Run"]) -> "Comparison":
        """Any runs, ranked against each other."""
        from pu_core.studio.comparison import Comparison

        return Comparison(self, list(runs))

    @public
    def evaluate(self, models: Any, on: Any, **options: Any) -> "Judgement":
        """Judge finished models on the same rows, as `pu-studio evaluate` does.

        Parameters
        ----------
        models : list of runs, models or paths; or a dict of them by name
        on : DataFrame, path or URL; or a run, for its own rows
        **options
            Those of the command: ``label`` or ``truth``, ``positive``, ``new_cases`` and so on.
        """
        from pu_core.studio.comparison import evaluate

        return evaluate(self, models, on, options)

    def exchange(self, body: bytes) -> str:
        """Answer a review card. Both are JSON."""
        from pu_core.review.exchange import Message

        message = Message.model_validate_json(body)
        run = self.run_at(message.run)
        run.check_present()
        review = run.review(message.reviewer)
        if self.user and review.reviewer != review.by(self.user).reviewer:
            raise InputError(
                f"You are logged in as {self.user} now. Log in as you were, or load the page again."
            )
        return review.exchange(message).model_dump_json()

    # The trash, and what works in the background

    def trash(self) -> dict[Item, int]:
        """What was deleted, each with the number of runs that it took along."""
        trash = Trash(self.storage)
        return {Item(self, each): len(trash.taken_along(each)) for each in trash.items()}

    def empty_trash(self, items: Iterable[Item]) -> None:
        Trash(self.storage).empty([each.folder for each in items])
        self.cache.clear()  # nothing in memory may name a file that is gone

    def wake(self) -> None:
        """Make sure that waiting runs are trained, and that a worker stands by."""
        queue.wake(self.storage)

    def rest(self) -> None:
        queue.rest(self.storage)

    @property
    def doctor(self) -> DoctorJob:
        return DoctorJob(self.storage)

    def hardware(self) -> Hardware:
        """Asked in another process, so that this one stays free of torch."""
        return self.cache.get("hardware", None, probe_hardware)
