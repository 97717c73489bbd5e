"""What a model leans on, in the table's own columns. It works for every kind of scorer."""

import itertools
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from pu_core.data.columns import DATE, NUMBER, kind_by_type
from pu_core.data.subsample import at_most
from pu_core.features.table import TablePreprocessor
from pu_core.preparing.columns import prepare
from pu_core.scorers.model import Model

_SAMPLE_ROWS = 300
_GROUP_VALUES = 1_000_000

Score = Callable[[np.ndarray], np.ndarray]  # of prepared rows


def table_preprocessor(model: Model) -> TablePreprocessor:
    """For a model whose preprocessor `has_columns`."""
    assert isinstance(model.preprocessor, TablePreprocessor)
    return model.preprocessor


def importance(model: Model, rows: pd.DataFrame) -> pd.Series:
    """How far the score moves, on average, when a column is shuffled. The strongest comes first."""
    return importance_by(model.scorer.score, table_preprocessor(model), rows)


def importance_by(score: Score, preprocessor: TablePreprocessor, rows: pd.DataFrame) -> pd.Series:
    prepared = preprocessor.transform(rows.iloc[at_most(_SAMPLE_ROWS, len(rows), 0)])
    scores = score(prepared)
    order = np.random.default_rng(0).permutation(len(prepared))
    shuffled = (
        np.where(preprocessor.sources == place, prepared[order], prepared)
        for place in range(len(preprocessor.columns))
    )
    effects = [np.abs(moved - scores).mean() for moved in score_each(score, shuffled)]
    return pd.Series(effects, preprocessor.names).sort_values(ascending=False, kind="stable")


def effect(model: Model, rows: pd.DataFrame, name: str) -> pd.Series:
    """The mean score if every row had each of some usual values in this column."""
    preprocessor = table_preprocessor(model)
    column = rows[name].dropna()
    if kind_by_type(column) in (NUMBER, DATE) and len(column):
        values = column.quantile(np.linspace(0.02, 0.98, 25), interpolation="nearest").drop_duplicates()
    else:
        values = column.value_counts().index[:15].to_series()
    place = preprocessor.names.index(name)
    prepared = preprocessor.transform(rows.iloc[at_most(_SAMPLE_ROWS, len(rows), 0)])
    settings = np.zeros((len(values), preprocessor.width), dtype=np.float32)
    settings[:, preprocessor.sources == place] = prepare([preprocessor.columns[place]], values.to_frame(name))
    variants = (np.where(preprocessor.sources == place, setting, prepared) for setting in settings)
    means = [scores.mean() for scores in score_each(model.scorer.score, variants)]
    return pd.Series(means, pd.Index(values.tolist(), name=name))


def score_each(score: Score, variants: Iterable[np.ndarray]) -> list[np.ndarray]:
    """Small matrices of one shape are scored together, since each call to a blend has a fixed cost."""
    scores: list[np.ndarray] = []
    variants = iter(variants)
    for first in variants:
        group = [first, *itertools.islice(variants, _GROUP_VALUES // first.size)]
        scores += np.split(score(np.concatenate(group)), len(group))
    return scores
