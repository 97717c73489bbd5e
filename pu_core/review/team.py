"""What a data set's reviewers have agreed on, and which rows each of them holds."""

import secrets
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from filelock import FileLock

from pu_core.datasets.store import LOANS, DatasetFolder
from pu_core.errors import InputError
from pu_core.files import writing
from pu_core.records import Record
from pu_core.runs.results import Results

TAB_SECONDS = 5 * 60  # an open card renews its loan
BATCH_DAYS = 7
MOST_REASONS = 9  # a key for each


@contextmanager
def taking_turns(dataset: DatasetFolder) -> Iterator[None]:
    """Among all threads and processes that review it."""
    dataset.check_present()
    with writing(dataset.folder), FileLock(dataset.folder / "review.lock").acquire(poll_interval=0.01):
        yield


class Team(Record):
    """team.json"""

    criteria: str = ""
    reasons: tuple[str, ...] = ()  # for a negative verdict
    overlap: float = 0.0  # the share of rows that go to two reviewers
    goal: float | None = None

    @classmethod
    def of(cls, dataset: DatasetFolder) -> Self:
        path = dataset.folder / "team.json"
        try:
            return cls.read(path.read_bytes()) if path.exists() else cls()
        except ValueError as error:
            raise InputError(f"{path} is damaged. Delete it, and set up the team again.") from error

    @classmethod
    def change(cls, dataset: DatasetFolder, **changes: Any) -> None:
        with taking_turns(dataset):
            team = cls(**vars(cls.of(dataset)) | changes)
            if not 0 <= team.overlap <= 1:
                raise InputError(
                    f"Give a share from 0 to 1, such as 0.2, and not {team.overlap:g} (--overlap)."
                )
            if len(team.reasons) > MOST_REASONS:
                raise InputError(f"Give at most {MOST_REASONS} reasons: one for each of the keys 1 to 9.")
            team.save(dataset.folder / "team.json")

    def goes_to_two(self, names: pd.Series) -> np.ndarray:
        """By each row's name alone: not by its first verdict, nor by the run that shows it."""
        return pd.util.hash_array(names.astype(str).to_numpy(object)) / 2**64 < self.overlap


class Loan(Record):
    reviewer: str
    version: str
    rows: list[int]  # as the table's index names them
    until: float
    is_batch: bool
    n_verdicts: int  # the length of the log when it was made

    def is_to(self, reviewer: str) -> bool:
        return self.reviewer.casefold() == reviewer.casefold()


@dataclass(frozen=True)
class Loans:
    """A file for each open card and each downloaded batch. Make and change it while `taking_turns`."""

    results: Results

    @property
    def folder(self) -> Path:
        return self.results.dataset.folder / LOANS

    @cached_property
    def by_holder(self) -> dict[str, Loan]:
        """Those of this version of the data. A batch stays after its time, as having been passed over."""
        loans = {}
        for path in self.folder.glob("*.json"):
            with suppress(OSError, ValueError):
                loan = Loan.read(path.read_bytes())
                if not loan.is_batch and loan.until < time.time() - TAB_SECONDS:
                    path.unlink()
                elif loan.version == self.results.version:
                    loans[path.stem] = loan
        return loans

    @property
    def running(self) -> dict[str, Loan]:
        return {holder: loan for holder, loan in self.by_holder.items() if loan.until > time.time()}

    def marks(self, loans: Sequence[Loan]) -> np.ndarray:
        """Mark the run's rows that these hold."""
        results, marks = self.results, np.zeros(len(self.results.rows), dtype=bool)
        rows = results.rows_for(results.table.index.get_indexer([row for loan in loans for row in loan.rows]))
        marks[rows[rows >= 0]] = True
        return marks

    def to_tab(self, tab: str, reviewer: str, due: np.ndarray, held: list[int], wanted: int) -> list[int]:
        """The rows that a card may show, in the order of `due`: those that it can keep, and enough others.

        It is given its reviewer's own batch only when nothing else is left.
        """
        others = {holder: loan for holder, loan in self.running.items() if holder != tab}
        own_batches = [loan for loan in others.values() if loan.is_batch and loan.is_to(reviewer)]
        is_taken = self.marks(list(others.values()))
        if is_taken[due].all():
            is_taken = self.marks([loan for loan in others.values() if loan not in own_batches])
        free = due[~is_taken[due]]
        is_lent = np.isin(free, held)
        is_lent[: min(wanted, 2)] = True  # so that what the queue has just learned is soon seen
        is_lent[np.flatnonzero(~is_lent)[: max(wanted - is_lent.sum(), 0)]] = True
        self._put(tab, reviewer, free[is_lent], time.time() + TAB_SECONDS)
        return free[is_lent].tolist()

    def to_batch(self, reviewer: str, due: np.ndarray, size: int | None, n_verdicts: int) -> np.ndarray:
        """A reviewer's own earlier batches and cards give way to it."""
        is_taken = self.marks([loan for loan in self.running.values() if not loan.is_to(reviewer)])
        rows = due[~is_taken[due]][:size]
        self.release(rows)
        self._put(secrets.token_hex(8), reviewer, rows, time.time() + BATCH_DAYS * 86400, n_verdicts)
        return rows

    def release(self, rows: np.ndarray, reviewer: str | None = None) -> None:
        """From every loan, or from one reviewer's."""
        names = set(self._names(rows))
        for holder, loan in self.by_holder.items():
            if (reviewer is None or loan.is_to(reviewer)) and not names.isdisjoint(loan.rows):
                kept = [row for row in loan.rows if row not in names]
                self._save(holder, loan.model_copy(update={"rows": kept}))

    def end_batches(self, reviewer: str) -> None:
        for holder, loan in self.running.items():
            if loan.is_batch and loan.is_to(reviewer):
                self._save(holder, loan.model_copy(update={"until": 0.0}))

    def out_in_batches(self) -> Counter[str]:
        """How many rows each reviewer has."""
        counts: Counter[str] = Counter()
        for loan in self.running.values():
            counts[loan.reviewer] += len(loan.rows) * loan.is_batch
        return +counts

    def passed_over(self, n_verdicts: int) -> np.ndarray:
        """Mark the rows of the batches that were still out when later verdicts came."""
        loans = self.by_holder.values()
        return self.marks([loan for loan in loans if loan.is_batch and loan.n_verdicts < n_verdicts])

    def _names(self, rows: np.ndarray) -> list[int]:
        return self.results.table.index[self.results.positions[rows]].tolist()

    def _put(self, holder: str, reviewer: str, rows: np.ndarray, until: float, n_verdicts: int = -1) -> None:
        loan = Loan(
            reviewer=reviewer,
            version=self.results.version,
            rows=self._names(rows),
            until=until,
            is_batch=n_verdicts >= 0,
            n_verdicts=n_verdicts,
        )
        self._save(holder, loan)

    def _save(self, holder: str, loan: Loan) -> None:
        path, self.by_holder[holder] = self.folder / f"{holder}.json", loan
        self.folder.mkdir(exist_ok=True)
        loan.save(path) if loan.rows else path.unlink(missing_ok=True)
