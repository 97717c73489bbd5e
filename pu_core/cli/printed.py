"""What `--json` prints. Programs rely on these keys, whatever the stored records call theirs."""

import argparse
import json
import math
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict

if TYPE_CHECKING:
    from pu_core.comparison.judging import Judgement
    from pu_core.lists.shortlist import Shortlist
    from pu_core.studio.comparison import Leaderboard
    from pu_core.studio.review import Review
    from pu_core.studio.run import Run
    from pu_core.studio.sent import SentList

Number = Annotated[
    float | None, AfterValidator(lambda value: None if value is None or math.isnan(value) else value)
]
Ends = tuple[Number, Number]


class Printed(BaseModel):
    """A key that was never set is left out."""

    model_config = ConfigDict(frozen=True, from_attributes=True, defer_build=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)

    def print(self) -> None:
        print(json.dumps(self.to_json()))


class Estimate(Printed):
    value: int | float
    low: int | float
    high: int | float


class Remaining(Estimate):
    basis: str


class NextBatch(Estimate):
    size: int


class Rows(Printed):
    training: int
    validation: int
    test: int


class Learner(Printed):
    learner: str
    choice: str
    auc: Number
    weight: Number


class Notice(Printed):
    code: str
    text: str


class RunFacts(Printed):
    """An entry of `runs`."""

    run_id: str
    name: str
    state: str
    created: str | None
    method: str | None
    data: str | None
    prior: float | None
    message: str | None
    metrics: dict[str, Number]
    warnings: list[str]
    sampling: str = ""
    seed: int = 0
    unlabeled_prior: float = 0
    prior_range: Ends | None = None
    loyal_prior: float | None = None
    loyal_prior_range: Ends | None = None
    notices: list[Notice] = []
    rows: Rows | None = None
    test_positives: int = 0
    out_of_fold: bool = False
    tried: list[Learner] = []
    networks: list[Learner] = []
    best_step: int = 0
    step_name: str = ""
    ended: str = ""
    refitted: bool = False
    calibrated: bool = False
    device: str = ""
    seconds: float = 0

    @classmethod
    def of(cls, run: "Run", **more: Any) -> Self:
        summary = run.summary
        facts: dict[str, Any] = dict.fromkeys(["created", "method", "data", "prior"])
        facts |= {"run_id": run.id, "name": run.name, "state": summary.state, "metrics": {}, "warnings": []}
        facts["message"] = summary.failure and summary.failure.message
        if spec := summary.spec:
            facts |= {"method": spec.method, "data": spec.data.name, "sampling": spec.data.sampling}
            facts |= {"seed": spec.seed, "prior": spec.prior, "created": run.folder.record().created}
        if outcome := summary.outcome:
            facts |= {
                name: each for name, each in outcome if outcome.loyal_prior is not None or "loyal" not in name
            }
            facts["prior_range"] = summary.prior and summary.prior.ends
            facts["warnings"] = [notice.text for notice in outcome.notices]
        return cls.model_validate(facts | more)


class Trained(RunFacts):
    notes: list[str]
    known: int
    unlabeled: int
    intervals: dict[str, Ends]
    grades: dict[str, str]
    unsettled: list[str]
    labelling: str
    hidden: Estimate
    hidden_if_typical: Estimate
    basis: str
    audited_prior: Estimate | None = None

    @classmethod
    def of(cls, run: "Run", **more: Any) -> Self:
        figures, labels = run.figures(), run.results.labels_at_training
        n_converted = int(labels.reviews.converted.sum())
        values, intervals = figures.values()
        shown = zip(figures.metrics, figures.figures(), strict=True)
        return super().of(
            run,
            known=labels.n_labeled + n_converted,
            unlabeled=labels.n_unlabeled - n_converted,
            metrics=values,
            intervals=intervals,
            grades={metric.key: metric.basis for metric in figures.metrics},
            unsettled=[metric.key for metric, figure in shown if figure.doubt],
            labelling=run.spec.data.labelling,
            hidden=figures.hidden,
            hidden_if_typical=figures.hidden_if_typical,
            basis=figures.basis,
            **more | ({"audited_prior": figures.task.prior} if figures.audited else {}),
        )


class Counts(Printed):
    before: int
    after: int
    added: int | None
    removed: int | None


class Changes(Printed):
    rows: Counts
    positives: Counts | None
    columns_added: list[str]
    columns_removed: list[str]
    kept: list[str]


class OldAgainstNew(Printed):
    advice: str
    words: str
    rows: int
    positives: int
    old_auc: Number
    new_auc: Number
    gap: Estimate | None


class Refreshed(Trained):
    version: int
    changes: Changes | None
    drift: list[str]
    old_against_new: OldAgainstNew | None

    @staticmethod
    def facts(old: "Run", new: "Run") -> dict[str, Any]:
        changes, judged = new.dataset.changes, None
        if old != new:
            succession = old.against(new)
            old_auc, new_auc = succession.paired.aucs if succession.paired else (None, None)
            judged = OldAgainstNew(
                advice=succession.advice,
                words=succession.in_words(),
                rows=succession.n_rows,
                positives=succession.n_positives,
                old_auc=old_auc,
                new_auc=new_auc,
                gap=(gap := succession.gap) and Estimate(value=gap[0], low=gap[1], high=gap[2]),
            )
        drift = changes.drift if changes else []
        return {
            "version": new.spec.version_number,
            "changes": changes,
            "drift": drift,
            "old_against_new": judged,
        }


