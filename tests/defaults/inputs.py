"""Small synthetic inputs, each with one trap."""

import numpy as np
import pandas as pd

QUICK = "--method biased --prior 0.3 --set rounds=10 --out m.pumodel --ranking r.csv"


def people(n=360, n_known=40):
    """The first `n_known` are known positives, and as many again hide behind them."""
    rng = np.random.default_rng(0)
    truth = np.arange(n) < 2 * n_known
    columns = {name: (rng.normal(size=n) + 1.5 * truth).round(3) for name in ("visits", "spend")}
    ids = [f"C{number:04d}" for number in range(n)]
    return pd.DataFrame({"id": ids, **columns, "known": (np.arange(n) < n_known) * 1})


def with_leak(table):
    return table.assign(delivery_days=np.where(table["known"] == 1, 1 + table.index % 5, np.nan))


def listed(name="r.csv"):
    return pd.read_csv(name, dtype=str).iloc[:, 0].tolist()
