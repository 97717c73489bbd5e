"""A list that was made: taking it away, and recording how it turned out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pu_core.charts import Chart
from pu_core.data.attachments.matching import all_unmatched
from pu_core.data.identity import RowIdentity
from pu_core.datasets.inputs import Inputs
from pu_core.datasets.lists import StoredList, StoredLists
from pu_core.errors import InputError, NoRows
from pu_core.export.outputs import UNMATCHED, FileKind, check_outputs
from pu_core.export.score_file import with_numbers, write_tables
from pu_core.io.sources import read_given
from pu_core.io.tables.options import NO_HEADER
from pu_core.io.tables.reader import Table, column_names
from pu_core.lists import plots
from pu_core.lists.outcomes import BY_RANK, ListOutcome, outcomes_of, title_of
from pu_core.lists.returns import nobody, read_returns
from pu_core.lists.shortlist import ACT, CONTROL, GROUP
from pu_core.studio.base import Undo, public

if TYPE_CHECKING:
    from pu_core.studio.dataset import Dataset


@dataclass(frozen=True, eq=False, repr=False)
class RecordedOutcomes(ListOutcome):
    report: str = ""  # on how the file's lines were matched
    unmatched: pd.DataFrame | None = None
    undo: Undo | None = None

    def __repr__(self) -> str:
        return f"{self.report}\n{self.in_words()}"


def list_file(columns: Sequence[str]) -> FileKind:
    """A list may replace an earlier one, but not one to which outcomes were added."""

    def is_plain(path: Path) -> bool:
        return "rank" in (names := column_names(path)) and set(names) <= set(columns)

    return FileKind("list with just these columns", is_plain, is_table=True)


@dataclass(frozen=True, repr=False)
class SentList:
    """Its rows, groups and forecast never change."""

    dataset: "Dataset" = field(compare=False)
    id: str
    is_new: bool = field(default=False, compare=False)  # whether the call that gave it also made it

    def __repr__(self) -> str:
        return f"<List {self.id}> {self.outcome.in_words()}"

    @property
    def _lists(self) -> StoredLists:
        return StoredLists.of(self.dataset.folder)

    @property
    def stored(self) -> StoredList:
        return self._lists.get(self.id)

    @property
    def name(self) -> str:
        return title_of(self.stored)

    @property
    def rows(self) -> pd.DataFrame:
        """Best first, with a column `group`: "act" or "control"."""
        return with_numbers(self.table(), self.dataset.definition.source.codes)

    @property
    def contacts(self) -> pd.DataFrame:
        """Only those to act on."""
        return with_numbers(self.table(only_contacts=True), self.dataset.definition.source.codes)

    def table(self, only_contacts: bool = False) -> pd.DataFrame:
        stored = self.stored
        if stored.table:
            table = self.dataset.workspace.storage.content.table(stored.table)
        else:  # format 3 kept only who was on it
            names = {"ID": stored.ids} if all(stored.ids) else {"row": stored.places}
            groups = np.where(stored.is_control, CONTROL, ACT)
            table = pd.DataFrame(names | {"rank": np.arange(1, len(groups) + 1), GROUP: groups})
        if only_contacts:
            table = table[~stored.is_control].drop(columns=GROUP)
        return table.reset_index(drop=True)

    def save(self, path: Path, only_contacts: bool = False) -> None:
        write_tables([self.table(only_contacts)], path)

    @property
    def outcome(self) -> ListOutcome:
        """So far: `act` and `control`, each with `rows` and `positives`, and the `gain`."""
        if self.id not in (outcomes := outcomes_of(self.dataset.folder)):
            raise InputError(f"The list {self.name} was discarded.")
        return outcomes[self.id]

    def rank_chart(self) -> Chart:
        return Chart("Hit rate by rank", plots.hit_rate_figure(self.outcome.by_rank()), BY_RANK)

    @public
    def record(
        self, outcomes: Any, *, replace: bool = False, unmatched: Any = None, **options: Any
    ) -> RecordedOutcomes:
        """Add outcomes to those so far, as `pu-studio outcomes` does.

        Parameters
        ----------
        outcomes : DataFrame, Series, path or URL
            The list with a column of yes and no added, or those who converted, by any key.
        replace : bool
            Whether they take the place of the earlier ones.
        unmatched : path, optional
            Where to save the IDs that name no row.
        **options
            ``match``, ``listed``, ``sheet``, and ``table`` or ``query`` for a database.
        """
        inputs = Inputs.of(outcomes, allowlist=self.dataset.workspace.allowlist, **options)
        check_outputs([(unmatched := unmatched and Path(unmatched), UNMATCHED)], inputs.paths)
        inputs.refuse("edges", "events", "cutoff", "exclude", "second_sheet")
        self.dataset.check_present()
        listed, lists, answer = self.outcome.listed, self._lists, next(iter(inputs.listed), None)
        try:
            table = outcomes if isinstance(outcomes, Table) else self.read(inputs.main, inputs.sheet)
            returns = read_returns(listed, self._identity(), table, answer, inputs.match)
        except NoRows:
            returns = nobody("The table")
        dropped = lists.outcomes(self.id).parts if replace else []
        lists.change_outcomes(self.id, [returns.part], dropped)
        if unmatched:
            write_tables([all_unmatched([returns.unmatched])], unmatched)
        undo = partial(lists.change_outcomes, self.id, dropped, [returns.part])
        return RecordedOutcomes(listed, self.outcome.classes, returns.report, returns.unmatched, undo)

    def read(self, given: Any, sheet: str | None = None) -> Table:
        return read_given(given, self.dataset.workspace.allowlist, header_row=NO_HEADER, sheet=sheet)

    def _identity(self) -> RowIdentity:
        stored = self.stored
        if stored.cells is None:
            return self.dataset.build.identity
        return RowIdentity(
            self.dataset.workspace.storage.content.table(stored.cells), stored.id_column, stored.version
        )

    @property
    def outcome_files(self) -> list[str]:
        return [part.name for part in self._lists.outcomes(self.id).parts]

    def clear_outcomes(self) -> Undo:
        parts = self._lists.outcomes(self.id).parts
        self._lists.change_outcomes(self.id, [], parts)
        return partial(self._lists.change_outcomes, self.id, parts, [])

    def discard(self) -> Undo:
        """For a list that nobody acted on. Its rows then neither rest nor count as finds."""
        self._lists.set_discarded(self.id, True)
        return partial(self._lists.set_discarded, self.id, False)


def lists_table(dataset: "Dataset") -> pd.DataFrame:
    """The newest first."""
    rows = [
        {
            "List": title_of(each.listed),
            "Made": f"{each.listed.made:%d %b %Y}",
            "Data": each.listed.version_name,
            "To act on": each.act.rows,
            "Control": each.control.rows,
            "Forecast": "{:,} to {:,}".format(*each.forecast),
            "Found": f"{each.act.positives:,}" if each.act.answered else "",
            "Acting added": f"{gain.low:,.0f} to {gain.high:,.0f}" if (gain := each.gain) else "",
        }
        for each in outcomes_of(dataset.folder).values()
    ]
    return pd.DataFrame(rows[::-1])


def lists_chart(dataset: "Dataset") -> Chart | None:
    """None until two have outcomes."""
    outcomes = [each for each in outcomes_of(dataset.folder).values() if each.act.answered]
    reading = (
        "The share that converted, with 95% intervals. A falling line means that the best have been reached."
    )
    return (
        Chart("Your lists over time", plots.over_time_figure(outcomes), reading)
        if len(outcomes) > 1
        else None
    )
