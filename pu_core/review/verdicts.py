"""What has been said of a run's rows, and saying more."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.data.labels import Labels
from pu_core.data.verdicts import (
    AUDIT,
    CLEARED,
    LISTED,
    NOTED,
    POSITIVE,
    QUEUE,
    SAMPLED,
    VERDICTS,
    reviews_of,
    with_converts,
)
from pu_core.datasets.lists import StoredLists
from pu_core.export.score_file import with_columns
from pu_core.review.audit import Audit, Audited, Audits, measuring_design
from pu_core.review.log import VerdictLog, entries_for
from pu_core.review.standing import UNNAMED, Agreement, standings, tidy_reviewer, voice_keys, voices
from pu_core.review.team import Team
from pu_core.runs.results import Results


@dataclass(frozen=True, eq=False)
class Verdicts:
    """A data set's verdicts and audits as of one moment. Its tables are indexed like `Results.rows`."""

    results: Results
    audits: list[Audit]  # of this version of the data, the oldest first
    stamp: tuple[int, ...]  # it changes whenever the verdicts, the audits or the lists' outcomes do

    @classmethod
    def now(cls, results: Results) -> "Verdicts":
        audits = Audits.of(results.dataset).of_version(results.version)
        stamp = (
            VerdictLog.of(results.dataset).size,
            StoredLists.of(results.dataset).stamp,
            *map(hash, audits),
        )
        return results.cache.get("verdicts", stamp, lambda: cls(results, audits, stamp))

    @property
    def log(self) -> VerdictLog:
        return VerdictLog.of(self.results.dataset)

    @cached_property
    def history(self) -> pd.DataFrame:
        """Every line of the log about these rows, the oldest first."""
        return self.results.on_rows(self.log.history(self.results.identity))

    @cached_property
    def voices(self) -> pd.DataFrame:
        return voices(self.history)

    @cached_property
    def opinions(self) -> pd.DataFrame:
        """Each reviewer's own verdicts."""
        voices = self.voices
        return voices[voices["verdict"].isin(VERDICTS) & ~voices["settles"].astype(bool)]

    @cached_property
    def latest(self) -> pd.DataFrame:
        """Where each row stands: a verdict, a note alone, or a control group's outcome."""
        return standings(self.voices)

    @cached_property
    def current(self) -> pd.DataFrame:
        """Those of them that are verdicts."""
        return self.latest[self.latest["verdict"].isin(VERDICTS)]

    @cached_property
    def labels(self) -> Labels:
        """The run's labels, with these verdicts and the audit."""
        results = self.results
        labeled = results.labels.labeled & ~results.merged_finds
        by_position = self.current.set_axis(results.positions[self.current.index])
        converts = np.flatnonzero(StoredLists.of(results.dataset).responses(results.identity)[0])
        if (earlier := results.verdicts_at_training) is not None:  # and those whom only a file calls positive
            converts = np.union1d(converts, earlier.index[earlier["picked"] == LISTED])
        by_position = with_converts(by_position, converts)
        digest = measuring_design(self.audits, results.table.index[by_position.index])
        design = results.cache.get("design", digest, lambda: results.storage.content.optional_table(digest))
        reviews = reviews_of(results.table, results.positions, labeled, by_position, design)
        return replace(results.labels, labeled=labeled, reviews=reviews)

    @cached_property
    def drawn_rows(self) -> np.ndarray:
        """The latest audit's rows, in their turn."""
        positions = self.results.table.index.get_indexer(list(self.audits[-1].rows) if self.audits else [])
        rows = self.results.rows_at(positions).to_numpy()
        return rows[~self.labels.labeled[rows]]

    @property
    def pending_rows(self) -> np.ndarray:
        """Those of them that still wait for a verdict."""
        return self.drawn_rows[~self.labels.reviews.answered[self.drawn_rows]]

    @cached_property
    def audited(self) -> Audited | None:
        """None unless an audit of these rows is finished."""
        return Audited(self.results, self.labels) if self.audits and self.labels.reviews.has_audit else None

    @property
    def audited_model(self) -> Audited | None:
        """An audit that measures the prior and the model's metrics, as Double PU's does not.

        That one counts targets among the unlabeled rows, and leaves open who of the interested is one.
        """
        results = self.results
        return self.audited if results.task.has_known_examples and "test_score" in results.rows else None

    # The team

    @cached_property
    def reviewers(self) -> list[str]:
        return self.history["reviewer"].unique().tolist()

    def spelled(self, name: str) -> str:
        """A reviewer's name as the log has it: letter case makes no second person."""
        name = tidy_reviewer(name)
        known = {each.casefold(): each for each in self.reviewers} | {UNNAMED.casefold(): ""}
        return known.get(name.casefold(), name)

    def notes_of(self, reviewer: str) -> pd.Series:
        voices = self.voices
        return voices["note"][(voices["reviewer"] == reviewer) & ~voices["settles"].astype(bool)]

    @cached_property
    def settled_rows(self) -> pd.Index:
        voices = self.voices
        return voices.index[voices["settles"].astype(bool) & voices["verdict"].isin(VERDICTS)]

    @property
    def conflict_rows(self) -> np.ndarray:
        return self.latest.index[self.latest["conflict"]].to_numpy(int)

    @cached_property
    def agreement(self) -> Agreement:
        return Agreement.of(self.opinions, self.latest, len(self.settled_rows))

    def for_second(self, reviewer: str | None) -> np.ndarray:
        """The rows that wait for a second verdict, which this reviewer, or else someone, can give."""
        team = Team.of(self.results.dataset)
        if not team.overlap:
            return np.empty(0, int)
        single = self.opinions[~self.opinions.index.duplicated(keep=False)]
        rows = single.index[(single["reviewer"] != reviewer) & (single["picked"] != LISTED)]
        rows = rows[~rows.isin(self.settled_rows) & ~self.labels.labeled[rows]]
        return rows[team.goes_to_two(self.results.names(rows))].to_numpy(int)

    # Saying more. `verdicts` has the column `verdict`, and may have `note`, `picked`, `reviewer`, `settles`.

    def record(self, verdicts: pd.DataFrame, reviewer: str = "") -> int:
        """Log those that say something new, and count them. A blank leaves a verdict or a note as it is."""
        before = self.undoing(verdicts, reviewer)
        earlier, note = before["verdict"].replace(CLEARED, NOTED), before["note"]
        verdict = verdicts["verdict"].mask(verdicts["verdict"] == NOTED, earlier)
        if "note" in verdicts:
            note = verdicts["note"].mask(verdicts["note"] == "", note)
        is_new = (verdict.replace(CLEARED, NOTED) != earlier) | (note != before["note"])
        is_new |= before["settles"] & verdicts.index.isin(self.conflict_rows) & verdict.isin(VERDICTS)
        self._append(before.assign(verdict=verdict, note=note, picked=verdicts.get("picked", ""))[is_new])
        return int(is_new.sum())

    def add_events(self, events: pd.DataFrame, reviewer: str, is_sample: bool) -> None:
        """Log what a card sent, in its turn, except for what it has sent before."""
        new = events[~events["event"].isin(self.history["event"]) & ~events["event"].duplicated()]
        self._append(new.assign(reviewer=reviewer, picked=SAMPLED if is_sample else ""))

    def _append(self, lines: pd.DataFrame) -> None:
        """A row that has a verdict stays picked as it was."""
        results = self.results
        results.dataset.check_present()
        if lines.empty:
            return
        usual = np.where(lines.index.isin(self.drawn_rows), AUDIT, QUEUE)
        picked = np.where(lines["picked"].isin([LISTED, SAMPLED]), lines["picked"], usual)
        earlier = self.current["picked"].reindex(lines.index)
        lines = lines.assign(picked=np.where(earlier.isna(), picked, earlier))
        self.log.append(entries_for(results.identity, lines.set_axis(results.positions[lines.index])))

    def undoing(self, verdicts: pd.DataFrame, reviewer: str = "") -> pd.DataFrame:
        """What their authors have said of these rows so far, and so what would take these back."""
        authors = pd.DataFrame(
            {"reviewer": verdicts.get("reviewer", reviewer), "settles": verdicts.get("settles", False)},
            verdicts.index,
        ).fillna({"reviewer": reviewer})
        said = self.voices[["verdict", "note"]].set_axis(voice_keys(self.voices)).astype("str")
        before = said.reindex(voice_keys(authors)).fillna("").set_axis(verdicts.index)
        return authors.assign(verdict=before["verdict"].replace(NOTED, CLEARED), note=before["note"])

    def has(self, verdicts: pd.DataFrame) -> bool:
        """Whether all these verdicts and notes are recorded, by whomever."""
        return all(
            set(verdicts[name][verdicts[name] != ""].items()) <= set(self.voices[name].items())
            for name in ("verdict", "note")
        )

    def beside(self, table: pd.DataFrame) -> pd.DataFrame:
        """Some rows with a last column of verdicts, if the data set has any."""
        said = self.current["verdict"]
        return (
            with_columns(table, said.reindex(table.index, fill_value="").to_frame()) if len(said) else table
        )

    @cached_property
    def queue_hits(self) -> pd.Series:
        """For each row that the model picked in this version of the data, in turn: whether it was a find.

        A file may come back in any order, so the rows of one batch follow the run's scores.
        """
        said, reviews = self.history[self.history["verdict"].isin(VERDICTS)], self.labels.reviews
        first = said[~said.index.duplicated()]
        first = first[(first["picked"] == QUEUE) & (first["version"] == self.results.version)]
        first = first[(reviews.checked & ~reviews.audited)[first.index]]
        batches = (first["time"] != first["time"].shift()).cumsum()
        scores = self.results.ranking_scores[first.index]
        rows = first.index.to_numpy(int)[np.lexsort((-scores, batches))]
        return pd.Series(reviews.positive[rows], rows)

    def finds_by_turn(self) -> pd.DataFrame:
        """By each row's first verdict: the finds so far, and how the row was picked."""
        turns = self.history.index.unique()
        verdicts = self.current.loc[turns[turns.isin(self.current.index)]]
        verdicts = verdicts[~self.labels.labeled[verdicts.index]]
        table = pd.DataFrame(
            {"found": (verdicts["verdict"] == POSITIVE).cumsum(), "picked": verdicts["picked"]}
        )
        return table.set_axis(np.arange(1, len(table) + 1))
