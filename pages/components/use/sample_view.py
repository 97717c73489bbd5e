"""Checking some random rows of the list, which measures its finds."""

from pages.components.common import session
from pages.components.review import sample_card
from pu_core.lists.shortlist import Shortlist
from pu_core.studio.lists import Lists


def show(lists: Lists, shortlist: Shortlist) -> None:
    due, noun = shortlist.sample.due_rows.tolist(), lists.results.spec.data.noun
    label = f"Measure it: check {len(due)} random {noun}s"
    if shortlist.sample.size:
        label = f"Check {len(due)} more, to narrow it"
    sample_card.show(session.review_of(lists.run), due, label, f"sample-{lists.run.id}-{shortlist.size}")
