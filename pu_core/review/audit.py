"""An audit: a stratified random sample of the unlabeled rows, whose verdicts measure what is hidden.

Here it is stored, planned, drawn, applied to a run and worded. The count that it gives is estimated in
`evaluation/audit.py`, since training needs that too, and a model's metrics in `audit_metrics.py`.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from filelock import FileLock
from scipy.special import expit

from pu_core.cache import Cache
from pu_core.crossfit.shifting import shift_to_share
from pu_core.data.labels import Labels
from pu_core.data.tasks import Task
from pu_core.data.verdicts import UNSAMPLED, Reviews
from pu_core.datasets.content import ContentStore
from pu_core.datasets.store import DatasetFolder
from pu_core.errors import InputError, counted
from pu_core.evaluation.audit import (
    STRATA,
    Count,
    covered_rows,
    hidden_positives,
    stratified_count,
    undecided_positives,
)
from pu_core.files import write_json, writing
from pu_core.priors.reviewed import audited_share
from pu_core.priors.verdict_curve import FREE_TILT, VerdictCurve, normal_scores
from pu_core.priors.words import rounded
from pu_core.records import Record
from pu_core.review.audit_metrics import AuditMetrics, audit_metrics
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.scorers.combined import safe_logit

USUAL_SIZE = 200
SMALLEST_SIZE = 2 * STRATA
_SIZES = (100, 200, 400, 800, 1600, 3200, 6400)
_EVEN_SHARE = 0.3  # of the weight, so that no row's chance of being drawn rests on the model alone


class Audit(Record):
    """It is fixed before its first verdict. An extension is a new one, which begins with the same rows.

    Of a data set's audits, the latest finished one counts.
    """

    design: str  # the content hash of a table with each unlabeled row's `stratum`, `turn` and `look`
    version: str  # of the data set's source; another version has other rows
    run: str  # the ID of the run whose scores made the strata
    rows: tuple[int, ...]  # those drawn, in turn, as the table's index names them
    created: str
    discarded: bool = False


@dataclass(frozen=True)
class Audits:
    path: Path
    content: ContentStore

    @classmethod
    def of(cls, dataset: DatasetFolder) -> Self:
        return cls(dataset.folder / "audits.json", ContentStore(dataset.folder.parents[1]))

    def all(self) -> list[Audit]:
        """The oldest first."""
        try:
            return [Audit.read(stored) for stored in json.loads(self.path.read_bytes())]
        except FileNotFoundError:
            return []
        except (OSError, TypeError, ValueError) as error:
            raise InputError(
                f"{self.path} is damaged. Remove it; the verdicts are kept elsewhere."
            ) from error

    def of_version(self, version: str) -> list[Audit]:
        """One whose design is lost can measure nothing, but its verdicts stay."""
        return [audit for audit in self._kept(version) if self.content.has_table(audit.design)]

    def is_latest_lost(self, version: str) -> bool:
        return any(not self.content.has_table(audit.design) for audit in self._kept(version)[-1:])

    def _kept(self, version: str) -> list[Audit]:
        return [audit for audit in self.all() if audit.version == version and not audit.discarded]

    def add(self, audit: Audit, earlier: list[Audit]) -> None:
        """Nothing is added if another tab has drawn one since the `earlier` ones were read."""
        with self._changing():
            if self.of_version(audit.version) == earlier:
                self._write([*self.all(), audit])

    def looks_of(self, audit: Audit) -> list[str]:
        """The designs of an audit and of those that it extends. They are discarded together."""
        return [
            each.design for each in self._kept(audit.version) if audit.rows[: len(each.rows)] == each.rows
        ]

    def set_discarded(self, designs: list[str], discarded: bool) -> None:
        change = {"discarded": discarded}
        with self._changing():
            self._write(
                [each.model_copy(update=change) if each.design in designs else each for each in self.all()]
            )

    def _write(self, audits: list[Audit]) -> None:
        write_json(self.path, [audit.to_json() for audit in audits])

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with writing(self.path), FileLock(self.path.with_suffix(".lock")):
            yield


def measuring_design(audits: list[Audit], answered: Iterable[int]) -> str | None:
    """That of the latest finished audit, or else of the latest. `answered` is like `Audit.rows`."""
    done = set(answered)
    candidates = [audit for audit in audits if done.issuperset(audit.rows)] or audits
    return candidates[-1].design if candidates else None


def check_size(size: int) -> None:
    if size < SMALLEST_SIZE:
        raise InputError(
            f"An audit of {counted(size, 'row')} can say nothing. Ask for {SMALLEST_SIZE} or more."
        )


def stratify(scores: np.ndarray) -> np.ndarray:
    """Each row's stratum. They follow the scores upwards, and are smaller where positives are likelier."""
    roots = np.sqrt(scores) + 1e-12
    weights = (1 - _EVEN_SHARE) * roots / roots.sum() + _EVEN_SHARE / len(scores)
    order = np.argsort(scores, kind="stable")
    strata = np.empty(len(scores), np.int8)
    strata[order] = STRATA * (weights[order].cumsum() - weights[order] / 2)
    return strata


