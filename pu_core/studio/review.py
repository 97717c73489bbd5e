"""A review: asking for rows, telling the verdicts, and learning what remains."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pu_core.data.verdicts import POSITIVE, SAMPLED, VERDICTS
from pu_core.datasets.inputs import Inputs
from pu_core.errors import InputError, counted, listing
from pu_core.evaluation.audit import Count
from pu_core.export.outputs import FileKind, check_outputs
from pu_core.export.score_file import write_tables
from pu_core.io.tables.reader import Table
from pu_core.review.answers import (
    IN_CONFLICT,
    LENT_TO,
    Answers,
    batch_table,
    conflict_table,
    has_verdicts,
    is_batch,
    read_answers,
    read_finds,
    read_verdicts,
    readable_cells,
    recorded_in_words,
    true_verdicts,
    verdict_columns,
    verdict_table,
    with_controls_undecided,
)
from pu_core.review.audit import USUAL_SIZE, Audit, AuditPlan, Audits, check_size
from pu_core.review.card import RowCard
from pu_core.review.exchange import Exchange, Message, Reply
from pu_core.review.live_queue import LiveQueue
from pu_core.review.progress import (
    BATCH_SIZE,
    GOAL,
    ReviewProgress,
    check_goal,
    finds_figure,
)
from pu_core.review.screening import Flow, Screening
from pu_core.review.standing import UNNAMED, Agreement
from pu_core.review.team import Loans, Team, taking_turns
from pu_core.review.verdicts import Verdicts
from pu_core.runs.results import Results
from pu_core.studio.base import Undo, public

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from pu_core.studio.run import Run


@dataclass(frozen=True)
class Remaining(Count):
    basis: str  # "audit", "verdicts" or "typical-positives"


@dataclass(frozen=True, eq=False, repr=False)
class Recorded:
    count: int  # of new or changed verdicts
    words: str
    undo: Undo
    report: str = ""  # on how a file's lines were matched
    unmatched: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return f"<Recorded: {self.words}>"


@dataclass(frozen=True, eq=False, repr=False)
class Review:
    """Checking a run's rows. The verdicts belong to its data set, so every later run learns from them."""

    run: "Run"
    live: LiveQueue
    reviewer: str = ""
    goal: float = GOAL  # the share of all positives to find

    def __post_init__(self) -> None:
        check_goal(self.goal)

    def __repr__(self) -> str:
        lines = [f"- {name}: {value}. {basis}." for name, value, basis in self.progress.cards()]
        return "\n".join([f"<Review of {self.run.name!r}>", *lines])

    @property
    def results(self) -> Results:
        return self.live.results

    @property
    def now(self) -> Verdicts:
        return Verdicts.now(self.results)

    @property
    def progress(self) -> ReviewProgress:
        """Once the queue has learned from every verdict."""
        return replace(self.live.current().progress, goal=self.goal)

    @property
    def progress_so_far(self) -> ReviewProgress:
        """At once, while the queue may still be learning."""
        return replace(self.live.progress_so_far(), goal=self.goal)

    @property
    def goal_met(self) -> bool | None:
        """Whether the goal's share of all positives is known or found; None if that is still open."""
        return self.progress.goal_met

    @property
    def remaining(self) -> Remaining:
        """The positives that are still hidden: `value`, `low`, `high`, and the `basis` of that."""
        progress = self.progress
        return Remaining(**vars(progress.remaining), basis=progress.basis)

    def verdicts(self) -> pd.DataFrame:
        """One for each row. That of a row in conflict is "unsure"."""
        return self.run.for_pandas(self.table(self.now.current))

    def plot(self) -> "Figure":
        """The finds against the rows reviewed."""
        now, progress = self.now, self.progress_so_far
        return self.results.cache.get(
            "finds", (now.stamp, progress), lambda: finds_figure(now.finds_by_turn(), progress)
        )

    def table(self, verdicts: pd.DataFrame, with_cells: bool = False) -> pd.DataFrame:
        cells = [readable_cells(self.results, verdicts.index.to_numpy())] if with_cells else []
        return verdict_table(self.results, verdicts, *cells)

    # Asking

    @public
    def ask(self, size: int | None = None, *, audit: bool = False, of_top: int | None = None) -> pd.DataFrame:
        """The next rows to check, each with its ID, an empty `verdict` and `note`, and its own columns.

        They are lent to this reviewer: for a week, or until they are told, nobody else is given them.

        Parameters
        ----------
        size : int, default 50, or 200 for an audit
        audit : bool
            Whether to draw a random sample, which measures what remains, in place of the likeliest rows.
            While an audit is under way, these are its rows without a verdict. A finished one is extended.
        of_top : int, optional
            Instead: 30 random rows of the list of this length, whose verdicts measure its finds.
        """
        return self.run.for_pandas(self.batch(size, audit, of_top)).astype(
            {"verdict": object}
        )  # it may take True

    def batch(self, size: int | None = None, audit: bool = False, of_top: int | None = None) -> pd.DataFrame:
        self._check_size(size, audit)
        if of_top is not None:
            if size or audit or of_top < 1:
                raise InputError("--of-top takes a list's length, and goes without --size and --audit.")
            return self.sample_batch(self.run.lists().top(of_top).sample.due_rows)
        if audit and len(self.plan.rows):
            self.start_audit(size or USUAL_SIZE)
        # Named reviewers share an audit, by each taking so many of its rows.
        return self.due_batch((size if self.reviewer else None) if audit else size or BATCH_SIZE, audit)

    def due_batch(self, size: int | None, audit: bool) -> pd.DataFrame:
        order = None if audit else self.live.current().queue
        with taking_turns(self.results.dataset):
            now = self.now
            due = now.pending_rows
            if order:
                due = np.append(
                    now.for_second(self.reviewer), order.next_rows(self.results, len(order.order))
                )
            rows = Loans(self.results).to_batch(self.reviewer, due, size, len(now.history))
        return batch_table(self.results, rows, self.reviewer)

    def sample_batch(self, due: np.ndarray) -> pd.DataFrame:
        with taking_turns(self.results.dataset):
            loans, n_verdicts = Loans(self.results), len(self.now.history)
            rows = loans.to_batch(self.reviewer, due, None, n_verdicts)
        return batch_table(self.results, rows, self.reviewer, picked=SAMPLED)

    def exchange(self, message: Message) -> Reply:
        """With the card in a browser."""
        return Exchange(self.live, self.reviewer).answer(message)

    def _due(self, size: int, audit: bool) -> np.ndarray:
        return self.now.pending_rows if audit else self.live.current().queue.next_rows(self.results, size)

    @staticmethod
    def _check_size(size: int | None, audit: bool) -> None:
        if size is not None and size < 1:
            raise InputError(f"A batch cannot have {size} rows. Give --size a number from 1.")
        if audit:
            check_size(size or USUAL_SIZE)

    def check_batch_file(self, path: Path, size: int | None, audit: bool, answers: Path | None) -> None:
        """A batch may replace an earlier one, but not one whose verdicts or notes would be lost with it."""

        def is_spent(path: Path) -> bool:
            table = read_answers(path)
            headings = batch_table(
                self.results, np.arange(0), UNNAMED, picked="", **{IN_CONFLICT: ""}
            ).columns
            return set(table.cells) <= set(headings) and self.now.has(self._read(table).verdicts)

        self._check_size(size, audit)
        kind = FileKind("batch whose verdicts and notes are all recorded", is_spent, is_table=True)
        check_outputs([(path, kind)], [answers])

    def save_batch(
        self, path: Path, size: int | None, audit: bool, of_top: int | None = None, conflicts: bool = False
    ) -> int:
        if conflicts and (size or audit or of_top):
            raise InputError("--conflicts writes all of them, and goes without --size, --audit and --of-top.")
        batch = self.conflict_batch() if conflicts else self.batch(size, audit, of_top)
        write_tables([batch], path)
        return len(batch)

    # Telling

    @public
    def tell(self, answers: Any, *, match: str | Sequence[str] = ()) -> Recorded:
        """Record a batch whose column `verdict` is filled in: a DataFrame, or a file's path.

        A verdict is "positive", "negative" or "unsure"; True and False will do too. A blank is passed over.
        `match` names the columns that find its rows, as ``--match`` does, if that is not plain.
        The verdicts are this reviewer's or, without a name, those of whomever the batch was lent to.
        """
        key = (match,) if isinstance(match, str) else tuple(match)
        return self.tell_table(self.read(answers), key, as_lent=not self.reviewer)

    def tell_table(self, table: Table, key: tuple[str, ...], as_lent: bool) -> Recorded:
        verdicts, match = self._read(table, key)
        return self._record(
            Answers(verdicts.rename(columns={LENT_TO: "reviewer"}) if as_lent else verdicts, match)
        )

    def doubt_about(self, table: Table, key: tuple[str, ...] = ()) -> tuple[str, bool] | None:
        """Why a file's verdicts may not be this reviewer's, and whether it says whose they are."""
        verdicts = self._read(table, key).verdicts
        if others := set(verdicts.get(LENT_TO, ())) - {self.reviewer, ""}:
            return f"{table.name} was lent to {listing(sorted(others))}.", True
        if not is_batch(table) or {"settles", "reviewer"} & set(verdicts):
            return None
        given, earlier = verdicts["verdict"], self.now.undoing(verdicts, self.reviewer)["verdict"]
        n_changed = int((given.isin(VERDICTS) & earlier.isin(VERDICTS) & (given != earlier)).sum())
        return (f"{table.name} differs from {n_changed:,} of your verdicts.", False) if n_changed else None

    def _record(self, answers: Answers) -> Recorded:
        recorded, match = self.record(answers.verdicts), answers.match
        return replace(recorded, report=match.report(), unmatched=match.unmatched) if match else recorded

    def read(self, answers: Any) -> Table:
        if isinstance(answers, Table):
            return answers
        return read_answers(Inputs.of(answers).main, self.run.workspace.allowlist)

    def _read(self, table: Table, key: tuple[str, ...] = ()) -> Answers:
        verdicts, match = read_verdicts(self.results, table, key)
        return Answers(
            verdicts if is_batch(table) else with_controls_undecided(self.results, verdicts), match
        )

    def meanings(self, table: Table, key: tuple[str, ...] = ()) -> dict[str, Callable[[], Recorded]]:
        """What a file without a column "verdict" could say, each with the call that records that."""

        def meaning(column: str | None) -> Callable[[], Recorded]:
            return lambda: self._record(read_finds(self.results, table, column, key))

        if has_verdicts(table):
            return {}
        ways = {f"Its column “{name}” has the verdicts": meaning(name) for name in verdict_columns(table)}
        return ways | {f"All its {len(table.cells):,} rows are positive": meaning(None)}

    def record(self, verdicts: pd.DataFrame) -> Recorded:
        """`verdicts` is indexed like `Results.rows`."""
        with taking_turns(self.results.dataset):
            now = self.now
            undo = partial(self.record, now.undoing(verdicts, self.reviewer))
            was_answered, count = now.labels.reviews.answered, now.record(verdicts, self.reviewer)
            loans, judged = Loans(self.results), verdicts[verdicts["verdict"].isin(VERDICTS)]
            loans.release(judged.index[~was_answered[judged.index]].to_numpy(int))
            for name, own in judged.groupby(now.undoing(judged, self.reviewer)["reviewer"].to_numpy()):
                loans.release(own.index.to_numpy(int), name)  # others may hold them for a second verdict
        n_conflicts = int(verdicts.index.isin(self.now.conflict_rows).sum())
        return Recorded(count, recorded_in_words(verdicts, count, n_conflicts), undo)

    def mark(self, rows: pd.Index, verdict: str) -> Recorded:
        """For a row that was settled, this changes or withdraws the settlement."""
        return self.record(
            pd.DataFrame({"verdict": verdict, "settles": rows.isin(self.now.settled_rows)}, rows)
        )

    def answer_from_truth(self, audit: bool) -> tuple[Recorded, str]:
        """Where the true classes are known, they can stand in for a reviewer."""
        verdicts = true_verdicts(self.results, self._due(BATCH_SIZE, audit))
        recorded, hits = self.record(verdicts), (verdicts["verdict"] == POSITIVE).sum()
        self.live.current()
        return recorded, f"By the true classes, {hits:,} of {len(verdicts):,} are positive."

    # The team

    def by(self, reviewer: str) -> "Review":
        return replace(self, reviewer=self.now.spelled(reviewer) if reviewer else "")

    @property
    def team(self) -> Team:
        return Team.of(self.results.dataset)

    @public
    def set_up(
        self,
        *,
        overlap: float | None = None,
        criteria: str | None = None,
        reasons: Sequence[str] | None = None,
    ) -> None:
        """Change what holds for all reviewers of the data set.

        Parameters
        ----------
        overlap : float, optional
            The share of rows that go to two reviewers, who do not see each other's answer.
        criteria : str, optional
            What makes a row positive. It stands beside the dashboard's card.
        reasons : list of str, optional
            Up to nine reasons for a negative verdict. Each has a key on the card.
        """
        tidy = reasons and tuple(dict.fromkeys(filter(None, (" ".join(each.split()) for each in reasons))))
        changes = {"overlap": overlap, "criteria": criteria, "reasons": tidy}
        Team.change(
            self.results.dataset, **{name: each for name, each in changes.items() if each is not None}
        )

    def keep_goal(self, goal: float) -> None:
        check_goal(goal)
        Team.change(self.results.dataset, goal=goal)

    @property
    def has_team(self) -> bool:
        return bool(self.reviewer or any(self.now.reviewers) or self.team.overlap)

    @property
    def agreement(self) -> Agreement:
        """On the rows that two reviewers saw: `rows`, `share`, `kappa`, and the open `conflicts`."""
        return self.now.agreement

    def agreement_in_words(self) -> str:
        noun, waiting = self.results.spec.data.noun, len(self.now.for_second(None))
        more = f"Waiting for a second reviewer: {counted(waiting, noun)}." if waiting else ""
        return f"{self.agreement.in_words(noun)} {more}".strip()

    def screening(self) -> Screening:
        return Screening(Flow.of(self.live.ranked, self.now), self.now, self.progress)

    def conflicts(self) -> pd.DataFrame:
        """A batch of the rows on which reviewers differ, with their answers. To `tell` it settles them."""
        return self.run.for_pandas(self.conflict_batch()).astype({"verdict": object})

    def conflict_batch(self) -> pd.DataFrame:
        return conflict_table(self.results)

    def conflict_cards(self, most: int) -> dict[int, tuple[RowCard, pd.DataFrame]]:
        """The first rows in conflict, each with what was said of it."""
        now = self.now
        rows, said = now.conflict_rows[:most].tolist(), now.voices[now.voices["verdict"].isin(VERDICTS)]
        said = said.assign(reviewer=said["reviewer"].replace("", UNNAMED))
        cards = RowCard.blind(self.results, rows) if rows else {}
        return {row: (card, said.loc[[row]]) for row, card in cards.items()}

    def settle(self, row: int, verdict: str) -> Recorded:
        if row not in self.now.conflict_rows:
            raise InputError("Someone else has just settled this one.")
        return self.record(pd.DataFrame({"verdict": verdict, "settles": True}, [row]))

    def visible_verdicts(self) -> pd.DataFrame:
        """All but those that this reviewer must not see yet, being asked for a second one."""
        return self.now.current.drop(self.now.for_second(self.reviewer))

    def by_reviewer(self) -> pd.DataFrame:
        """How many verdicts of each kind each has given, and how many rows each has out in batches."""
        said, loans = self.now.opinions, Loans(self.results)
        table = pd.crosstab(said["reviewer"].to_numpy(), said["verdict"].to_numpy())
        out = pd.Series(loans.out_in_batches(), dtype=int)
        table = table.reindex(table.index.union(out.index), columns=list(VERDICTS), fill_value=0)
        return table.assign(lent=out.reindex(table.index, fill_value=0)).rename_axis("reviewer", columns=None)

    def claim_unnamed(self) -> Undo:
        """Make the verdicts without a name this reviewer's."""
        log = self.now.log
        return partial(log.sign, "", log.sign(self.reviewer))

    def take_back(self, reviewer: str) -> None:
        """Let others have the rows of someone's batches. Those can still be told."""
        with taking_turns(self.results.dataset):
            Loans(self.results).end_batches(reviewer)

    # Audits

    @property
    def plan(self) -> AuditPlan:
        return AuditPlan.of(self.live.ranked, self.now.labels)

    def promise_in_words(self, size: int | None) -> str:
        if len(self.now.pending_rows):
            return "An audit is under way. These are its rows without a verdict."
        plan = self.plan
        return (
            plan.promise_in_words(size or USUAL_SIZE, self.progress.remaining.value) if len(plan.rows) else ""
        )

    def goal_in_words(self) -> str:
        """What an audit would take to show that the goal is met; nothing if that is settled."""
        progress = self.progress
        is_open = progress.goal_met is None and progress.found and len(self.plan.rows)
        return self.plan.goal_in_words(progress.most_allowed, self.goal) if is_open else ""

    def start_audit(self, size: int) -> None:
        """Unless one is under way."""
        with taking_turns(self.results.dataset):
            if not len(self.now.pending_rows):
                self.plan.start(size, self.now.audits)

    def discard_audit(self, audit: Audit) -> Undo:
        audits = Audits.of(self.results.dataset)
        audits.set_discarded(designs := audits.looks_of(audit), True)
        return partial(audits.set_discarded, designs, False)
