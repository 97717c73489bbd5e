"""pu-studio compare"""

import argparse
import json
from dataclasses import replace

from pu_core.cli.problem import read_problem
from pu_core.cli.shared import tell, wait_for
from pu_core.comparison.groups import comparison_groups
from pu_core.comparison.leaderboard import leaderboard
from pu_core.comparison.planning import launch, plan
from pu_core.errors import InputError
from pu_core.methods.registry import BASELINE
from pu_core.reporting.leaderboard import advice, as_json, as_table, basis_of
from pu_core.workspace.spec import spec_of
from pu_core.workspace.store import Workspace


def main(arguments: argparse.Namespace) -> int:
    workspace = Workspace.open()
    problem = read_problem(arguments, [*arguments.method, BASELINE], workspace)
    base = replace(problem.spec, scheduler=arguments.scheduler)
    dataset = problem.dataset
    specs = plan(base, dataset, arguments.method, arguments.seeds, arguments.prior or [base.prior])
    tell("Note", [*filter(None, {spec.download_notice() for spec in specs if spec.seed == base.seed})])
    warnings = problem.tell()
    saved = problem.saved(workspace).spec
    runs = launch(workspace, [replace(spec, dataset=saved.dataset) for spec in specs])
    wait_for(workspace, runs)

    (group,) = comparison_groups(workspace, runs)
    failures = [f"{each.name} failed: {why}" for each in group.configurations for why in set(each.failures)]
    tell("Warning", failures)
    warnings += failures
    if not group.ranked:
        raise InputError("No run finished; the warnings above say why.")
    prior = group.usual_prior
    rows = leaderboard(group, prior)
    if arguments.json:
        facts = {"comparison": spec_of(runs[0]).comparison, "prior": prior, "seeds": group.seeds}
        results = list(map(as_json, rows))
        print(json.dumps({**facts, "leaderboard": results, "advice": advice(rows), "warnings": warnings}))
        return 0
    # To fit a terminal, only AUC has its interval, and only two of the true metrics are shown.
    table = as_table(group, rows, intervals=False)
    table = table.loc[:, ~table.columns.str.match("True (?!AUC|Acc)")]
    heading = "AUC" if group.audited else "AUC *"
    table[heading] = as_table(group, rows)[heading]
    print(f"{table.to_string(index=False)}\n\nBy AUC: {advice(rows)}")
    print(f"{basis_of(group)} The prior is {prior:.1%}.")
    return 0
