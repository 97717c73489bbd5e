"""All that a command or a notebook says of the data before it trains."""

from typing import NamedTuple

from pu_core.data.definition import Purpose
from pu_core.datasets.building import Build
from pu_core.datasets.exclusions import Exclusions
from pu_core.errors import InputError, listing
from pu_core.io.images.image_sets import skipped_warning


class Remarks(NamedTuple):
    notes: list[str]  # on how the data was read
    warnings: list[str]


def remarks_on(build: Build) -> Remarks:
    """It raises InputError unless the data is ready to train on."""
    build.check_attachments()
    joined = build.assembly.contributions
    try:
        dataset = build.dataset
    except InputError as error:  # a doubt about a file may be the cause
        raise InputError(
            " ".join([error.message, *(each.report for each in joined if not each.is_clean)])
        ) from error
    files = build.definition.attached(Purpose.EXCLUSIONS)
    excluded = [Exclusions.of((file,), build.identity, build.content).contributions[0] for file in files]
    for contribution in excluded:
        if contribution.failed:
            raise InputError(contribution.report)
    table = build.assembly.table
    reports, doubts = (
        [each.report for each in (*joined, *excluded) if each.is_clean == kind] for kind in (True, False)
    )
    done, found = ([str(each) for each in build.findings if each.is_note == kind] for kind in (True, False))
    return Remarks(
        [*reports, *table.notes, *dataset.notes[:1], *_notes(build), *done],
        [*skipped_warning(table), *doubts, *dataset.notes[1:], *build.warnings(), *found],
    )


def _notes(build: Build) -> list[str]:
    """What became of the columns about which the user has said nothing."""
    left_out = [f"{listing([name])}, as {reason}" for name, reason in build.assigned.left_out.items()]
    notes = [f"Not learned from: {_some_of(left_out)} (--feature uses one)."] if left_out else []
    return notes + build.retyping_notes() + build.copies_in_words() + build.background_in_words()


def _some_of(phrases: list[str], most: int = 6) -> str:
    return "; ".join(phrases[:most]) + (f"; and {len(phrases) - most:,} more" if len(phrases) > most else "")
