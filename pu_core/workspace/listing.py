"""Runs at a glance. One that cannot be read is listed too, and says why."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from pu_core.errors import InputError
from pu_core.records import Json
from pu_core.scorers.model import Model
from pu_core.workspace.outcome import Failure, RunOutcome
from pu_core.workspace.run import NewerFormat, Run, State
from pu_core.workspace.spec import RunSpec, spec_of
from pu_core.workspace.store import Workspace

DAMAGED, NEWER = UNREADABLE = ("damaged", "newer")


@dataclass(frozen=True)
class RunSummary:
    run: Run
    state: str  # a `State`, or one of UNREADABLE
    spec: RunSpec | None = None
    outcome: RunOutcome | None = None
    failure: Failure | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        spec = None
        try:
            spec, state = spec_of(run), run.state()
            if state == State.FINISHED:
                return cls(run, state, spec, run.outcome())
            return cls(run, state, spec, failure=run.failure())
        except InputError as error:
            return cls(
                run, NEWER if isinstance(error, NewerFormat) else DAMAGED, spec, failure=Failure(str(error))
            )

    def to_json(self) -> Json:
        """What `--json` prints of a run."""
        facts: Json = dict.fromkeys(["created", "method", "data", "prior", "message"])
        facts |= {"run_id": self.run.id, "name": self.run.name(), "metrics": {}, "warnings": []}
        if spec := self.spec:
            facts |= {
                "created": self.run.record()["created"],
                "method": spec.method,
                "data": spec.data.name,
                "sampling": spec.data.sampling,
                "seed": spec.seed,
                "prior": spec.prior,
            }
        if details := self.outcome or self.failure:
            facts |= details.to_json()
        return facts | {"state": str(self.state)}


def has_results(run: Run) -> bool:
    try:
        stamps = tuple((run.folder / name).stat().st_mtime_ns for name in ("spec.json", "outcome.json"))
    except FileNotFoundError:
        return False
    return run.model_path.exists() and _is_finished(run, stamps)


def run_behind(workspace: Workspace, model: Model) -> Run | None:
    """The run that made a saved model, if this workspace has it."""
    run = workspace.run_at(str(model.origin.get("run_id")))
    return run if run.is_present() and has_results(run) else None


@lru_cache(maxsize=4096)
def _is_finished(run: Run, stamps: tuple[int, ...]) -> bool:
    """Pages ask this of every run at every click. With `stamps`, changed files are read again."""
    return RunSummary.of(run).state == State.FINISHED
