"""pu-studio report"""

import argparse

from pu_core.cli.outputs import REPORT, check_outputs
from pu_core.cli.shared import finished_results
from pu_core.errors import InputError
from pu_core.files import write_bytes
from pu_core.ranking.outcome import remember
from pu_core.ranking.ranked import RankedRows
from pu_core.ranking.shortlist import Shortlist
from pu_core.reporting.report import report_bytes
from pu_core.workspace.store import Workspace


def main(arguments: argparse.Namespace) -> None:
    check_outputs([(arguments.out, REPORT)])
    ranked = RankedRows(finished_results(Workspace.open(), arguments.run_id))
    if ranked.ranking.empty:
        raise InputError("The exclusions leave nobody to list. Remove one on the dashboard's Use page.")
    if arguments.top is not None and not 1 <= arguments.top <= len(ranked.ranking):
        raise InputError(
            f"The top {arguments.top} rows were asked for. Ask for 1 to {len(ranked.ranking):,}."
        )
    shortlist = Shortlist(ranked, arguments.top) if arguments.top else Shortlist.usual(ranked)
    write_bytes(arguments.out, report_bytes(shortlist))
    if arguments.top:
        remember(shortlist)
    print(f"Saved {arguments.out}.")
