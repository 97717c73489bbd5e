"""What remains after a queue's verdicts, by seeded simulation."""

from dataclasses import replace

import numpy as np
import pytest

from pu_core.data.labels import Labels
from pu_core.evaluation.audit import Count
from pu_core.priors.verdict_curve import VerdictCurve


def reviewed(seed, depth, n=5000):
    """4% are positive, a quarter of those are known, and the best `depth` of the others have verdicts."""
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < 0.04
    logits, labels = (
        rng.normal(size=n) + 2 * truth,
        Labels.plain(truth & (rng.random(n) < 0.25), "single-sample"),
    )
    order = np.argsort(-logits)
    seen = np.isin(np.arange(n), order[labels.unlabeled[order]][:depth])
    return (
        logits,
        labels.with_reviews(replace(labels.reviews, positive=seen & truth, negative=seen & ~truth)),
        truth,
    )


@pytest.mark.parametrize(("depth", "widest"), [(50, 400), (400, 130)])
def test_the_range_holds_what_remains_and_narrows(depth, widest):
    held, widths = [], []
    for seed in range(25):
        logits, labels, truth = reviewed(seed, depth)
        count = VerdictCurve(logits, labels).remaining()
        held.append(count.low <= truth[labels.undecided].sum() <= count.high)
        widths.append(count.high - count.low)
    assert np.mean(held) >= 0.88
    assert np.median(widths) < widest


def test_the_high_end_is_zero_only_when_every_row_is_reviewed():
    logits, labels, _ = reviewed(0, 4900)
    assert VerdictCurve(logits, labels).remaining().high >= 1
    assert VerdictCurve(*reviewed(0, 5000)[:2]).remaining() == Count(0, 0, 0)


def test_a_queue_without_hits_leaves_little():
    logits, labels, truth = reviewed(0, 200)
    barren = replace(labels.reviews, positive=0 * truth > 0, negative=labels.reviews.decided)
    assert VerdictCurve(logits, labels.with_reviews(barren)).remaining().value < 10


def test_unsure_rows_count_as_unreviewed():
    logits, labels, _ = reviewed(0, 100)
    doubts = labels.with_reviews(replace(labels.reviews, unsure=labels.undecided & (logits > 2)))
    assert VerdictCurve(logits, doubts).remaining() == VerdictCurve(logits, labels).remaining()
