"""Preparing new data as a model's own was: read with its spellings, and with its related tables."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pu_core.data.related.cutoffs import cutoff_column
from pu_core.data.related.events import RelatedTable
from pu_core.data.related.recipe import Recipe
from pu_core.data.related.relating import MainTable, paired
from pu_core.data.spec import DataSpec
from pu_core.errors import InputError, listing
from pu_core.io.tables.options import ReadOptions
from pu_core.preparing.names import match_columns
from pu_core.records import Record
from pu_core.scorers.model import Model


class _Origin(Record):
    data: DataSpec


def data_of(model: Model) -> DataSpec | None:
    """What a run recorded of its data. A model that was fitted in Python has no such record."""
    try:
        return _Origin.read({"data": model.origin.get("data")}).data
    except ValueError:
        return None


def recipes_of(model: Model) -> tuple[Recipe, ...]:
    return data.related if (data := data_of(model)) else ()


def reading_for(model: Model, reading: ReadOptions) -> ReadOptions:
    own = model.reading
    return replace(reading, id=own.id, spellings=own.spellings, missing=reading.missing or own.missing)


def with_related(
    model: Model, cells: pd.DataFrame, tables: Sequence[RelatedTable], cutoff: str | None
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The rows with the summaries that the model needs; and a note, or else a warning, on each table."""
    data = data_of(model)
    if not (data and data.related):
        return cells, ["This model was trained without events, so they were not used."] if tables else [], []
    if not tables and len(match_columns(model.columns, cells)) == len(model.columns):
        return cells, [], []
    if len(tables) != len(data.related):
        raise InputError(
            f"This model summarises {listing(recipe.name for recipe in data.related)}. Give the new rows' "
            "version of each (--events), and a cut-off."
        )
    # The date of training would ignore everything since, but a column of dates holds for new rows too.
    main = MainTable(cells, data.id, cutoff or cutoff_column(cells, data.cutoff))
    related = [main.follow(table, recipe) for recipe, table in paired(data.related, tables)]
    stale = match_columns([name for each in related for name in each.features], cells).values()
    together = pd.concat([cells.drop(columns=list(stale)), *(each.features for each in related)], axis=1)
    notes, warnings = ([each.report for each in related if each.is_clean == kind] for kind in (True, False))
    return together, notes, warnings
