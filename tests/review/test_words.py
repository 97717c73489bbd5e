"""What a review says about stopping."""

from dataclasses import replace

import pytest

from pu_core.evaluation.audit import Count
from pu_core.review.progress import BY_AUDIT, BY_TYPICAL_POSITIVES, ReviewProgress

PROGRESS = ReviewProgress(
    reviewed=150,
    found=90,
    unsure=0,
    unreviewed=4000,
    remaining=Count(12, 4, 30),
    basis=BY_TYPICAL_POSITIVES,
    if_typical=Count(12, 4, 30),
    next_batch=Count(2, 0, 6),
    audit_size=0,
    audit_answered=0,
    noun="row",
    may_be_biased=True,
    known=0,
    by_verdicts=None,
    is_by_given_prior=False,
    conflicts=(),
    finds=None,
)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            {},
            "Not if you need 90%: that allows 10 to remain, and up to 30 may. A find now takes about 25 "
            "rows.",
        ),
        ({"next_batch": Count(46, 40, 50)}, "Most of the next rows should be finds."),
        ({"next_batch": Count(0, 0, 0)}, "The next 50 rows may well hold no find."),
        ({"remaining": Count(40, 20, 70)}, "Not yet: 90% allows 10 to remain, and at least 20 do."),
        ({"remaining": Count(2, 0, 9)}, "it is an estimate, from your known positives"),
        ({"remaining": Count(2, 0, 9), "basis": BY_AUDIT}, "the audit shows it"),
        ({"known": 180}, "You may stop: at most 30 remain"),
    ],
)
def test_advice_on_stopping_says_what_it_rests_on(changes, words):
    assert words in replace(PROGRESS, **changes).stopping_in_words()


def test_there_is_no_advice_before_a_first_batch():
    assert replace(PROGRESS, reviewed=10).stopping_in_words() == ""
