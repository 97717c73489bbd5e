"""A data set's table with the files of known positives, loyal rows and negatives joined to it."""

from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pu_core.data.attachments.exclusions import match_exclusions
from pu_core.data.attachments.joining import POSITIVE_FOLDER, Joined, in_two_folders, join, with_marks
from pu_core.data.attachments.key_finder import NoMatch
from pu_core.data.definition import Attachment, Choices, DatasetDefinition, Purpose
from pu_core.data.identity import RowIdentity
from pu_core.data.label_columns import holding, label_values, loyal_rows, obvious_positive, with_synonyms
from pu_core.data.related.recipe import Recipe
from pu_core.data.roles import BACKGROUND, KNOWN, KNOWN_NEGATIVE, LOYAL, LOYALTY
from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.datasets.sources import Sources
from pu_core.errors import InputError, OpenQuestion
from pu_core.io.file_sets import FOLDER
from pu_core.io.tables.reader import Table
from pu_core.preparing.names import find_column, match_columns
from pu_core.preparing.pictures import holds_pictures

_COLUMNS = {
    Purpose.TICKED: KNOWN,
    Purpose.POSITIVES: KNOWN,
    Purpose.LOYAL: LOYAL,
    Purpose.NEGATIVES: KNOWN_NEGATIVE,
    Purpose.BACKGROUND: BACKGROUND,  # last, so that the rows which it adds are the table's last
}


@dataclass(frozen=True)
class Contribution:
    """What an attached file did, or why it could not."""

    attachment: Attachment
    report: str
    is_clean: bool = True
    failed: bool = False
    question: OpenQuestion | None = None  # if it failed only because a choice is still to be made
    answers: dict[str, Attachment] = field(default_factory=dict)  # by label, what could take its place
    unmatched: pd.DataFrame | None = field(default=None, compare=False)  # its lines that name no row

    @classmethod
    def failure(cls, attachment: Attachment, error: InputError) -> Self:
        failed = cls(attachment, str(error), is_clean=False, failed=True)
        if not isinstance(error, OpenQuestion):
            return failed
        return replace(failed, question=error, answers=answered(attachment, error.option, error.answers))

    def stopping_lists(self) -> InputError:
        return InputError(f"No list is made while it is unclear who must stay off it. {self.report}")


def answered(attachment: Attachment, option: str, answers: dict[str, Any]) -> dict[str, Attachment]:
    """The attachment under each answer to a question. One about the reading is settled with the table's."""
    if not hasattr(attachment, option):
        return {}
    values: dict[str, Any] = {
        label: (value,) if option == "listed" else value for label, value in answers.items()
    }
    return {label: replace(attachment, **{option: value}) for label, value in values.items()}


@dataclass(frozen=True)
class JoinedLabel:
    """Where attached files mark the known positives. It takes the place of the user's choice of label."""

    column: str
    positive: tuple[str, ...] | None = None  # None if it is obvious


@dataclass(frozen=True, eq=False)
class Assembly:
    """The table with all its attachments, before any column has a role."""

    table: Table
    digest: str
    contributions: tuple[Contribution, ...] = ()
    label: JoinedLabel | None = None
    sampling: str | None = None  # the usual one for those files
    id_column: str | None = None  # in which the files' IDs were found
    recipes: tuple[Recipe, ...] = ()


def assembly_inputs(definition: DatasetDefinition) -> DatasetDefinition:
    """The part of a definition on which its assembly depends."""
    joined = definition.attached(*_COLUMNS)
    choices = definition.choices
    if not joined:
        return DatasetDefinition(definition.source)
    own = Choices(match_column=choices.match_column, unlabeled=choices.unlabeled)
    if choices.label != KNOWN:
        own = replace(own, label=choices.label)
        if definition.attached(Purpose.TICKED, Purpose.POSITIVES):
            own = replace(own, positive=choices.positive)
    if definition.attached(Purpose.LOYAL) and (column := own_loyal_column(choices)):
        own = replace(own, roles={column: LOYALTY}, loyal_values=choices.loyal_values)
    return DatasetDefinition(definition.source, joined, own)


def own_loyal_column(choices: Choices) -> str | None:
    return next((name for name, role in choices.roles.items() if role == LOYALTY and name != LOYAL), None)


