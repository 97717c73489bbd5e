"""What a model leans on, in the table's own columns. It works for every kind of scorer."""

import itertools
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.columns import CATEGORY, DATE, NUMBER, kind_by_type
from pu_core.data.subsample import at_most
from pu_core.errors import InputError, listing
from pu_core.features.columns import prepare
from pu_core.features.table import TablePreprocessor
from pu_core.io.tables.cells import NO, YES, as_key
from pu_core.scorers.combined import safe_logit
from pu_core.scorers.model import Model

MOST_REASONS = 10
_MOST_COLUMNS = 40
_SAMPLE_ROWS = 300
_BATCH_ROWS = 20_000
_GROUP_VALUES = 1_000_000
_SMALLEST_PUSH = 0.01  # in logits


def table_preprocessor(model: Model) -> TablePreprocessor:
    if why := model.preprocessor.no_reasons():
        raise InputError(why)
    assert isinstance(model.preprocessor, TablePreprocessor)
    return model.preprocessor


def _score_each(model: Model, variants: Iterable[np.ndarray]) -> list[np.ndarray]:
    """Small matrices of one shape are scored together, since each call to a blend has a fixed cost."""
    scores: list[np.ndarray] = []
    variants = iter(variants)
    for first in variants:
        group = [first, *itertools.islice(variants, _GROUP_VALUES // first.size)]
        scores += np.split(model.scorer.score(np.concatenate(group)), len(group))
    return scores


def importance(model: Model, rows: pd.DataFrame) -> pd.Series:
    """How far the score moves, on average, when a column is shuffled. The strongest comes first."""
    preprocessor = table_preprocessor(model)
    prepared = preprocessor.transform(rows.iloc[at_most(_SAMPLE_ROWS, len(rows), 0)])
    scores, order = model.scorer.score(prepared), np.random.default_rng(0).permutation(len(prepared))
    shuffled = (
        np.where(preprocessor.sources == place, prepared[order], prepared)
        for place in range(len(preprocessor.columns))
    )
    effects = [np.abs(moved - scores).mean() for moved in _score_each(model, shuffled)]
    return pd.Series(effects, preprocessor.names).sort_values(ascending=False, kind="stable")


def effect(model: Model, rows: pd.DataFrame, name: str) -> pd.Series:
    """The mean score if every row had each of some usual values in this column."""
    preprocessor, column = table_preprocessor(model), rows[name].dropna()
    if kind_by_type(column) in (NUMBER, DATE) and len(column):
        values = column.quantile(np.linspace(0.02, 0.98, 25), interpolation="nearest").drop_duplicates()
    else:
        values = column.value_counts().index[:15].to_series()
    place = preprocessor.names.index(name)
    prepared = preprocessor.transform(rows.iloc[at_most(_SAMPLE_ROWS, len(rows), 0)])
    settings = np.zeros((len(values), preprocessor.width), dtype=np.float32)
    settings[:, preprocessor.sources == place] = prepare([preprocessor.columns[place]], values.to_frame(name))
    variants = (np.where(preprocessor.sources == place, setting, prepared) for setting in settings)
    means = [scores.mean() for scores in _score_each(model, variants)]
    return pd.Series(means, pd.Index(values.tolist(), name=name))


def _pushes(model: Model, prepared: np.ndarray, places: list[int]) -> np.ndarray:
    """How much each row's logit would fall if one of these columns were typical instead."""
    preprocessor = table_preprocessor(model)
    typical, logits = (
        preprocessor.transform(preprocessor.typical_row())[0],
        safe_logit(model.scorer.score(prepared)),
    )
    owns = [preprocessor.sources == place for place in places]
    return logits[:, None] - safe_logit(
        np.column_stack(_score_each(model, (np.where(own, typical, prepared) for own in owns)))
    )


def reasons(model: Model, rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """For each row, the columns that raise its score most. They describe resemblance, not cause."""
    if not 1 <= count <= MOST_REASONS:
        raise InputError(f"{count} reasons a row were asked for. Ask for 1 to {MOST_REASONS}.")
    headings = [f"reason {rank + 1}" for rank in range(count)]
    if rows.empty:
        return pd.DataFrame(columns=headings, index=rows.index, dtype="str")
    preprocessor = table_preprocessor(model)
    cells, typed = preprocessor.select(rows), preprocessor.typed(rows)
    names = (
        preprocessor.names
        if len(preprocessor.names) <= _MOST_COLUMNS
        else importance(model, typed).index[:_MOST_COLUMNS]
    )
    places = [preprocessor.names.index(name) for name in names]
    batches = (typed.iloc[start : start + _BATCH_ROWS] for start in range(0, len(typed), _BATCH_ROWS))
    pushes = np.vstack([_pushes(model, preprocessor.transform(batch), places) for batch in batches])
    order = np.argsort(-pushes, axis=1, kind="stable")[:, :count]
    texts = np.full((len(rows), count), "", dtype=object)
    for number, place in enumerate(places):
        at, ranks = np.nonzero((order == number) & (pushes[:, [number]] > _SMALLEST_PUSH))
        texts[at, ranks] = _sentences(preprocessor.columns[place], cells.iloc[:, place], at)
    return pd.DataFrame(texts, rows.index, headings, dtype="str")


def _sentences(column: Any, cells: pd.Series, at: np.ndarray) -> list[str]:
    values = [
        value if as_key(value) else "blank" for value in cells.iloc[at].astype("str").fillna("").tolist()
    ]
    if column.kind not in (NUMBER, CATEGORY, DATE):
        return [f"{column.name} reads {listing([value])}" for value in values]
    typical = column.typical or "blank"
    if column.kind == NUMBER:
        typical, values = _shortened(f"{column.typical:.10g}"), list(map(_shortened, values))
    if typical in ("0", "1") and {as_key(value) for value in values} <= {*YES[1:], *NO[1:], "blank"}:
        typical = "yes" if typical == "1" else "no"
    elif column.kind == CATEGORY:  # the model knows it in lower case
        typical = next(
            (cell for cell in cells.head(1000).astype("str").fillna("") if as_key(cell) == typical), typical
        )
    return [f"{column.name} is {value}; typical is {typical}" for value in values]


def _shortened(number: str) -> str:
    """Cut a long tail of decimals. Any other cell stays as the user wrote it.

    >>> [_shortened(text) for text in ("3.2450722", "-0.00037786", "1234.5678", "19.99", "1.234,50", "1.234")]
    ['3.25', '-0.000378', '1234.57', '19.99', '1.234,50', '1.234']
    """
    if not (match := re.fullmatch(r"(-?\d+)([.,])(\d{4,})", number)):
        return number
    value = float(f"{match[1]}.{match[3]}")
    short = f"{value:.2f}" if abs(value) >= 1 else np.format_float_positional(value, 3, fractional=False)
    return short.replace(".", match[2])
