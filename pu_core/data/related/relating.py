"""Adding a related table's features to the main table: by a new recipe, or by one that a model kept."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from pathlib import PurePath

import numpy as np
import pandas as pd

from pu_core.data.attachments.key_finder import NoMatch, WhichKey
from pu_core.data.attachments.keys import Key, key_ids
from pu_core.data.attachments.matching import Matcher, count_with_examples, unmatched_table
from pu_core.data.related.cutoffs import cutoffs_of
from pu_core.data.related.events import Cases, EventFilter, RelatedTable
from pu_core.data.related.recipe import NO_TIME, PositiveEvent, Recipe
from pu_core.data.related.summaries import summarise
from pu_core.errors import InputError, OpenQuestion, counted, listing
from pu_core.io.tables.grid import check_size
from pu_core.preparing.dates import holds_dates
from pu_core.preparing.ids import ids_of, places_of
from pu_core.preparing.names import find_column, match_columns
from pu_core.preparing.pictures import holds_pictures


@dataclass(frozen=True, eq=False)
class Related:
    recipe: Recipe
    features: pd.DataFrame  # indexed like the main table
    report: str
    is_clean: bool
    positives: np.ndarray | None = None
    other_answers: dict[str, str] = field(default_factory=dict)  # to which column holds its times
    unmatched: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class MainTable:
    cells: pd.DataFrame
    id_column: str | None
    cutoff: str | None
    date_order: str | None = None

    def learn(
        self,
        table: RelatedTable,
        id_column: str | None = None,
        time: str | None = None,
        positive_event: PositiveEvent | None = None,
        is_one_of_several: bool = False,
        match: tuple[str, ...] = (),
    ) -> Related:
        """By default the matcher finds the key, and the time is the table's only column of dates."""
        if holds_pictures(table.first):
            raise InputError(f"{table.name} holds images, but a table of events is needed here.")
        key = self._key(table, id_column, match)
        ours = () if key.ours == (self.id_column,) else key.ours
        recipe = Recipe(table.name, key.theirs[0], ours=ours, other_ids=key.theirs[1:])
        table = self._with_one_id(table, recipe)
        columns = table.first.columns
        is_undated = time == NO_TIME and NO_TIME not in columns
        rows = None
        if not time or is_undated:
            rows, table = _if_one_row_each(table, recipe.id)
        if rows is None:
            time = find_column(time, columns) if time and not is_undated else _only_time(table)
            related = self._summarised(table, replace(recipe, time=time), positive_event, learn=True)
        else:
            dated = () if is_undated else _dated_columns(rows.drop(columns=recipe.id))
            recipe = replace(recipe, joined=tuple(columns.drop(recipe.id)), dated=dated)
            related = self._with_one_row_each(rows, table, recipe, positive_event)
        if (is_one_of_several and related.recipe.time) or match_columns(related.features, self.cells):
            prefix = prefix_for(table.name)
            features = related.features.add_prefix(prefix)
            return replace(related, recipe=replace(related.recipe, prefix=prefix), features=features)
        return related

    def _with_one_row_each(
        self, rows: pd.DataFrame, table: RelatedTable, recipe: Recipe, positive_event: PositiveEvent | None
    ) -> Related:
        """It describes the cases, unless a date in it reaches the cut-off. Then its rows are events."""
        if not self._late_rows(rows, recipe).any():
            return self._joined(rows, recipe)
        whole = {"Join it whole: its dates were known before": NO_TIME}
        if len(recipe.dated) > 1:
            raise OpenQuestion(
                f"{table.name} has dates at or after the cut-off. Say which of {listing(recipe.dated)} is "
                f"the time of each row (--events-time, or --events-time none to join it whole).",
                "time_column",
                {name: name for name in recipe.dated} | whole,
            )
        of_events = replace(recipe, time=recipe.dated[0], joined=(), dated=())
        related = self._summarised(table, of_events, positive_event, learn=True)
        why = "Its dates reach the cut-off, so it is not joined whole (--events-time none does that)."
        return replace(related, report=f"{related.report} {why}", other_answers=whole)

    def _our_key(self, recipe: Recipe) -> tuple[str, ...]:
        return tuple(find_column(name, self.cells) for name in recipe.ours or [str(self.id_column)])

    def _ids(self, recipe: Recipe) -> pd.Series:
        return ids_of(self.cells[list(self._our_key(recipe))])

    def _cases(self, recipe: Recipe) -> Cases:
        return Cases(self._ids(recipe), *cutoffs_of(self.cells, self.cutoff, self.date_order))

    def _with_one_id(self, table: RelatedTable, recipe: Recipe) -> RelatedTable:
        """The parts of a key of several become one column, under the name of the first."""
        if not recipe.other_ids:
            return table
        key = Key(self._our_key(recipe), (recipe.id, *recipe.other_ids))

        def joined(cells: pd.DataFrame) -> pd.DataFrame:
            return cells.assign(**{recipe.id: key_ids(cells, self.cells, key)}).drop(
                columns=list(recipe.other_ids)
            )

        return RelatedTable(table.name, map(joined, table.batches()))

    def _late_rows(self, rows: pd.DataFrame, recipe: Recipe) -> np.ndarray:
        late = np.zeros(len(rows), dtype=bool)
        for name in recipe.dated if self.cutoff else ():
            late |= self._cases(recipe).are_late(rows[recipe.id], rows[name])
        return late

    def follow(
        self, table: RelatedTable, recipe: Recipe, positive_event: PositiveEvent | None = None
    ) -> Related:
        names = {theirs: ours for ours, theirs in match_columns(recipe.columns, table.first).items()}
        if lacking := [name for name in recipe.columns if name not in names.values()]:
            raise InputError(
                f"{table.name} lacks {listing(lacking)}, which {recipe.name} had. Add or rename them."
            )
        table = RelatedTable(table.name, (cells.rename(columns=names) for cells in table.batches()))
        table = self._with_one_id(table, recipe)
        if recipe.time:
            return self._summarised(table, recipe, positive_event, learn=False)
        rows = _if_one_row_each(table, recipe.id)[0]
        if rows is None:
            raise InputError(f"{table.name} repeats IDs, but {recipe.name} had one row for each. Keep one.")
        return self._joined(rows, recipe)

    def _key(self, table: RelatedTable, their_id: str | None, match: tuple[str, ...]) -> Key:
        lines = table.first[[find_column(their_id, table.first)]] if their_id and not match else table.first
        named = match_columns([self.id_column], lines).get(self.id_column) if self.id_column else None
        plain = their_id and not match and self.id_column
        try:
            # An event's date is no part of what names its case.
            undated = lines if match or their_id else lines.drop(columns=list(_dated_columns(lines)))
            return (
                Matcher(self.cells, self.id_column, match, may_name_others=True)
                .lines(undated, table.name)
                .key
            )
        except (NoMatch, WhichKey) as error:
            # The first of its batches may hold only others.
            if match or not (named or plain) or (isinstance(error, WhichKey) and not error.is_chance):
                raise
            return Key((str(self.id_column),), (named or lines.columns[0],))

    def _summarised(
        self, table: RelatedTable, recipe: Recipe, positive_event: PositiveEvent | None, learn: bool
    ) -> Related:
        if positive_event and positive_event.column:
            column = match_columns([positive_event.column], table.first).get(positive_event.column)
            positive_event = replace(positive_event, column=column) if column else None
        events = EventFilter(self._cases(recipe), recipe.id, str(recipe.time), positive_event)
        recipe, features, warnings = summarise(table, recipe, events, learn)
        n_active = int(features.iloc[:, 0].count())
        if learn:
            varies = [column.min() != column.max() or column.hasnans for _, column in features.items()]
            features = features.loc[:, varies]
        report = (
            f"{table.name}: {events.report()}. That makes {counted(features.shape[1], 'feature')}; "
            f"{n_active:,} of {len(features):,} rows have events{self._by(recipe)}."
        )
        return Related(
            recipe,
            features.set_axis(self.cells.index),
            " ".join([report, *warnings]),
            is_clean=2 * n_active > len(features) and not warnings,
            positives=events.positives if positive_event else None,
            unmatched=unmatched_table(table.name, events.strangers),
        )

    @staticmethod
    def _by(recipe: Recipe) -> str:
        return f", matched in {listing(recipe.ours)}" if recipe.ours else ""

    def _joined(self, rows: pd.DataFrame, recipe: Recipe) -> Related:
        late = self._late_rows(rows, recipe)
        rows = rows[~late]
        ids = self._ids(recipe)
        places, strangers = (
            places_of(ids, rows[recipe.id]),
            rows[recipe.id][places_of(rows[recipe.id], ids) < 0],
        )
        if not (n_found := int((places >= 0).sum())) and not late.any():
            raise InputError(
                f"No ID in {listing([recipe.id])} of {recipe.name} is in the table. Check which column holds "
                "them (--match)."
            )
        features = rows[list(recipe.joined)].reset_index(drop=True).reindex(places, fill_value="")
        report = (
            f"{recipe.name} has one row for each ID, so it is simply joined: "
            f"{counted(features.shape[1], 'column')} for {n_found:,} of {len(places):,} rows"
            + self._by(recipe)
            + (f", with {count_with_examples(strangers, 'unmatched')}" if len(strangers) else "")
            + (f", without the {late.sum():,} that are dated at or after the cut-off." if late.any() else ".")
        )
        features = features.set_axis(self.cells.index).add_prefix(recipe.prefix)
        return Related(
            recipe,
            features,
            report,
            n_found == len(places),
            unmatched=unmatched_table(recipe.name, strangers),
        )