def allocate(sizes: np.ndarray, n_drawn: int) -> np.ndarray:
    """Draw equally from each stratum. What a small one cannot give falls to the others."""
    counts = np.zeros(len(sizes), dtype=int)
    for done, stratum in enumerate(np.argsort(sizes, kind="stable")):
        counts[stratum] = min(sizes[stratum], (n_drawn - counts.sum()) // (len(sizes) - done))
    return counts


def draw(strata: np.ndarray, n_drawn: int, rng: np.random.Generator) -> np.ndarray:
    """The numbers of the rows to check, shuffled so that their order tells nothing of their scores."""
    counts = allocate(np.bincount(strata), n_drawn)
    drawn = [rng.permutation(np.flatnonzero(strata == each))[:count] for each, count in enumerate(counts)]
    return rng.permutation(np.concatenate(drawn))


@dataclass(frozen=True, eq=False)
class AuditPlan:
    """The rows that an audit would sample if it were drawn now or, if one is finished, extended.

    An extension keeps the strata and the equal shares, whatever the verdicts were. It draws also among the
    rows that the queue has reached since, or those that are left would be no fair sample.
    """

    results: Results
    labels: Labels  # with the verdicts so far
    frame: np.ndarray  # rows of the run
    scores: np.ndarray

    @classmethod
    def of(cls, ranked: Ranking, labels: Labels) -> Self:
        reviews = labels.reviews
        in_frame = reviews.strata != UNSAMPLED if reviews.has_audit else ~reviews.answered & ~ranked.excluded
        scores = ranked.candidates["score"][in_frame[ranked.candidates.index]]
        return cls(ranked.results, labels, scores.index.to_numpy(), scores.to_numpy())

    @property
    def is_extension(self) -> bool:
        return self.labels.reviews.has_audit

    @cached_property
    def strata(self) -> np.ndarray:
        return self.labels.reviews.strata[self.frame] if self.is_extension else stratify(self.scores)

    @cached_property
    def _is_drawn(self) -> np.ndarray:
        return self.labels.reviews.audited[self.frame] & self.is_extension

    @property
    def rows(self) -> np.ndarray:
        """Those that it can still draw; none if all of them have a verdict."""
        rows = self.frame[~self._is_drawn]
        return rows[:0] if self.labels.reviews.answered[rows].all() else rows

    def drawn(self, size: int, rng: np.random.Generator) -> Reviews:
        """The verdicts so far, with the design that has so many more rows."""
        reviews = self.labels.reviews
        new = self.rows[draw(self.strata[~self._is_drawn], min(size, len(self.rows)), rng)]
        looks = reviews.looks * self.is_extension
        looks[new] = looks.max() + 1
        strata = np.full(len(looks), UNSAMPLED, np.int8)
        strata[self.frame] = self.strata
        return replace(reviews, strata=strata, audited=looks > 0, looks=looks)

    def start(self, size: int, earlier: list[Audit]) -> None:
        """Draw the audit and store its design, unless another has followed the `earlier` ones meanwhile."""
        results, audits = self.results, Audits.of(self.results.dataset)
        results.dataset.check_present()
        check_size(size)
        if not len(self.rows):
            raise InputError("Every row has been reviewed, so there is nothing to audit.")
        # Each audit of a data set has other luck, and the same commands draw the same rows.
        rng = np.random.default_rng([results.spec.seed, len(audits.all())])
        reviews, names = self.drawn(size, rng), results.table.index[results.positions]
        new = names[rng.permutation(np.flatnonzero(reviews.looks == reviews.looks.max()))].tolist()
        rows = (*(earlier[-1].rows if self.is_extension else ()), *new)
        turns = pd.Index(rows).get_indexer(names).astype(np.int32)
        design = pd.DataFrame({"stratum": reviews.strata, "turn": turns, "look": reviews.looks}, names)
        audit = Audit(
            design=results.storage.content.add_table(design[self.labels.unlabeled]),
            version=results.identity.version,
            run=results.run.id,
            rows=rows,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        audits.add(audit, earlier)

    def margin(self, size: int, n_positives: float) -> Count:
        """What would remain by the audit, if so many do, and where the model or the audit so far expects."""
        reviews = self.labels.reviews
        strata = np.unique(self.strata, return_inverse=True)[1]
        sizes, before = np.bincount(strata), np.bincount(strata, self._is_drawn).astype(int)
        more = allocate(sizes - before, max(min(size, len(self.rows)), 1))
        is_found = reviews.positive[self.frame]
        is_open = ~reviews.decided[self.frame]
        logits = safe_logit(self.scores.clip(1e-6, 1 - 1e-6))
        chances = is_found.astype(float)
        chances[is_open] = expit(
            logits[is_open] + shift_to_share(logits[is_open], n_positives / is_open.sum())
        )
        if self.is_extension:  # the model's guess is worth as much as two rows of the audit
            seen = np.bincount(strata, self._is_drawn & is_found)
            rates = (seen + 2 * np.bincount(strata, chances) / sizes) / (before + 2)
            hits = seen + more * rates * bool(n_positives)
        else:
            hits = more * np.bincount(strata, chances) / sizes
        tail = 0.025 / (1 + reviews.looks.max() * self.is_extension)
        return (
            stratified_count(sizes, before + more, hits, tail=tail)
            .shifted(-is_found.sum())
            .within(is_open.sum())
        )

    def promise_in_words(self, size: int, guess: float) -> str:
        """What precision an audit of this size will buy, if so many of the rows are positive."""
        size, noun = min(size, len(self.rows)), self.results.spec.data.noun
        if self.is_extension and size < len(self.rows):
            now, then = (
                undecided_positives(self.labels.reviews, self.labels.unlabeled),
                self.margin(size, guess),
            )
            return (
                f"The range is now {rounded(now.low)} to {rounded(now.high)}. Another {counted(size, noun)} "
                f"should make it about {rounded(then.low)} to {rounded(then.high)}."
            )
        if size == len(self.rows):
            return (
                f"With {counted(size, noun)} unreviewed, the audit takes them all, and gives an exact count."
            )
        margin, empty = self.margin(size, guess), self.margin(size, 0)
        most = max(margin.high, empty.high)
        promise = (
            f"If about {rounded(guess)} of the {len(self.rows):,} unreviewed {noun}s are positive, checking "
            f"{size:,} should give a range of about {rounded(margin.low)} to {rounded(most)}."
        )
        if empty.high >= margin.high:
            return f"{promise} For so few positives, that size is too small to say more."
        return f"{promise} Even without a single hit, it could not rule out {rounded(empty.high)}."

    def goal_in_words(self, allowed: int, goal: float) -> str:
        """What an audit would take to show that no more than `allowed` remain."""
        noun = self.results.spec.data.noun
        sizes = (size for size in _SIZES if size < len(self.rows))
        takes = f"checking nearly every {noun}"
        if enough := next((size for size in sizes if self.margin(size, 0).high <= allowed), None):
            takes = f"about {enough:,} {'more ' * self.is_extension}{noun}s without a hit"
        return f"To prove {goal:.0%}, an audit must show that at most {allowed:,} remain. That takes {takes}."


@dataclass(frozen=True, eq=False)
class Audited:
    """A run as a finished audit measures it. Each part is made on first use."""

    results: Results
    labels: Labels  # with a finished audit

    _cache: Cache = field(default_factory=Cache)

    @property
    def size(self) -> int:
        return int(self.labels.reviews.audited.sum())

    @cached_property
    def task(self) -> Task:
        return Task(audited_share(self.labels).as_prior(self.labels))

    def metrics(self, threshold: float, every_row: bool = True) -> AuditMetrics:
        """By out-of-fold scores for every row, if the run has those; or else on the held-out rows."""
        rows = self.results.rows
        every_row &= self.results.is_out_of_fold
        scores = rows["unseen_score"] if every_row else rows["test_score"].where(rows["part"] == "test")
        measure = partial(audit_metrics, scores.to_numpy(), self.labels, threshold)
        return self._cache.get("metrics", (threshold, every_row), measure)

    @cached_property
    def chances(self) -> np.ndarray:
        """Each unlabeled row's chance of being positive, by a curve that is fitted to the verdicts."""
        logits = normal_scores(self.results.ranking_scores)
        covered = covered_rows(self.labels)
        shape = VerdictCurve(logits, self.labels, tilt=FREE_TILT).unlabeled_logits(logits)
        hidden = hidden_positives(self.labels.reviews, covered).value
        return expit(shape + shift_to_share(shape[covered], hidden / covered.sum()))
