"""pu-studio doctor"""

import argparse
import json
from dataclasses import asdict

from pu_core.execution.doctor import Diagnosis

_MARKS = {True: "works", False: "FAILED", None: "skipped"}


def main(arguments: argparse.Namespace) -> int:
    diagnosis = Diagnosis.make()
    if arguments.json:
        print(json.dumps(asdict(diagnosis)))
    else:
        for report in diagnosis.devices:
            print(f"{report.name} ({report.device}): {'usable' if report.usable else 'not usable'}")
            for check in report.checks:
                print(f"  {check.name:<29}{_MARKS[check.passed]:<9}{check.remark}")
        print("", *diagnosis.advice, sep="\n")
    return 0 if any(report.usable for report in diagnosis.devices) else 1
