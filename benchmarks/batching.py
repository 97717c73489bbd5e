"""A comparison's seeds as one batched model, against one process for each run.

python -m benchmarks.batching [--device cuda] [--seeds 8]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

from pu_core.gpu_features import BATCHING_VARIABLE
from pu_core.locations import dashboard_folder

METHODS = ["nnpu", "upu", "vpu", "dist-pu", "policy-weighter"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--seeds", default="8")
    parser.add_argument("--method", action="append", help=f"default: {' '.join(METHODS)}")
    arguments = parser.parse_args()
    methods, table = arguments.method or METHODS, dashboard_folder() / "sample_data" / "customers.csv"
    command = [
        sys.executable,
        "-m",
        "pu_core.cli",
        "compare",
        str(table),
        "--label=bought_premium",
        "--prior=0.3",
    ]
    command += [
        f"--seeds={arguments.seeds}",
        f"--device={arguments.device}",
        *(f"--method={name}" for name in methods),
    ]
    command += ["--set=cuda_graph=true"] * (arguments.device == "cuda")
    for way, switch in (("batched", "1"), ("a process each", "0")):
        with tempfile.TemporaryDirectory() as home:
            environment, started = (
                {**os.environ, "PU_STUDIO_HOME": home, BATCHING_VARIABLE: switch},
                time.perf_counter(),
            )
            subprocess.run(command, env=environment, check=True, capture_output=True)
            print(f"{way}: {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
