"""Synthetic customers of any number, for the timings."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

N_NUMBERS, N_CATEGORIES = 20, 9


def customers(n_rows: int, seed: int = 0, first: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """An ID and 30 mixed columns, and who would buy: about 7%."""
    rng = np.random.default_rng(seed)
    numbers, codes = rng.normal(size=(N_NUMBERS, n_rows)), rng.integers(60, size=(N_CATEGORIES, n_rows))
    columns: dict[str, pd.Series | np.ndarray] = {
        "customer_id": pd.Series(np.arange(first, first + n_rows)).astype("str").str.zfill(9)
    }
    for place, values in enumerate(numbers):
        shown = np.exp(4 + values).round(2) if place % 2 else np.round(40 + 10 * values)
        columns[f"number_{place}"] = (
            pd.Series(shown).mask(rng.random(n_rows) < 0.03 * (place % 5 == 0)).convert_dtypes()
        )
    for place, values in enumerate(codes):
        names = pd.array(
            [f"{'kind' if place % 2 else 'area'} {code}" for code in "abcdefghijkl"], dtype="str"
        )
        columns[f"category_{place}"] = names.take(values % (3, 5, 12)[place % 3])
    columns["joined"] = pd.array(pd.date_range("2018-01-01", periods=3000).astype("str")).take(
        rng.integers(3000, size=n_rows)
    )
    interest = (
        numbers[:4].sum(axis=0) + numbers[4] * numbers[5] + 1.5 * (codes[0] % 3 == 0) - np.abs(numbers[6])
    )
    return pd.DataFrame(columns), rng.random(n_rows) < expit(1.5 * (interest - 3.8))


def write_customers(path: Path, n_rows: int, batch: int = 250_000) -> None:
    """With the column `bought` for a fifth of those who would, and `true_class`."""
    from pyarrow import Table, csv

    with path.open("wb") as file:
        for first in range(0, n_rows, batch):
            table, truth = customers(min(batch, n_rows - first), first, first)
            bought = truth & (np.random.default_rng(first + 1).random(len(truth)) < 0.2)
            rows = Table.from_pandas(
                table.assign(true_class=truth * 1, bought=bought * 1), preserve_index=False
            )
            csv.write_csv(rows, file, csv.WriteOptions(include_header=first == 0, quoting_style="none"))
