"""pu-studio runs"""

import argparse
import json

from pu_core.workspace.listing import RunSummary
from pu_core.workspace.store import Workspace


def main(arguments: argparse.Namespace) -> None:
    summaries = [RunSummary.of(run).to_json() for run in Workspace.open().runs()]
    if arguments.json:
        print(json.dumps(summaries))
        return
    lines = [
        f"{run['run_id']}  {run['state']:<11}  {run['method'] or '':<16}  {run['name']}" for run in summaries
    ]
    print("\n".join(lines) or "No runs yet. Start one with `pu-studio train`, or in the dashboard.")
