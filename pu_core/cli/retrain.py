"""pu-studio retrain"""

import argparse

from pu_core.cli.outputs import MODEL, SCORES, RunOutputs, check_outputs
from pu_core.cli.problem import CommandProblem
from pu_core.cli.shared import finished_results, tell
from pu_core.cli.train import train_and_tell
from pu_core.data.findings import check_data
from pu_core.ranking.outcome import remember_answered
from pu_core.ranking.ranked import RankedRows
from pu_core.review.retraining import with_all_verdicts
from pu_core.workspace.store import Workspace


def main(arguments: argparse.Namespace) -> int:
    check_outputs([(arguments.out, MODEL), (arguments.ranking, SCORES)])
    workspace = Workspace.open()
    results = finished_results(workspace, arguments.run_id)
    spec = with_all_verdicts(results)
    dataset = workspace.content.dataset(spec.data, results.table)
    spec.check(dataset)
    if spec.data.verdicts is None:
        tell("Note", ["This data set has no verdicts yet, so the run is only repeated."])
    else:
        remember_answered(RankedRows(results))
    problem = CommandProblem(spec, results.dataset.definition(), dataset, check_data(dataset, spec.data), [])
    return train_and_tell(workspace, problem, RunOutputs.of(arguments.out, arguments.ranking), arguments)
