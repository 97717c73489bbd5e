"""Recall by the values of a column, which shows the kinds of positives that a list favours."""

import pandas as pd

from pu_core.data.columns import DATE, NUMBER, kind_by_type, kind_of, with_kinds
from pu_core.evaluation.metrics import wilson
from pu_core.explain.reasons.columns import shortened
from pu_core.preparing.cells import as_keys
from pu_core.runs.results import Results

USUAL_SHARE = 0.1
_SEGMENTS = 12


def recall_by_segment(results: Results, column: str, share: float) -> pd.DataFrame:
    """Of the held-out known positives in each segment, those in the top `share`, with 95% intervals."""
    rows = results.test_rows
    known = rows[rows["labeled"] & ~results.labels.loyal[rows.index]]
    caught = known["test_score"] >= rows["test_score"][~rows["labeled"]].quantile(1 - share)
    cells = results.table[column].iloc[known["row"]].set_axis(known.index)
    names = _segments(cells, column).fillna("(blank)")
    table = caught[names.index].groupby(names, sort=False).agg(recall="mean", positives="size")
    table[["low", "high"]] = [wilson(*pair) for pair in table.to_numpy()]
    return table


def _segments(cells: pd.Series, column: str) -> pd.Series:
    """Each cell's segment, in the order to show: a quarter of many numbers or dates, or a common value."""
    values = with_kinds(cells.to_frame(), {column: kind_of(cells)})[column].set_axis(cells.index)
    if kind_by_type(values) in (NUMBER, DATE) and values.nunique() > _SEGMENTS:
        quarters = pd.qcut(values, 4, labels=False, duplicates="drop")
        ends = [cells[values.groupby(quarters).agg(end)].to_numpy() for end in ("idxmin", "idxmax")]
        spans = (f"{shortened(str(low))} to {shortened(str(high))}" for low, high in zip(*ends, strict=True))
        return quarters.map(dict(enumerate(spans)))[values.sort_values().index]
    names = cells.groupby(as_keys(cells)).transform("first").replace("", None)
    is_named = names.isin(names.value_counts().index[:_SEGMENTS]) | names.isna()
    return names.where(is_named, "(others)").sort_values()


def recall_by_labelling(results: Results, share: float = USUAL_SHARE) -> dict[str, pd.DataFrame]:
    """For each column that, by the user's word, made positives likelier to become known."""
    return {name: recall_by_segment(results, name, share) for name in results.spec.data.labelling_columns}