def assemble(definition: DatasetDefinition, sources: Sources, table: Table) -> Assembly:
    """`table` is that of the definition's source. A file that cannot be joined is reported, and left out."""
    joined = definition.attached(*_COLUMNS)
    choices = definition.choices
    reading = definition.source.reading
    if not joined:
        return Assembly(table, definition.source.table)
    label = None
    if definition.attached(Purpose.TICKED, Purpose.POSITIVES):
        table = replace(table, cells=with_own_positives(table.cells, choices))
        label = JoinedLabel(FOLDER, (POSITIVE_FOLDER,)) if holds_pictures(table.cells) else JoinedLabel(KNOWN)
    for column in match_columns(filter(None, [own_loyal_column(choices)]), table.cells).values():
        loyal = loyal_rows(table.cells[column], choices.positive, choices.loyal_values)
        table = replace(table, cells=with_marks(table.cells, LOYAL, loyal))
    contributions = []
    samplings = []
    id_column = None
    for attachment in joined:
        column, source = _COLUMNS[attachment.purpose], attachment.source
        read = partial(sources.read, source, **asdict(reading.beside(source.reading.sheet)))
        try:
            match_column = choices.match_column and find_column(choices.match_column, table.cells)
            if attachment.purpose == Purpose.TICKED:
                result = _with_ticks(table, ticked_rows(attachment, definition, table.cells, sources))
            else:
                result = join(
                    table, read, column, match_column, choices.label, attachment.listed, attachment.match
                )
        except InputError as error:
            contributions.append(Contribution.failure(attachment, error))
            continue
        table = result.table
        answers = answered(attachment, "listed", result.other_answers)
        contributions.append(
            Contribution(
                attachment, result.report, result.is_clean, answers=answers, unmatched=result.unmatched
            )
        )
        if column == KNOWN:
            samplings.append(result.sampling)
        id_column = id_column or result.id_column
    return Assembly(
        table,
        digest=sources.content.add_table(table.cells),
        contributions=tuple(contributions),
        label=label if label and label.column in table.cells else None,  # it is absent if no file was joined
        # One list that marks rows which were there already makes it a single sample.
        sampling=SINGLE_SAMPLE if SINGLE_SAMPLE in samplings else next(iter(samplings), None),
        id_column=id_column,
    )


def ticked_rows(
    attachment: Attachment, definition: DatasetDefinition, cells: pd.DataFrame, sources: Sources
) -> np.ndarray:
    """Mark the rows that were ticked. In another version of the data, only their IDs can find them."""
    identity = RowIdentity(cells, attachment.id_column)
    listed = sources.table(attachment.source)
    try:
        return match_exclusions(identity, listed, attachment.version == definition.source.version).rows
    except NoMatch:
        raise InputError(
            "This version of the data has none of the rows that you ticked, or no IDs to find them by."
        ) from None


def _with_ticks(table: Table, rows: np.ndarray) -> Joined:
    cells = table.cells
    if holds_pictures(cells):
        cells = in_two_folders(cells, rows | (cells[FOLDER] == POSITIVE_FOLDER).to_numpy())
    else:
        cells = with_marks(cells, KNOWN, rows)
    return Joined(replace(table, cells=cells), SINGLE_SAMPLE, None, f"Ticked in a search: {rows.sum():,}.")


def with_own_positives(cells: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    """Positives that a column or a folder marks stay known, beside those that files add."""
    is_images = holds_pictures(cells)
    found = match_columns([choices.label or (FOLDER if is_images else KNOWN)], cells.columns)
    label = next(iter(found.values()), None)
    labeled = np.zeros(len(cells), dtype=bool)
    if label is not None:
        is_one_folder = is_images and len(label_values(cells[label])) == 1
        obvious = None if is_one_folder else obvious_positive(cells[label])
        labeled = holding(
            cells[label], list(with_synonyms(choices.positive or ([obvious] if obvious else [])))
        )
        if choices.unlabeled:
            labeled = ~holding(cells[label], [*choices.unlabeled, ""])
    if is_images:
        return in_two_folders(cells, labeled)
    return cells if label is None else with_marks(cells.drop(columns=label), KNOWN, labeled)