def prefix_for(name: str) -> str:
    return f"{PurePath(name.removesuffix('.gz')).stem}: "


def _if_one_row_each(table: RelatedTable, id_column: str) -> tuple[pd.DataFrame | None, RelatedTable]:
    """All its rows, or None if an ID repeats; and the table, to be read from its start."""
    batches = table.batches()
    seen = []
    ids: set[str] = set()
    for cells in batches:
        seen.append(cells)
        filled = cells[id_column][cells[id_column] != ""]
        n_before = len(ids)
        ids.update(filled)
        if len(ids) < n_before + len(filled):
            return None, RelatedTable(table.name, itertools.chain(seen, batches))
        check_size(table.name, rows=len(ids), columns=cells.shape[1])
    return pd.concat(seen), RelatedTable(table.name, seen)


def _dated_columns(cells: pd.DataFrame) -> tuple[str, ...]:
    return tuple(name for name, column in cells.items() if holds_dates(column))


def _only_time(table: RelatedTable) -> str:
    dated = _dated_columns(table.first)
    if len(dated) == 1:
        return dated[0]
    found = f"has the dates {listing(dated)}" if dated else "has no column of dates"
    message = f"{table.name} has several rows for an ID, and {found}."
    message += " Say which column has each event's time (--events-time)."
    raise (
        OpenQuestion(message, "time_column", {name: name for name in dated}) if dated else InputError(message)
    )


def paired(recipes: Sequence[Recipe], tables: Sequence[RelatedTable]) -> list[tuple[Recipe, RelatedTable]]:
    """Each recipe with the table that fits it best: by its columns, and then by its name."""
    left = list(tables)
    pairs = []
    for recipe in recipes[: len(tables)]:
        fits = [
            (
                len(match_columns(recipe.columns, table.first)),
                SequenceMatcher(None, recipe.name, table.name).ratio(),
            )
            for table in left
        ]
        pairs.append((recipe, left.pop(fits.index(max(fits)))))
    return pairs
