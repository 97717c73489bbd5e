"""How a run ended, as outcome.json holds it."""

from dataclasses import dataclass

from pu_core.files import Json
from pu_core.notices import Notice
from pu_core.records import Record
from pu_core.training.reports import Ending, LearnerReport

_REQUIRED_METRICS = {
    "recall",
    "recall_low",
    "recall_high",
    "flagged",
    "proxy_auc",
    "lift",
    "precision",
    "accuracy",
    "auc",
}


@dataclass(frozen=True)
class RowCounts:
    training: int
    validation: int
    test: int


class RunOutcome(Record):
    """The results of a finished run. A prior that was given has no range."""

    prior: float
    unlabeled_prior: float
    prior_range: tuple[float, float] | None  # if the known positives are typical, or by an audit
    is_prior_measured: bool = False
    loyal_prior: float | None = None
    loyal_prior_range: tuple[float, float] | None = None
    loyal_apart: bool = False
    metrics: dict[str, float | None]  # on the test rows or, if `out_of_fold`, on all; None if undefined
    notices: list[Notice]
    rows: RowCounts
    test_positives: int  # the known positives behind the metrics
    out_of_fold: bool = False
    tried: list[LearnerReport] = []
    networks: list[LearnerReport] = []  # for images, those that it chose among
    best_step: int
    step_name: str
    ended: Ending
    refitted: bool
    calibrated: bool
    device: str
    seconds: float

    def model_post_init(self, _: object) -> None:
        if not (0 < self.prior < 1 and self.metrics.keys() >= _REQUIRED_METRICS):
            raise ValueError("the prior or the metrics are incomplete")

    @classmethod
    def upgraded(cls, stored: Json) -> Json:
        texts = stored.pop("warnings", [])
        stored.pop("unlabeled", None)  # format 1 counted them
        return {"notices": [{"code": "unknown", "text": text} for text in texts]} | stored  # formats 1 and 2


class Failure(Record):
    """Why a run failed, or was interrupted."""

    message: str
    no_encoder: bool = False  # whether a network from scratch would do instead
    unexpected: bool = False  # whether the fault is ours, and not the input's
