"""From a request to a stored list. Asking twice gives the list that is there."""

import hashlib
import secrets
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.data.label_columns import find_positives
from pu_core.datasets.building import Build
from pu_core.datasets.folders import tidy_name
from pu_core.datasets.lists import StoredList, StoredLists
from pu_core.errors import InputError
from pu_core.lists.shortlist import Shortlist
from pu_core.preparing.ids import places_of, present_ids
from pu_core.review.log import VerdictLog
from pu_core.runs.ranking import Ranking

_SAME_JOB = timedelta(hours=20)  # a job that runs again sooner was cut short; a daily one comes later


@dataclass(frozen=True)
class ListRequest:
    size: int  # to act on
    control: float = 0.0
    name: str = ""
    rest: float = 0  # days
    carried: tuple[str, ...] = ()
    n_reasons: int = 0
    length: int | None = None  # as in `Shortlist`
    with_interested: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.control < 1:
            raise InputError(f"A control group is a share such as 0.2, and not {self.control:g} (--control).")
        if not self.rest >= 0:
            raise InputError(f"Nobody can rest for {self.rest:g} days. Give 0 or more (--rest).")


@dataclass(frozen=True, eq=False)
class Draft:
    """The list that a request would give now."""

    ranked: Ranking
    request: ListRequest

    @property
    def lists(self) -> StoredLists:
        return StoredLists.of(self.ranked.results.dataset)

    @cached_property
    def _digest(self) -> str:
        ranked = self.ranked
        asked = repr(
            (ranked.results.run.id, ranked.threshold, replace(self.request, rest=float(self.request.rest)))
        )
        return hashlib.sha256(asked.encode(errors="replace") + ranked.excluded.tobytes()).hexdigest()[:20]

    @cached_property
    def stored_as(self) -> str | None:
        """The ID of the list that this request has just made."""
        same = {key: each for key, each in self.lists.all().items() if each.request == self._digest}
        return next((key for key, each in same.items() if datetime.now(UTC) - each.made < _SAME_JOB), None)

    @cached_property
    def shortlist(self) -> Shortlist:
        results, request, lists = self.ranked.results, self.request, self.lists
        converted, missed = lists.responses(results.identity)
        off = (
            converted
            | _known_since(self.ranked)
            | lists.resting(results.identity, request.rest, self.stored_as)
        )
        kept_off = tuple(results.rows_at(np.flatnonzero(off)).unique().tolist())
        ranked = self.ranked
        if kept_off:
            ranked = results.cache.get(
                "rested", (ranked, kept_off), lambda: replace(self.ranked, kept_off=kept_off)
            )
        size = min(request.size, len(ranked.ranking))
        return Shortlist(
            ranked, size, request.control, request.length, request.with_interested, missed[results.positions]
        )

    def store(self) -> str:
        results = self.ranked.results
        results.dataset.check_present()
        with self.lists.locked():
            now = Draft(self.ranked, self.request)  # another job may have been first
            if now.stored_as:
                return now.stored_as
            if not len(now.shortlist.rows):
                raise InputError("Nobody is left to list: all are excluded, resting, or known by now.")
            now._stored().save(self.lists.path_of(list_id := secrets.token_hex(8)))
            return list_id

    def table(self, top: int | None = None) -> pd.DataFrame:
        return self.shortlist.table(self.request.n_reasons, self.request.carried, top)

    def _stored(self) -> StoredList:
        shortlist, results, now = self.shortlist, self.ranked.results, datetime.now(UTC)
        identity, positions = results.identity, results.positions[shortlist.rows.index]
        has_ids = identity.ids is not None and (present_ids(identity.names.iloc[positions]) != "").to_numpy()
        _, low, high = shortlist.forecast.finds if shortlist.n_unlabeled else (0, 0, 0)
        n_interested = len(positions) - shortlist.n_unlabeled  # any of them may convert
        usual = f"Top {int((~shortlist.is_control).sum()):,} of {now.astimezone():%d %b %Y, %H:%M}"
        return StoredList(
            time=now.isoformat(),
            run_id=results.run.id,
            run_name=results.run.name(),
            version=identity.version,
            ids=np.where(has_ids, identity.names.iloc[positions].astype(str), "").tolist(),
            places=identity.places[positions].tolist(),
            control=np.flatnonzero(shortlist.is_control).tolist(),
            finds=(float(low), float(high) + n_interested),
            by_audit=bool(shortlist.n_unlabeled and shortlist.forecast.audit_size),
            n_verdicts=len(VerdictLog.of(results.dataset).entries()),
            name=tidy_name(self.request.name) or usual,
            version_name=results.spec.data.name,
            request=self._digest,
            table=results.storage.content.add_table(self.table().reset_index(drop=True)),
            cells=results.spec.data.table,
            id_column=identity.id_column,
        )


def _known_since(ranked: Ranking) -> np.ndarray:
    """Mark the rows that a later version of the data knows as positive, for a list by an earlier run."""
    results, definition = ranked.results, ranked.results.dataset.definition()
    identity = results.identity

    def find() -> np.ndarray:
        build = Build("", definition, results.storage.content)
        spec, later = build.assigned.spec, build.identity
        if later.ids is None or identity.ids is None:
            return np.zeros(len(identity.cells), dtype=bool)
        known = find_positives(later.cells[spec.label], spec.positive, build.unlabeled)
        return places_of(identity.ids, later.ids[known]) >= 0

    is_later = definition.version > results.spec.version_number
    if (
        not is_later
        or results.spec.data.hiding
        or not results.task.has_known_examples
        or identity.content_column
    ):
        return np.zeros(len(identity.cells), dtype=bool)
    return results.cache.get("known since", definition, find)
