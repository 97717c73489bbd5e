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
)


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        ({}, "A find now takes about 25 rows. Stop once"),
        ({"next_batch": Count(46, 40, 50)}, "Most of the next rows should be finds. Stop once"),
        ({"next_batch": Count(0.3, 0, 2)}, "The next 50 rows may well hold no find. Stop once"),
        ({"next_batch": Count(0, 0, 0)}, "The next 50 rows may well hold no find. Stop once"),
        ({"remaining": Count(40, 20, 70)}, "Not if you need 90%"),
        ({"remaining": Count(2, 0, 9)}, "You may stop: if the known ones are typical"),
        ({"remaining": Count(2, 0, 9), "basis": BY_AUDIT}, "You may stop: the audit shows"),
    ],
)
def test_advice_on_stopping_says_what_it_rests_on(changes, start):
    assert replace(PROGRESS, **changes).stopping_in_words().startswith(start)


def test_there_is_no_advice_before_a_first_batch():
    assert replace(PROGRESS, reviewed=10).stopping_in_words() == ""
