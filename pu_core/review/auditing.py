"""Planning, drawing and discarding an audit of a run's unlabeled rows."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from pu_core.data.reviews import UNSAMPLED
from pu_core.errors import InputError, counted
from pu_core.evaluation.audit import STRATA, Count, draw, expected_count, stratify
from pu_core.priors.verdict_curve import shift_to_share
from pu_core.ranking.ranked import RankedRows
from pu_core.scorers.combined import safe_logit
from pu_core.workspace.datasets.audits import Audit
from pu_core.workspace.results import Results

USUAL_SIZE = 200
SMALLEST_SIZE = 2 * STRATA
_SIZES = (100, 200, 400, 800, 1600, 3200, 6400)


@dataclass(frozen=True, eq=False)
class AuditPlan:
    """The rows that an audit would sample if it were drawn now."""

    ranked: RankedRows
    rows: np.ndarray  # of the run
    scores: np.ndarray

    @classmethod
    def of(cls, ranked: RankedRows) -> Self:
        is_open = ~ranked.results.labels_now().reviews.answered & ~ranked.excluded
        scores = ranked.candidates["score"][is_open[ranked.candidates.index]]
        return cls(ranked, scores.index.to_numpy(), scores.to_numpy())

    @cached_property
    def strata(self) -> np.ndarray:
        return stratify(self.scores)

    def margin(self, size: int, n_positives: float) -> Count:
        """What an audit would say, if so many of the rows were positive, and where the model expects."""
        logits = safe_logit(self.scores.clip(1e-6, 1 - 1e-6))
        chances = expit(logits + shift_to_share(logits, n_positives / len(logits)))
        return expected_count(self.strata, chances, max(min(size, len(self.rows)), 1))

    def size_for(self, n_positives: float, wanted_high: float) -> int | None:
        """The smallest usual size whose high end would not pass `wanted_high`; None if none would."""
        sizes = (size for size in _SIZES if size < len(self.rows))
        return next((size for size in sizes if self.margin(size, n_positives).high <= wanted_high), None)

    def start(self, size: int) -> None:
        """Draw the audit and store its design, unless one is under way."""
        results = self.ranked.results
        results.dataset.check_present()
        check_size(size)
        earlier = results.audits()
        if len(pending_rows(results)):
            return
        if not len(self.rows):
            raise InputError("Every row has been reviewed, so there is nothing to audit.")
        # Each audit of a data set has other luck, and the same commands draw the same rows.
        rng = np.random.default_rng([results.spec.seed, len(results.dataset.audits.all())])
        drawn = self.rows[draw(self.strata, min(size, len(self.rows)), rng)]
        names = results.table.index[results.positions]
        strata, turns = np.full(len(names), UNSAMPLED, np.int8), np.full(len(names), -1, np.int32)
        strata[self.rows], turns[drawn] = self.strata, np.arange(len(drawn))
        design = pd.DataFrame({"stratum": strata, "turn": turns}, names)[results.labels_now().unlabeled]
        audit = Audit(
            design=results.workspace.content.add_table(design),
            version=results.identity.version,
            run=results.run.id,
            rows=tuple(names[drawn].tolist()),
            created=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        results.dataset.audits.add(audit, earlier)


def check_size(size: int) -> None:
    if size < SMALLEST_SIZE:
        raise InputError(
            f"An audit of {counted(size, 'row')} can say nothing. Ask for {SMALLEST_SIZE} or more."
        )


def drawn_rows(results: Results) -> np.ndarray:
    """The latest audit's rows, in their turn."""
    audits = results.audits()
    positions = results.table.index.get_indexer(list(audits[-1].rows) if audits else [])
    rows = results.on_rows(pd.DataFrame(index=positions)).index.to_numpy()
    return rows[~results.labels_now().labeled[rows]]


def pending_rows(results: Results) -> np.ndarray:
    """Those of them that still wait for a verdict."""
    rows = drawn_rows(results)
    return rows[~results.labels_now().reviews.answered[rows]]
