"""Finding, in any table, the rows that a model trained on."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.identity import RowIdentity
from pu_core.errors import InputError
from pu_core.export.related import data_of
from pu_core.preparing.ids import places_of
from pu_core.scorers.model import Model
from pu_core.workspace.content import ContentStore, table_digest

_MOST_COPIES = 5  # more rows that agree are a common kind of case, which a new row may be too


@dataclass(frozen=True, eq=False)
class TrainedRows:
    """How the rows of a table relate to those that a model trained on."""

    matches: np.ndarray  # for each, its number among the training rows, or -1
    changed: np.ndarray  # marks the others that have the ID of a training row

    @classmethod
    def among(cls, cells: pd.DataFrame, model: Model, training: pd.DataFrame) -> Self:
        """A row is a training row if it agrees with one in every feature, and that is no coincidence."""
        new, old = (_fingerprints(model, each) for each in (cells, training))
        new_ids, old_ids = (RowIdentity(each, model.id_column).ids for each in (cells, training))
        by_name = np.full(len(cells), -1)
        if new_ids is not None and old_ids is not None:
            by_name = places_of(new_ids, old_ids)
        by_place = training.index.get_indexer(cells.index)

        distinct, first, copies = np.unique(old, return_index=True, return_counts=True)
        kind = np.searchsorted(distinct, new).clip(max=len(distinct) - 1)
        is_copy = distinct[kind] == new
        if 2 * len(distinct) < len(old):  # with a few coarse columns, most rows agree with some by chance
            is_copy &= np.array_equal(np.sort(new), np.sort(old))
        else:
            is_copy &= copies[kind] <= _MOST_COPIES
        matches = np.where(is_copy, first[kind], -1)
        same_row = by_place if new_ids is None or old_ids is None else by_name
        matches = np.where((same_row >= 0) & (old[same_row] == new), same_row, matches)
        return cls(matches, (by_name >= 0) & (matches < 0))

    @classmethod
    def of_saved(cls, cells: pd.DataFrame, model: Model, content: ContentStore) -> Self | None:
        """By the table that the model's file names. None if that cannot be known."""
        if not (data := data_of(model)):
            return None
        if re.fullmatch("[0-9a-f]{64}", data.table):  # a file must not name a path
            with suppress(InputError):
                training = content.table(data.table)
                rows = content.dataset(data.unreviewed(), training).rows if data.hiding else slice(None)
                return cls.among(cells, model, training.iloc[rows])
        return (
            cls(np.arange(len(cells)), np.zeros(len(cells), dtype=bool))
            if table_digest(cells) == data.table
            else None
        )


def _fingerprints(model: Model, cells: pd.DataFrame) -> np.ndarray:
    """Of the features as the model reads them, so that another spelling of a file changes nothing."""
    return pd.util.hash_pandas_object(model.preprocessor.typed(cells), index=False).to_numpy()
