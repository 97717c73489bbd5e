"""A run: following it, and taking its figures, its ranking and its model."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from pu_core.cache import Cache
from pu_core.comparison.succession import Succession
from pu_core.data.dataset import TypedData
from pu_core.data.findings import Finding
from pu_core.errors import InputError, listing
from pu_core.execution.execute import execute
from pu_core.export.model_file import model_bytes
from pu_core.export.outputs import (
    check_outputs,
)
from pu_core.export.score_file import with_numbers, write_tables
from pu_core.files import write_bytes, zipped
from pu_core.lists import cut_off
from pu_core.lists.making import ListRequest
from pu_core.lists.records import check_records
from pu_core.report.figures import RunFigures
from pu_core.review.for_training import with_verdicts
from pu_core.review.live_queue import LiveQueue
from pu_core.review.progress import GOAL
from pu_core.review.team import Team
from pu_core.runs.events import Event, RunProgress, progress_of
from pu_core.runs.folder import RunFolder, State
from pu_core.runs.listing import RunSummary, has_results
from pu_core.runs.points import Points
from pu_core.runs.ranking import Ranking, bearing_on_lists
from pu_core.runs.results import Results
from pu_core.runs.spec import RunSpec, spec_bytes, spec_of
from pu_core.scorers.model import THRESHOLD
from pu_core.studio.base import Item, Undo, public, with_keywords
from pu_core.studio.lists import Lists
from pu_core.studio.model import Model
from pu_core.studio.outputs import RunOutputs
from pu_core.studio.progress import showing_progress
from pu_core.studio.review import Review
from pu_core.studio.sent import SentList

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from pu_core.charts import Chart
    from pu_core.studio.dataset import Dataset
    from pu_core.studio.explore import Exploration
    from pu_core.studio.workspace import Workspace

_KEPT = 3  # runs in memory
_POLL_SECONDS = 0.25


class RunFailed(InputError):
    """A run ended without results."""


@dataclass(frozen=True, repr=False)
class Run(Item):
    """One training of one method."""

    folder: RunFolder

    def __repr__(self) -> str:
        head = f"<Run {self.id} {self.name!r}: {self.summary.state}>"
        if not self.has_results:
            return f"{head} {failure.message}" if (failure := self.summary.failure) else head
        figures = self.figures()
        lines = [
            figures.ranking_in_words(),
            figures.priors_in_words(),
            *(each.text for each in figures.warnings()),
        ]
        return "\n".join([head, *(f"- {with_keywords(line)}" for line in lines if line)])

    @property
    def created(self) -> datetime:
        return self.folder.created

    @property
    def state(self) -> State:
        return self.folder.state()

    @property
    def is_active(self) -> bool:
        return self.folder.is_active()

    @property
    def has_results(self) -> bool:
        return has_results(self.folder)

    @property
    def spec(self) -> RunSpec:
        return spec_of(self.folder)

    @property
    def summary(self) -> RunSummary:
        """Even a damaged run has one."""
        return RunSummary.of(self.folder)

    @property
    def dataset_id(self) -> str | None:
        """None if the run is too damaged to tell."""
        return self.folder.dataset_id()

    @property
    def dataset(self) -> "Dataset":
        return self.workspace.dataset(self.dataset_id or "")

    # While it trains

    @classmethod
    def start(cls, workspace: "Workspace", spec: RunSpec, name: str = "") -> Self:
        """A worker trains it, since trees and networks must not meet in a process that lives on."""
        encoder = spec.encoder()
        workspace.allowlist.check_folders([encoder.name] if encoder else [])
        if spec.needs_device and spec.device not in ("auto", "cpu"):
            workspace.hardware().resolve(spec.device)
        run = cls(workspace, workspace.storage.create_run(spec, name))
        workspace.wake()
        return run

    @classmethod
    def execute(
        cls,
        workspace: "Workspace",
        spec: RunSpec,
        rows: TypedData,
        outputs: RunOutputs,
        begun: Callable[[], object],
        findings: list[Finding] | None = None,
    ) -> Self:
        """Train in this process, and write the outputs. `begun` is called before the long wait."""
        spec.check(rows)
        if outputs.is_ris:
            check_records((workspace.storage.content.shape(spec.data.table) or (0, []))[1])
        run = cls(workspace, workspace.storage.create_run(spec, claimed=True))
        outputs.save(run.folder.outputs_path)
        begun()
        cache = Cache()  # with what would otherwise be worked out again
        cache.get("data", run.spec.data, lambda: rows)
        if findings is not None:
            cache.get("checks", run.spec.data, lambda: findings)
        events: list[Event] = []
        with showing_progress() as show, _telling_how_to_resume([run]):

            def listen(event: Event) -> None:
                events.append(event)
                progress = progress_of(events)
                show(progress.fraction, progress.describe(), events)

            execute(workspace.storage, run.folder, listen, cache)
        if run.state == State.FINISHED:
            run.write(outputs)
        return run

    @public
    def wait(self) -> Self:
        """Show its progress until it has ended. Interrupting this interrupts the run, which can `resume`."""
        wait_for(self.workspace, [self])
        if not self.has_results:
            failure = self.summary.failure
            raise RunFailed(failure.message if failure else f"The run was {self.summary.state}.")
        return self

    def progress(self, events: list[Event] | None = None) -> RunProgress:
        return progress_of(self.events() if events is None else events)

    def events(self) -> list[Event]:
        return self.folder.events()

    def charts(self, events: list[Event]) -> list["Chart"]:
        from pu_core.runs.plots import run_charts

        return run_charts(events)

    def stop(self) -> None:
        """End training now, and keep the best step so far."""
        self.check_present()
        self.folder.request_stop()

    def cancel(self) -> None:
        self.check_present()
        self.folder.cancel()

    def resume(self) -> Self:
        """Queue an interrupted run again. A network goes on from its last epoch."""
        self.folder.resume()
        self.workspace.wake()
        return self

    def finish(self) -> list[Path]:
        """Resume it and wait; then write and return the files that its command was asked for."""
        path = self.folder.outputs_path
        with self.folder.reading(path.name):
            outputs = RunOutputs.read(path.read_bytes()) if path.exists() else None
        check_outputs(outputs.files if outputs else [])
        # A command that was killed may have left its run finished, or seemingly alive for some seconds more.
        if outputs and self.is_active:
            wait_for(self.workspace, [self])
        if not self.folder.resume() and not (outputs and self.state == State.FINISHED):
            raise InputError(f"The run {self.id} is {self.state}. Only an interrupted run can be resumed.")
        self.wait()
        return self.write(outputs) if outputs else []

    def write(self, outputs: RunOutputs) -> list[Path]:
        write_bytes(Path(outputs.model), self.model_bytes())
        if outputs.ranking and outputs.is_ris:
            write_bytes(Path(outputs.ranking), self.lists().ris_bytes())
        elif outputs.ranking:
            write_tables([self.ranked.every_unlabeled], Path(outputs.ranking))
        if outputs.settings:
            write_bytes(Path(outputs.settings), self.settings_bytes())
        self.folder.outputs_path.unlink(missing_ok=True)
        return [path for path, _ in outputs.files]

    # Once it is finished

    @property
    def results(self) -> Results:
        """Its frozen record."""
        if self.state != State.FINISHED:
            raise InputError(f"The run {self.id} is {self.state}, and has no results. Name a finished one.")
        storage, cache = self.workspace.storage, self.workspace.cache

        def open_table(digest: str) -> pd.DataFrame:
            return cache.get("table", digest, partial(storage.content.table, digest), 2)

        return cache.get("results", self.id, partial(Results, storage, self.folder, open_table), _KEPT)

    @property
    def ranked(self) -> Ranking:
        """Its rows, with the cut-off and the data set's exclusions as they are now."""
        state = (self.cut_off, bearing_on_lists(self.results.dataset.definition()))
        return self.workspace.cache.get(
            "ranked", (self.id, state), partial(Ranking, self.results, *state), _KEPT
        )

    def figures(self) -> RunFigures:
        return RunFigures.of(self.results, self.cut_off)

    @property
    def metrics(self) -> pd.DataFrame:
        """By figure: its `value`, the `low` and `high` end of its range, and the `basis` that it rests on."""
        return self.figures().table()

    @public
    def ranking(self) -> pd.DataFrame:
        """The unlabeled rows, best first, as `--ranking` writes them."""
        return self.for_pandas(self.ranked.every_unlabeled)

    def for_pandas(self, table: pd.DataFrame) -> pd.DataFrame:
        return with_numbers(table, self.dataset.definition.source.codes).reset_index(drop=True)

    @property
    def model(self) -> Model:
        """With the run's cut-off."""
        model, threshold = self.results.model, self.cut_off
        return self.results.cache.get(
            "model", threshold, lambda: Model.of(replace(model, threshold=threshold))
        )

    def model_bytes(self) -> bytes:
        return self.folder.model_path.read_bytes() if self.cut_off == THRESHOLD else model_bytes(self.model)

    def onnx_archive(self) -> tuple[bytes, float]:
        """A zipped export, and the largest gap between its scores and the model's on the run's rows."""
        files, gap = self.model.onnx_files(self.results.cells(Points(self.results).rows.index))
        return zipped(files), gap

    def settings_bytes(self) -> bytes:
        return spec_bytes(self.spec)

    @property
    def cut_off(self) -> float:
        """The score from which the model flags a row."""
        return cut_off.saved_cut_off(self.folder)

    def set_cut_off(self, score: float) -> Undo:
        """The model, `predicted` and the figures follow it."""
        earlier = self.cut_off
        cut_off.save_cut_off(self.folder, score)
        return partial(self.set_cut_off, earlier)

    def plot(self, kind: str = "curves") -> "Figure":
        """A Plotly figure: "curves", "assignments", "map", "boundary", "gains" or "importance"."""
        from pu_core.runs.plots import ASSIGNMENTS, CURVES, run_figure

        plots = {
            CURVES: lambda: run_figure(self.events(), CURVES),
            ASSIGNMENTS: lambda: run_figure(self.events(), ASSIGNMENTS),
            "map": lambda: self.explore().map_figure(),
            "boundary": lambda: self.explore().boundary_figure(),
            "gains": lambda: self.lists().gain_figure(),
            "importance": lambda: self.explore().importance_figure(),
        }
        if kind not in plots:
            raise InputError(f"There is no plot {listing([kind])}. Choose among {listing(plots)}.")
        if (figure := plots[kind]()) is None:
            raise InputError(
                f"This run has no {kind} to plot. It depends on the method and the kind of data."
            )
        return figure

    def explore(self) -> "Exploration":
        from pu_core.studio.explore import Exploration

        make = partial(Exploration, self, Points(self.results, self.cut_off))
        return self.workspace.cache.get("exploration", (self.id, self.cut_off), make, _KEPT)

    def review(self, reviewer: str = "", goal: float | None = None) -> Review:
        """Check rows, and learn how many positives remain. In a team, give your name as `reviewer`.

        `goal` is the share of all positives to find, from 0.8 to 0.99; by default the dashboard's, or 0.9.
        """
        definition = bearing_on_lists(self.results.dataset.definition())
        live = self.workspace.cache.get("queue", (self.id, definition), lambda: LiveQueue(self.ranked), _KEPT)
        usual = Team.of(self.results.dataset).goal or GOAL
        return Review(self, live, goal=usual if goal is None else goal).by(reviewer)

    def lists(self) -> Lists:
        return Lists(self, self.ranked)

    @public
    def make_list(
        self,
        top: int,
        *,
        control: float = 0.0,
        name: str = "",
        rest: float = 0,
        carry: str | Sequence[str] = (),
        reasons: int = 0,
    ) -> SentList:
        """Store a list of the best rows. The same call within 20 hours gives the same list.

        Parameters
        ----------
        top : int
            How many to act on.
        control : float
            The share of all its rows that is a control group. It comes on top.
        name : str, optional
        rest : float
            Leave out whoever was acted on within so many days.
        carry : str or list of str
            Columns of the table to add.
        reasons : int
            How many for each row.
        """
        lists, carried = self.lists(), (carry,) if isinstance(carry, str) else tuple(carry)
        return lists.make(lists.draft(ListRequest(int(top), float(control), name, rest, carried, reasons)))

    @public
    def against(self, new: "Run") -> Succession:
        """Whether to keep this run's model or switch to that of a later version: its `advice`, and why."""
        return new.results.cache.get(
            "succession", (self.id, new.review().now.stamp), lambda: Succession.of(self.results, new.results)
        )

    @public
    def refresh(self, data: Any = None, **options: Any) -> "Run":
        """Make the next version, as `Dataset.new_version` does, and train on it with these settings."""
        self.dataset.new_version(data, **options)
        return self.successor() or Run.start(self.workspace, self.dataset.following(self).next_run()).wait()

    def successor(self) -> "Run | None":
        """A finished run with these settings, on the data set and its verdicts as they are now."""
        wanted = self.dataset.following(self).next_run()
        return next(
            (run for run in self.dataset.runs() if run.has_results and run.spec.is_like(wanted)), None
        )

    def next_run(self, **changes: Any) -> RunSpec:
        """Its rows and settings, with the data set's verdicts and audit as they are now."""
        results = self.results
        results.dataset.check_present()
        data = with_verdicts(results.dataset, results.spec.data, results.identity, results.storage.content)
        return replace(
            results.spec, data=data, dataset=self.dataset_id, comparison=None, scheduler=None, **changes
        )

    def retrain(self, *, wait: bool = True) -> "Run":
        """Repeat it with all the verdicts so far."""
        run = Run.start(self.workspace, self.next_run())
        return run.wait() if wait else run

    def repeat_here(self, spec: RunSpec, outputs: RunOutputs, begun: Callable[[], object]) -> "Run":
        rows = self.workspace.storage.content.dataset(spec.data, self.results.table)
        return Run.execute(self.workspace, spec, rows, outputs, begun)


def wait_for(workspace: "Workspace", runs: list[Run]) -> None:
    try:
        with showing_progress() as show, _telling_how_to_resume(runs):
            while active := sum(run.is_active for run in runs):
                workspace.wake()
                if len(runs) == 1:
                    progress = progress_of(events := runs[0].events())
                    show(progress.fraction, progress.describe(), events)
                else:
                    show(1 - active / len(runs), f"{len(runs) - active} of {len(runs)} runs done", [])
                time.sleep(_POLL_SECONDS)
            show(1.0, "Done", runs[0].events() if len(runs) == 1 else [])
    finally:
        workspace.rest()


@contextmanager
def _telling_how_to_resume(runs: list[Run]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        for run in runs:
            if run.is_active:
                run.folder.interrupt()
        how = "`pu-studio runs` lists the unfinished runs, and `pu-studio resume` goes on with one."
        if len(unfinished := [run for run in runs if not run.has_results]) == 1:
            how = f"`pu-studio resume {unfinished[0].id}` goes on from where it was."
        raise KeyboardInterrupt(how) from None
