"""How fast `pu-studio serve` answers with the default model of bank-full, to a client on the same computer.

python -m benchmarks.serving --data DIR
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.months import command


def seconds(address: str, bodies: list[bytes]) -> np.ndarray:
    connection, times = HTTPConnection(address), [time.perf_counter()]
    for body in bodies:
        connection.request("POST", "/score", body)
        answer = connection.getresponse()
        if (content := answer.read()) and answer.status != 200:
            raise RuntimeError(content)
        times.append(time.perf_counter())
    return np.diff(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tables/")
    table = pd.read_csv(parser.parse_args().data / "tables" / "bank-full.csv.gz", sep=None, engine="python")
    records = json.loads(table.to_json(orient="records"))
    table["y"] = (table["y"] == "yes") & (np.random.default_rng(0).random(len(table)) < 0.3)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "bank.csv"), index=False)
        command(Path(folder), "train bank.csv --label y --ignore duration --out bank.pumodel")
        words = [sys.executable, "-m", "pu_core.cli", "serve", "bank.pumodel", "--port", "0"]
        with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout is not None
            address = server.stdout.readline().split("/")[2]
            single, batches = (
                seconds(
                    address, [json.dumps(records[at : at + size]).encode() for at in range(0, total, size)]
                )
                for size, total in ((1, 500), (1000, 20_000))
            )
            server.terminate()
    median, high = 1000 * np.quantile(single, [0.5, 0.95])
    print(f"One record: {median:.1f} ms, and {high:.1f} ms at the 95th percentile.")
    print(f"In batches of 1,000: {1000 / batches.mean():,.0f} records a second.")


if __name__ == "__main__":
    main()
