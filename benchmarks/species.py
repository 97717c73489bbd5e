"""Bias that nobody simulated: the species of Elith et al. 2020, judged on an independent survey.

python -m benchmarks.species --data DIR
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.reviewing import finished
from pu_core.evaluation.metrics import auc
from pu_core.studio.workspace import Workspace

_MOST_SEARCHED = 10_000


def measure(folder: Path, region: str) -> pd.DataFrame:
    sites, presences, survey = (
        pd.read_csv(folder / "natural" / f"{region}_{part}.csv.gz").drop(columns=["x", "y"])
        for part in ("background", "presences", "survey")
    )
    searched = presences.sample(min(len(presences), _MOST_SEARCHED), random_state=0)[sites.columns]
    rows: dict[str, dict[str, float]] = {}
    for species in sorted(presences["species"].unique())[1::4]:
        own = presences[presences["species"] == species][sites.columns]
        rows[species] = {}
        for name, options in (("as it is", {}), ("with the searched sites", {"background": searched})):
            with tempfile.TemporaryDirectory() as home:
                data = Workspace(home).add(sites, id="site_id", positives=own, **options)
                model = finished(data.workspace.storage, replace(data.next_run(), device="cpu")).model
                rows[species][name] = auc(model.predict_proba(survey)[:, 1], survey[species].to_numpy() == 1)
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds natural/")
    folder = parser.parse_args().data
    for region in ("can", "swi"):
        table = measure(folder, region)
        print(table.round(3), table.mean().round(3), sep="\n", flush=True)


if __name__ == "__main__":
    main()
