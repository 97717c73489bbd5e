"""Finding the key that ties a second file to a table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from pu_core.data.attachments.keys import (
    WHOLE,
    Columns,
    Key,
    Lookup,
    chance_of,
    counts_rows,
    holds_decimals,
    integers,
    is_beyond_chance,
    key_ids,
    sorts_in,
    top_ids,
)
from pu_core.data.roles import MARKS
from pu_core.errors import InputError, OpenQuestion, listing
from pu_core.preparing.ids import ids_of, present_ids, words_of
from pu_core.preparing.names import find_column, match_columns

_MOST_PARTS = 4


class NoMatch(InputError):
    """A file names no row of the table."""


class WhichKey(OpenQuestion):
    """Its answers are values of --match."""

    def __init__(self, message: str, keys: Iterable[Key], is_chance: bool = False) -> None:
        super().__init__(message, "match", {f"Match by {key.in_words()}": key.option for key in keys})
        self.is_chance = is_chance


@dataclass(eq=False)
class KeyFinder:
    """`lines` are the file's, under its headings or under their numbers."""

    table: Columns
    lines: pd.DataFrame
    name: str
    may_name_others: bool = False  # as a list of everyone who ever opted out does
    _lookups: dict[Key, Lookup] = field(default_factory=dict)

    def lookup(self, ours: Sequence[str], theirs: Sequence[str]) -> Lookup:
        key = Key(tuple(ours), tuple(theirs))
        if key not in self._lookups:
            wanted = present_ids(key_ids(self.lines, self.table.cells, key))
            self._lookups[key] = Lookup(key, self.table.index(key.ours), wanted)
        return self._lookups[key]

    @cached_property
    def _named(self) -> dict[str, str]:
        return match_columns(self.table.top.columns, self.lines.columns)

    def find(self) -> list[Lookup]:
        """The key, and then any others that agree with it."""
        tried: list[Lookup] = []
        fits: list[Lookup] = []
        for names in (
            [*self.table.ids, *self._named],
            self.table.top.columns,
        ):  # the second seldom has to be searched
            tried = [each for each in self._singles(dict.fromkeys(names)) if each.count]
            fits = [each for each in tried if self._fits(each)]
            several = None if any(each.is_unique and each.share >= 0.5 for each in fits) else self._several
            if several and all(2 * (several.places >= 0).sum() >= (each.places >= 0).sum() for each in fits):
                return [several]
            if any(each.share >= 0.5 for each in fits):
                break
        if not fits:
            raise self._refusal(tried)
        return self._agreeing(self._preferred(fits))

    def chosen(self, answers: Sequence[str]) -> Lookup:
        """By COLUMN or COLUMN=THEIR_COLUMN. The user's word needs no test."""
        ours, theirs = [], []
        for answer in answers:
            name, _, heading = (
                (answer, "", "") if match_columns([answer], self.table.cells) else answer.partition("=")
            )
            ours.append(column := find_column(name, self.table.cells.columns.difference(MARKS, sort=False)))
            if heading:
                theirs.append(find_column(heading, self.lines, f"column of {self.name} called"))
            else:
                others = [each for each in self.lines if each not in theirs] or list(self.lines)
                best = self._named.get(column) or max(others, key=lambda each: self._merit(column, each))
                theirs.append(best)
        if len(set(theirs)) < len(theirs) or len(set(ours)) < len(ours):
            raise InputError(f"{self.name} needs a column of its own for each of {listing(ours)} (--match).")
        if not (lookup := self.lookup(ours, theirs)).count:
            raise self._nothing(lookup.key)
        return lookup

    def tried(self) -> list[Lookup]:
        """The keys that were tried under the same heading, or on an ID column."""
        return [
            each for each in self._lookups.values() if each.is_named or each.key.ours[0] in self.table.ids
        ]

    def fullest(self) -> Lookup | None:
        """The pair of columns with the most IDs in common, whatever chance would give."""
        for names in (self.table.ids, self.table.top.columns):
            if found := [each for each in self._singles(names) if each.count]:
                return max(found, key=lambda each: (not counts_rows(each.wanted), each.count))
        return None

    def _merit(self, ours: str, theirs: str) -> tuple[bool, int]:
        count = self.lookup([ours], [theirs]).count
        return bool(count) and not counts_rows(self.lines[theirs]), count

    def _singles(self, names: Iterable[str]) -> Iterator[Lookup]:
        for ours in filter(self.table.may_name_rows, names):
            own = sorts_in(self.table.cells[ours])
            for theirs, sorts in self._sorts.items():
                if own & sorts or self._named.get(ours) == theirs:
                    yield self.lookup([ours], [theirs])

    @cached_property
    def _sorts(self) -> dict[str, set[str]]:
        return {name: sorts_in(column) for name, column in self.lines.items()}

    def _fits(self, lookup: Lookup) -> bool:
        """Whether chance cannot explain what it finds."""
        (ours,), (theirs,) = lookup.key.ours, lookup.key.theirs
        is_id, found = ours in self.table.ids, pd.Series(lookup.hits.index[lookup.hits])
        if (numbers := lookup.numbers) is None:
            are_words = not found.str.contains(r"[\d@]").any()
            return is_id or lookup.share >= 0.5 or (lookup.is_named if are_words else lookup.is_unique)
        if self.lines.shape[1] > 1 and not lookup.is_named and counts_rows(self.lines[theirs]):
            return False
        own = lookup.index.loose
        chances = chance_of(numbers.index.to_numpy(), integers(own[own.str.fullmatch(WHOLE)]))
        if is_beyond_chance(int(numbers.sum()), len(numbers), chances.mean()):
            return True
        # Where nearly every number is an ID, only the heading, the spelling or the range can tell.
        words, heading = set(words_of(ours)), set(words_of(theirs))
        is_alike = lookup.is_named or (is_id and bool(heading) and (heading <= words or words <= heading))
        is_padded = found.str.match(r"0\d").any() and lookup.is_spelled_alike
        if (is_alike or is_padded) and (is_id or lookup.is_unique):
            return self.may_name_others or numbers.mean() >= 0.5
        return is_id and numbers.mean() >= 2 / 3 and numbers[chances > 0].mean() >= 0.9

    @cached_property
    def _several(self) -> Lookup | None:
        """The fewest columns of both files that together tell the table's rows apart."""
        pairs = self._named | self._paired_by_values()
        labels = [name for name in pairs if not holds_decimals(self.table.top[name])]
        for names in (labels, list(pairs)):  # a place may be named by its coordinates
            parts: list[str] = []
            while len(parts) < min(len(names), _MOST_PARTS):
                others = [name for name in names if name not in parts]
                parts.append(max(others, key=lambda name: self._distinct_share([*parts, name])))
                if len(parts) > 1 and self._distinct_share(parts) >= 0.9:
                    parts.sort(key=self.table.top.columns.get_loc)
                    lookup = self.lookup(parts, [pairs[name] for name in parts])
                    is_enough = lookup.share >= 0.5 or (self.may_name_others and lookup.is_named)
                    if lookup.count and is_enough and lookup.is_unique:
                        return lookup
        return None

    def _distinct_share(self, names: list[str]) -> float:
        return 1 - float(self.table.top[names].duplicated().mean())

    def _paired_by_values(self) -> dict[str, str]:
        """Under other headings, or none, a column of names still shows which of ours it is."""
        ours = [
            name
            for name, column in self.table.top.items()
            if name not in self._named and top_ids(column).str.contains(r"[^\d.,+-]").mean() > 0.5
        ]
        theirs = [name for name in self.lines if name not in self._named.values()]
        if len(self._named) + min(len(ours), len(theirs)) < 2:
            return {}
        pairs = {}
        for heading in theirs:
            fitting = [
                name
                for name in ours
                if sorts_in(self.table.top[name]) & self._sorts[heading]
                and (each := self.lookup([name], [heading])).share > 0.6
                and each.count > 1
            ]
            if len(fitting) == 1:
                pairs[fitting[0]] = heading
        return pairs

    def _preferred(self, fits: list[Lookup]) -> list[Lookup]:
        """The best first, without those that a heading or the choice of an ID column rules out."""
        most = max(each.count for each in fits)
        strong = [each for each in fits if 2 * each.count >= most]
        for is_better in (
            lambda each: each.is_unique or each.key.ours[0] in self.table.ids,
            lambda each: each.is_named,
        ):
            strong = list(filter(is_better, strong)) or strong
        for columns in ([self.table.id_column], self.table.ids):
            taken = {each.key.theirs: each.count for each in strong if each.key.ours[0] in columns}
            strong = [
                each
                for each in strong
                if each.key.ours[0] in columns or 0.9 * each.count > taken.get(each.key.theirs, 0)
            ]
        strong.sort(
            key=lambda each: (
                each.key.ours[0] != self.table.id_column,
                each.key.ours[0] not in self.table.ids,
                -each.count,
            )
        )
        best = strong[0]
        rivals = [each for each in strong[1:] if best.disagrees_with(each)]
        if rivals:
            raise WhichKey(
                f"{self.name} can be matched by {best.key.in_words()}, or by {rivals[0].key.in_words()}, and "
                f"these name different rows. Say which counts (--match {best.key.option[0]}, or --match "
                f"{rivals[0].key.option[0]}).",
                [each.key for each in (best, *rivals[:3])],
            )
        return [best, *(each for each in fits if each is not best)]

    @staticmethod
    def _agreeing(fits: list[Lookup]) -> list[Lookup]:
        best, *others = fits
        return [
            best,
            *(each for each in others if each.is_named and each.is_unique and not best.disagrees_with(each)),
        ]

    def _refusal(self, tried: list[Lookup]) -> InputError:
        doubtful = [each for each in tried if each.is_named or each.key.ours[0] in self.table.ids]
        if doubtful:
            best = max(doubtful, key=lambda each: (each.is_named, not counts_rows(each.wanted), each.count))
            return WhichKey(
                f"Only {best.count:,} of the {len(best.hits):,} IDs in {self.name} are in "
                f"{listing(best.key.ours)}, and chance explains as many. If these are the same IDs, say so "
                f"(--match {best.key.option[0]}).",
                [best.key],
                is_chance=True,
            )
        for column, heading in self._named.items():
            if (
                not self.table.may_name_rows(column)
                and (coarse := self.lookup([column], [heading])).share > 0.5
            ):
                return WhichKey(
                    f"{self.name} has only {listing([column])} to go by, and its values name many rows. "
                    f"Add a column that tells them apart, or say that they all count (--match {column}).",
                    [coarse.key],
                )
        ours = self.table.ids[:1] or list(self._named)[:1] or [self.table.top.columns[0]]
        theirs = self._named.get(ours[0]) or max(self.lines, key=lambda name: self.lines[name].nunique())
        return self._nothing(Key(tuple(ours), (theirs,)), " or names rows in another column")

    def _nothing(self, key: Key, also: str = "") -> NoMatch:
        theirs, ours = (
            ids_of(each.head(20)) for each in (self.lines[list(key.theirs)], self.table.cells[list(key.ours)])
        )
        return NoMatch(
            f"Nothing that {self.name} lists ({listing(top_ids(theirs).head(3))}) is in {listing(key.ours)} "
            f"({listing(ours.head(3))}){also}. Check that both files use the same IDs, and which columns "
            "hold them (--match)."
        )
