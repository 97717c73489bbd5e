"""Cutting a list from a run's ranking, and making it."""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import pandas as pd

from pu_core.charts import Chart
from pu_core.data import roles
from pu_core.data.columns import TEXT
from pu_core.data.roles import UNSEEN
from pu_core.datasets.lists import StoredLists
from pu_core.datasets.search import exclusion_of
from pu_core.errors import InputError
from pu_core.evaluation.catalogue import Basis
from pu_core.explain.reasons.explainers import MOST_REASONS
from pu_core.export.outputs import RECORDS, REPORT, check_outputs, is_ris
from pu_core.files import write_bytes
from pu_core.io.tables.references import RIS_RECORD
from pu_core.lists import cut_off, plots
from pu_core.lists.making import Draft, ListRequest
from pu_core.lists.records import ris_bytes
from pu_core.lists.shortlist import Shortlist
from pu_core.preparing.names import find_column
from pu_core.review.card import RowCard
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.studio.base import Undo
from pu_core.studio.sent import SentList, list_file

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from pu_core.studio.run import Run


@dataclass(frozen=True, eq=False)
class Lists:
    run: "Run"
    ranked: Ranking

    most_reasons: ClassVar[int] = MOST_REASONS

    @property
    def results(self) -> Results:
        return self.ranked.results

    def top(self, size: int | None = None, control: float = 0.0) -> Shortlist:
        """The best so many rows, or all if there are fewer; by default 100."""
        return Shortlist(self.ranked, min(100 if size is None else size, len(self.ranked.ranking)), control)

    def draft(self, request: ListRequest) -> Draft:
        if not 0 <= request.n_reasons <= MOST_REASONS:
            raise InputError(
                f"A row can have up to {MOST_REASONS} reasons, and not {request.n_reasons} (--reasons)."
            )
        carried = (find_column(name, self.columns_to_carry()[0]) for name in request.carried)
        return Draft(self.ranked, replace(request, carried=tuple(dict.fromkeys(carried))))

    def make(self, draft: Draft) -> SentList:
        if draft.request.size < 1:
            raise InputError(f"The top {draft.request.size} rows were asked for. Ask for 1 or more.")
        is_new = not Draft(draft.ranked, draft.request).stored_as
        return SentList(self.run.dataset, draft.store(), is_new)

    def save(self, draft: Draft, path: Path, contacts: Path | None) -> SentList:
        """The files are checked first, since a stored list makes its rows rest."""
        reasons = [f"reason {number + 1}" for number in range(draft.request.n_reasons)]
        kind = list_file([*draft.table(0), *reasons])
        check_outputs([(path, kind), (contacts, kind)])
        sent = self.make(draft)
        sent.save(path)
        if contacts:
            sent.save(contacts, only_contacts=True)
        return sent

    def with_verdicts(self, table: pd.DataFrame) -> pd.DataFrame:
        return Verdicts.now(self.results).beside(table)

    def columns_to_carry(self) -> tuple[list[str], list[str]]:
        """All that a list can carry along, and those that it usually does."""
        data, pictures = self.results.spec.data, self.results.model.preprocessor.picture_columns
        columns = [name for name in self.results.table if name not in (data.id, *UNSEEN, *pictures)]
        texts = [name for name in columns if data.features.get(name) == TEXT]
        unused = [name for name in columns if data.role_of(name) == roles.IGNORE and name != data.label]
        return columns, [*texts, *unused][:10]

    def card(self, row: int) -> RowCard:
        """A row with its reasons."""
        return self.results.cache.get("card", row, partial(RowCard.explained, self.results, row))

    def exclude(self, rows: pd.Index, name: str) -> Undo:
        """Keep some of the run's rows off every list of its data set."""
        positions = self.results.positions[rows.sort_values()]
        return self.run.dataset.put(
            exclusion_of(self.results.identity, positions, self.run.workspace.sources(), name)
        )

    def report_bytes(self, shortlist: Shortlist | None = None, goal: float | None = None) -> bytes:
        """It leads with the screening, if there was one, and goes on with any list."""
        from pu_core.report.page import report_bytes

        results, review = self.results, self.run.review(goal=goal)
        reviews, listed = review.now.labels.reviews, StoredLists.of(results.dataset).listed(results.identity)
        was_screened = (reviews.answered & ~reviews.given & ~listed[results.positions]).any()
        return report_bytes(
            self.ranked, shortlist, review.screening() if was_screened or not shortlist else None
        )

    @property
    def has_records(self) -> bool:
        """Whether the data came from a literature search, and so can leave as RIS."""
        return RIS_RECORD in self.results.table

    def ris_bytes(self) -> bytes:
        return ris_bytes(self.ranked)

    def save_records(self, path: str | os.PathLike[str]) -> None:
        """As RIS, with each record's verdict and rank, for a reference manager."""
        check_outputs([(Path(path), RECORDS)])
        write_bytes(Path(path), self.ris_bytes())

    def save_report(self, path: Path, top: int | None = None, goal: float | None = None) -> None:
        if is_ris(path):
            return self.save_records(path)
        check_outputs([(path, REPORT)])
        if not (available := len(self.ranked.ranking)) and (
            top or not len(Verdicts.now(self.results).current)
        ):
            raise InputError("The exclusions leave nobody to list. Remove one on the dashboard's Use page.")
        if top is not None and not 1 <= top <= available:
            raise InputError(f"The top {top} rows were asked for. Ask for 1 to {available:,}.")
        shortlist = self.top(top) if available else None
        write_bytes(path, self.report_bytes(shortlist, goal))
        if top and all(
            each.run_id != self.run.id for each in StoredLists.of(self.results.dataset).all().values()
        ):
            self.make(
                self.draft(ListRequest(top))
            )  # for those who cut their list from the ranking themselves
        return None

    # Where to cut

    @property
    def usual_costs(self) -> tuple[float, float]:
        """Of a missed positive, and of a wasted contact."""
        return cut_off.usual_costs(self.results)

    def costs(self, missed: float, wasted: float) -> pd.Series:
        return cut_off.cost_curve(self.results, missed, wasted)

    def cut_off_for_count(self, count: int) -> float:
        return cut_off.for_count(self.ranked, count)

    def cut_off_for_costs(self, missed: float, wasted: float) -> float:
        return cut_off.for_costs(self.ranked, missed, wasted)

    def flagged_at(self, threshold: float) -> tuple[int, int]:
        return cut_off.flagged_at(self.ranked, threshold)

    # Charts

    def gain_figure(self) -> "Figure":
        return plots.list_gain_figure(*cut_off.list_gain_curve(self.results), self.top().forecast)

    def cost_chart(self, costs: pd.Series) -> Chart:
        basis = Basis.AUDIT if Verdicts.now(self.results).audited else Basis.PRIOR
        reading = f"Missed positives plus wasted contacts. {basis.words.capitalize()}."
        return Chart("What a list would cost", plots.cost_figure(costs), reading)

    def charts_across_priors(self) -> list[Chart]:
        """None unless the task has two priors."""
        results = self.results
        if results.task.has_known_examples:
            return []
        table = results.cache.get("across priors", None, partial(cut_off.across_priors, results))
        return [
            Chart(
                "Best length of the list",
                plots.priors_figure(table, "size", "{:,.0f}"),
                "The cheapest list of unlabeled rows, if the two priors were these. A blank is an "
                "impossible pair.",
            ),
            Chart(
                "Estimated precision",
                plots.priors_figure(table, "precision", "{:.0%}"),
                "Targets among the rows that the model flags. The middle cell is this run's.",
            ),
            Chart(
                "Cost",
                plots.cost_figure(self.costs(*self.usual_costs)).update_layout(height=280),
                "Missed targets plus wasted contacts, at this run's costs. It rests on both priors.",
            ),
        ]
