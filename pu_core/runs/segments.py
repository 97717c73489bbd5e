"""Recall by the values of a column, which shows the kinds of positives that a list favours."""

import numpy as np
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
    known = rows[rows["labeled"] & ~rows.get("loyal", np.False_)]
    caught = known["test_score"] >= rows["test_score"][~rows["labeled"]].quantile(1 - share)
    cells = results.table[column].iloc[known["row"]].set_axis(known.index)
    values = with_kinds(cells.to_frame(), {column: kind_of(cells)})[column].set_axis(known.index)
    if kind_by_type(values) in (NUMBER, DATE) and values.nunique() > _SEGMENTS:
        quarters = pd.qcut(values, 4, labels=False, duplicates="drop")
        ends = [cells[values.groupby(quarters).agg(end)].to_numpy() for end in ("idxmin", "idxmax")]
        names = quarters.map(
            dict(
                enumerate(
                    f"{shortened(str(low))} to {shortened(str(high))}"
                    for low, high in zip(*ends, strict=True)
                )
            )
        )
        names = names[values.sort_values().index]
    else:
        names = cells.groupby(as_keys(cells)).transform("first").replace("", None)
        names = names.where(
            names.isin(names.value_counts().index[:_SEGMENTS]) | names.isna(), "(others)"
        ).sort_values()
    table = (
        caught[names.index].groupby(names.fillna("(blank)"), sort=False).agg(recall="mean", positives="size")
    )
    table[["low", "high"]] = [wilson(*pair) for pair in table.to_numpy()]
    return table


def recall_by_labelling(results: Results, share: float = USUAL_SHARE) -> dict[str, pd.DataFrame]:
    """For each column that, by the user's word, made positives likelier to become known."""
    return {name: recall_by_segment(results, name, share) for name in results.spec.data.labelling_columns}
