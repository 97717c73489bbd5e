"""Whether the check for leaks leaves out honest columns, and whether it finds planted ones.

python -m benchmarks.leaks --data DIR
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import scarce
from benchmarks.protocol import SCARCE, SCENARIOS, TABLES, TEXT_TABLES, add_arguments, trials
from pu_core.data.frames import read_rows
from pu_core.data.sampling import CASE_CONTROL, SINGLE_SAMPLE

Problem = tuple[str, pd.DataFrame, np.ndarray, str]  # its kind, rows, known positives and sampling


def problems(arguments: argparse.Namespace) -> Iterator[Problem]:
    arguments.table = arguments.table or [*TABLES, *TEXT_TABLES]
    arguments.scenario = arguments.scenario or [*SCENARIOS, *SCARCE]
    for trial in trials(arguments):
        yield f"tables, {trial.key['scenario']}", trial.train, trial.labeled, trial.sampling
    for name in scarce.ABSTRACTS:
        for seed in arguments.seeds:
            trial = scarce.abstracts(arguments.data, name, seed)
            yield "abstracts", trial.train, trial.labeled, SINGLE_SAMPLE
    review = pd.read_csv(arguments.data / "natural" / "depression_review.csv.gz")
    yield "abstracts", review[["title", "abstract"]], review["known_by_2005"].to_numpy() == 1, SINGLE_SAMPLE
    for region in ("can", "swi"):
        yield from species(arguments.data / "natural", region)


def species(folder: Path, region: str) -> Iterator[Problem]:
    background, presences = (
        pd.read_csv(folder / f"{region}_{part}.csv.gz") for part in ("background", "presences")
    )
    columns = background.columns.drop(["site_id", "x", "y"])
    for _, sites in presences.groupby("species"):
        rows = pd.concat([sites[columns], background[columns]], ignore_index=True)
        yield "species", rows, np.arange(len(rows)) < len(sites), CASE_CONTROL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    results = []
    for kind, rows, labeled, sampling in problems(parser.parse_args()):
        amounts = 1 + np.random.default_rng(0).random(len(rows))
        planted = {
            "blank leak": np.where(labeled, amounts, np.nan),
            "zero leak": np.where(labeled, amounts, 0),
        }
        left_out = read_rows(rows.assign(**planted), labeled, sampling)[0].left_out
        if honest := {name: why for name, why in left_out.items() if name not in planted}:
            print(kind, honest)
        found = len(left_out) - len(honest)
        results.append(
            {
                "kind": kind,
                "problems": 1,
                "columns": rows.shape[1],
                "lost": len(honest),
                "planted": 2,
                "found": found,
            }
        )
    totals = pd.DataFrame(results).groupby("kind", sort=False).sum()
    print(pd.concat([totals, totals.sum().to_frame("all").T]).to_string())


if __name__ == "__main__":
    main()
