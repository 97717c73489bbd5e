"""pu-studio score"""

import argparse

from pu_core.commands.shared import check_outputs, tell
from pu_core.data.image_sets import skipped_warning
from pu_core.data.sources import read_path
from pu_core.errors import counted
from pu_core.export.model_file import load_model
from pu_core.export.score_file import best_first, csv_bytes, score_rows
from pu_core.files import write_bytes


def main(arguments: argparse.Namespace) -> None:
    check_outputs([arguments.out], inputs=[arguments.data, arguments.model])
    model = load_model(arguments.model)
    table = read_path(arguments.data, arguments.decimal, arguments.encoding)
    tell("Note", model.download_notices())
    scored, warnings = score_rows(model, table.cells)
    if arguments.top is not None:
        scored = best_first(scored, arguments.top)
    write_bytes(arguments.out, csv_bytes(scored))
    tell("Note", table.notes)
    tell("Warning", skipped_warning(table) + warnings)
    if not model.calibrated:
        tell("Note", ["This model's scores rank the rows, but are not calibrated probabilities."])
    print(f"Saved {arguments.out}: {counted(len(scored), 'row')}, {scored['predicted'].sum():,} flagged.")
