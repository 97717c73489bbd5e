"""Each prior estimator's error on the seven tables.

python -m benchmarks.priors --data DIR [--estimator NAME]... [--peers] [--scenario NAME]
"""

import argparse
import sys

import pandas as pd

from benchmarks import peers
from benchmarks.protocol import add_arguments, print_means, trials
from pu_core.priors.estimate import ESTIMATORS, estimate_prior


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--estimator", action="append", choices=ESTIMATORS)
    arguments = parser.parse_args()

    rows = []
    for trial in trials(arguments):
        for name in arguments.estimator or ESTIMATORS:
            rows.append(
                {
                    "name": name,
                    **trial.key,
                    **trial.judge(
                        estimate_prior(trial.train, trial.labeled, trial.sampling, name, trial.seed)
                    ),
                }
            )
        for name in peers.PRIORS if arguments.peers else ():
            error = abs(peers.prior(name, trial.train, trial.labeled) - trial.prior)
            rows.append({"name": name, **trial.key, "prior error": error})
        print(trial.key, file=sys.stderr)
    for scenario, results in pd.DataFrame(rows).groupby("scenario", sort=False):
        print_means(str(scenario), results)


if __name__ == "__main__":
    main()
