"""Six months of a campaign on bank-full, through the commands alone. The true classes are the outcomes.

python -m benchmarks.months --data DIR [--seed N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_MONTHS, _FIRST_ROWS, _NEW_ROWS = 6, 30_000, 3_000
_KNOWN_AT_FIRST, _KNOWN_EACH_MONTH, _OPTING_OUT = 0.3, 0.05, 200


def command(folder: Path, line: str) -> dict[str, Any]:
    environment = os.environ | {"PU_STUDIO_HOME": str(folder / "workspace")}
    words = [sys.executable, "-m", "pu_core.cli", *line.split(), "--json"]
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def simulate(table: pd.DataFrame, folder: Path, seed: int) -> pd.DataFrame:
    """Each month brings new customers and opt-outs, and some positives become known by themselves."""
    rng = np.random.default_rng(seed)
    table = table.drop(columns="duration").iloc[rng.permutation(len(table))].reset_index(drop=True)
    truth = (table.pop("y") == "yes").to_numpy()
    ids = pd.Series([f"C{number:05d}" for number in table.index])
    known = truth & (rng.random(len(table)) < _KNOWN_AT_FIRST)
    barred, months, run_id = np.zeros(len(table), dtype=bool), [], ""
    for month in range(_MONTHS):
        size = _FIRST_ROWS + month * _NEW_ROWS
        table.assign(customer_id=ids, bought=known * 1)[:size].to_csv(folder / "customers.csv", index=False)
        barred[opting_out := rng.choice(size, _OPTING_OUT, replace=False)] = True
        ids[opting_out].rename("customer_id").to_csv(folder / "opt-outs.csv", index=False)
        start = f"refresh {run_id} customers.csv" if run_id else "train customers.csv --label bought"
        run = command(folder, f"{start} --exclude opt-outs.csv --out model.pumodel")
        run_id, hidden = run["run_id"], int((truth & ~known)[:size].sum())
        sent = command(folder, f"list {run_id} --top 500 --control 0.2 --rest 365 --out list.csv")
        listed = pd.read_csv(folder / "list.csv")
        rows, is_act = listed["customer_id"].str[1:].astype(int).to_numpy(), listed["group"] == "act"
        n_wrong = int((barred | known)[rows].sum())
        listed["customer_id"][truth[rows]].to_csv(folder / "converted.csv", index=False)
        result = command(folder, f"outcomes {sent['list_id']} converted.csv")
        gain = is_act.sum() * (truth[rows[is_act]].mean() - truth[rows[~is_act]].mean())
        months.append(
            {
                "hidden": hidden,
                "range": f"{run['hidden']['low']:,.0f} to {run['hidden']['high']:,.0f}",
                "best guess": round(run["hidden"]["value"]),
                "holds": run["hidden"]["low"] <= hidden <= run["hidden"]["high"],
                "wrongly listed": n_wrong,
                "forecast": "{low} to {high}".format(**sent["forecast"]),
                "found": result["act"]["positives"],
                "gain is the groups'": bool(np.isclose(result["gain"]["value"], gain)),
                "its range holds 0": result["gain"]["low"] <= 0 <= result["gain"]["high"],
                "advice": (run.get("old_against_new") or {}).get("advice"),
            }
        )
        barred[rows[is_act]] = True
        known[rows] |= truth[rows]
        known |= truth & (rng.random(len(table)) < _KNOWN_EACH_MONTH)
    return pd.DataFrame(months, range(1, _MONTHS + 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tables/")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.data / "tables" / "bank-full.csv.gz", sep=None, engine="python")
    with tempfile.TemporaryDirectory() as folder:
        print(simulate(table, Path(folder), arguments.seed).to_string())


if __name__ == "__main__":
    main()
