"""The commands that take a saved model."""

import argparse
import textwrap
from functools import partial

from pu_core.cli.printed import Evaluated, ScoreFacts, options_of, tell
from pu_core.errors import counted
from pu_core.studio.model import ScoreOptions, load_model


def score(arguments: argparse.Namespace) -> None:
    options = ScoreOptions.of(**options_of(arguments, ScoreOptions))
    target = options.target(arguments.model)
    model = load_model(arguments.model)
    tell("Note", model.download_notices())
    scored = model.score_to(target, options)
    tell("Note", scored.notes)
    tell("Warning", scored.warnings)
    if arguments.json:
        ScoreFacts(
            rows=scored.n_rows, flagged=scored.n_flagged, drift=scored.drift, warnings=scored.warnings
        ).print()
        return
    print(f"Saved {scored.place}: {counted(scored.n_rows, 'row')}, {scored.n_flagged:,} flagged.")
    if not model.calibrated:
        print(model.calibration_in_words())


def serve(arguments: argparse.Namespace) -> None:
    model = load_model(arguments.model)
    tell("Note", model.download_notices())
    model.serve(arguments.host, arguments.port, partial(print, flush=True))


def evaluate(arguments: argparse.Namespace) -> None:
    from pu_core.studio.comparison import EvaluateOptions
    from pu_core.studio.workspace import Workspace

    named = [(str(path), load_model(path)) for path in arguments.models]
    tell("Note", [notice for _, model in named for notice in model.download_notices()])
    options = options_of(arguments, EvaluateOptions)
    judgement = Workspace().evaluate(named, options.pop("data"), **options)
    tell("Note", judgement.notes)
    tell("Warning", judgement.warnings)
    if arguments.json:
        return Evaluated.of(judgement).print()
    print(judgement.table().to_string(index=False), "", judgement.winner_in_words(), sep="\n")
    return print(textwrap.fill(judgement.rows_in_words(), 100))


def export(arguments: argparse.Namespace) -> None:
    gap = load_model(arguments.model).export(arguments.onnx)
    print(f"Saved {arguments.onnx}. On trial rows its scores match the model's to {gap:.0e}.\n")
    print((arguments.onnx / "README.txt").read_text(encoding="utf-8"))