class Group(Printed):
    rows: int
    answered: int
    positives: int


class Span(Printed):
    low: int
    high: int


class ListFacts(Printed):
    """What `list`, `lists` and `outcomes` print."""

    list_id: str
    name: str
    created: str
    run_id: str
    data: str
    act: Group
    control: Group
    forecast: Span
    gain: Estimate | None
    is_new: bool = False
    smallest_gain: Number = None
    unmatched: int = 0
    notes: list[str] = []

    @classmethod
    def of(cls, sent: "SentList", **more: Any) -> Self:
        outcome, stored = sent.outcome, sent.stored
        facts = {"list_id": sent.id, "name": sent.name, "created": stored.time, "run_id": stored.run_id}
        figures = {name: getattr(outcome, name) for name in ("act", "control", "gain")}
        forecast = dict(zip(("low", "high"), outcome.forecast, strict=True))
        return cls.model_validate(
            facts | figures | {"data": stored.version_name, "forecast": forecast} | more
        )


class ScoreFacts(Printed):
    rows: int
    flagged: int
    drift: list[str]
    warnings: list[str]


class Entry(Printed):
    name: str
    method: str
    settings: dict[str, Any]
    prior: float | None
    verdict: str
    metrics: dict[str, Number]
    intervals: dict[str, Ends]
    seconds: float
    run_ids: list[str]


class Compared(Printed):
    comparison: str | None
    prior: float
    seeds: list[int]
    leaderboard: list[Entry]
    advice: str
    warnings: list[str]

    @classmethod
    def of(cls, board: "Leaderboard", warnings: list[str]) -> Self:
        entries = [
            Entry(
                name=row.configuration.name,
                method=row.configuration.spec.method,
                settings=row.configuration.spec.settings,
                prior=row.configuration.spec.prior,
                verdict=row.verdict,
                metrics=dict(row.metrics),
                intervals=dict(row.intervals),
                seconds=row.seconds,
                run_ids=[results.run.id for results in row.configuration.finished.values()],
            )
            for row in board.rows
        ]
        return cls(
            comparison=board.run_of(0).spec.comparison,
            prior=board.prior,
            seeds=board.group.seeds,
            leaderboard=entries,
            advice=board.advice,
            warnings=warnings,
        )


class AuditState(Printed):
    size: int
    answered: int


class Agreement(Printed):
    rows: int
    share: float | None
    kappa: float | None
    conflicts: int


class Reviewed(Printed):
    run_id: str
    reviewed: int
    found: int
    unsure: int
    unreviewed: int
    remaining: Remaining
    remaining_if_typical: Estimate
    next_batch: NextBatch
    found_90_percent: str
    goal: float
    goal_met: bool | None
    buscar_p: float | None
    audit: AuditState | None
    agreement: Agreement
    warnings: list[str]
    batch: int = 0
    list_finds: Remaining | None = None

    @classmethod
    def of(cls, review: "Review", listed: "Shortlist | None" = None, **more: int) -> Self:
        progress = review.progress
        audit = {"size": progress.audit_size, "answered": progress.audit_answered}
        own = {
            "run_id": review.run.id,
            "remaining": review.remaining,
            "remaining_if_typical": progress.if_typical,
            "next_batch": vars(progress.next_batch) | {"size": progress.next_size},
            "found_90_percent": progress.has_found_nine_in_ten,
            "goal_met": progress.goal_met,
            "buscar_p": progress.p_value,
            "audit": audit if progress.audit_size else None,
            "agreement": review.agreement,
            "warnings": progress.conflicts,
        }
        if listed:
            finds = dict(zip(("value", "low", "high"), listed.forecast.finds, strict=True))
            own["list_finds"] = finds | {"basis": listed.figures()[0].basis}
        return cls.model_validate(vars(progress) | own | more)


class JudgedModel(Printed):
    name: str
    auc: Number
    interval: Ends
    gap: Ends


class Evaluated(Printed):
    models: list[JudgedModel]
    best: int | None
    advice: str
    basis: str
    rows: int
    positives: int
    left_out: int
    warnings: list[str]

    @classmethod
    def of(cls, judgement: "Judgement") -> Self:
        paired = judgement.paired
        models = zip(judgement.names, paired.aucs, paired.intervals, paired.gaps, strict=True)
        return cls(
            models=[
                JudgedModel(name=name, auc=auc, interval=ends, gap=gap) for name, auc, ends, gap in models
            ],
            best=judgement.best,
            advice=judgement.winner_in_words(),
            basis=judgement.basis,
            rows=judgement.n_rows,
            positives=judgement.n_positives,
            left_out=judgement.n_left_out,
            warnings=judgement.warnings,
        )


def tell(kind: str, messages: Iterable[str | None]) -> None:
    """A note or a warning, on standard error."""
    for message in dict.fromkeys(filter(None, messages)):
        print(f"{kind}: {message}", file=sys.stderr)


def options_of(arguments: argparse.Namespace, kind: type[BaseModel]) -> dict[str, Any]:
    """Those of a command's arguments that a job takes, `data` among them."""
    return {name: value for name, value in vars(arguments).items() if name in kind.model_fields}
