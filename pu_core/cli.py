"""The pu-studio command. Each subcommand loads only what it needs."""

import argparse
import json
import os
import subprocess
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from pu_core import __version__
from pu_core.devices import DEVICES
from pu_core.errors import InputError, counted, listing
from pu_core.files import write_bytes
from pu_core.locations import dashboard_folder
from pu_core.sampling import SAMPLINGS

if TYPE_CHECKING:
    from pu_core.runs.run import Run
    from pu_core.runs.spec import RunSpec
    from pu_core.runs.workspace import Workspace

# As flags these outrank any Streamlit configuration that the user has for other apps.
_PRIVACY_FLAGS = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or words[0].startswith("--port"):
        words.insert(0, "app")
    try:
        arguments = _parser().parse_args(words)
        return int(arguments.command(arguments) or 0)
    except InputError as error:
        print(f"pu-studio: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="pu-studio", description="Learn from known positives and unlabeled rows.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: Any, summary: str) -> Any:
        # Abbreviations would break as soon as a new flag shared their prefix.
        subparser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        subparser.set_defaults(command=function)
        return subparser.add_argument

    def reading(add: Any) -> None:
        add("data", type=Path, metavar="DATA", help="a CSV file, or images: a folder, ZIP, .npz or manifest")
        add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',', if the file leaves it open")
        add("--encoding", help="the file's encoding, if not UTF-8, UTF-16 or Western Windows")

    add = command("app", _app, "Open the dashboard (the default).")
    add("--port", type=int, help="default: the first free one from 8501")

    add = command("train", _train, "Train a classifier on a table or on images.")
    reading(add)
    add("--out", type=Path, required=True, metavar="MODEL.pumodel", help="where to save the model")
    add("--label", metavar="COL", help="the column that marks known positives; for images, the subfolder")
    add("--positives", type=Path, metavar="PATH", help="instead: a separate folder or ZIP of positive images")
    add("--positive", action="append", metavar="VALUE", help="the label's value, if not obvious; repeatable")
    add("--id", metavar="COL", help="the column that names the rows")
    add("--ignore", action="append", default=[], metavar="COL", help="a column to leave out; repeatable")
    add("--feature", action="append", default=[], metavar="COL", help="use a column that would be left out")
    add("--truth", metavar="COL", help="true classes, for evaluation only")
    add("--sampling", choices=SAMPLINGS, help="how the positives were collected")
    add("--prior", type=float, metavar="P", help="the population's share of positives; else estimated")
    add("--method", metavar="NAME", help="see docs/methods.md; default: the recommended one")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a method's setting; repeatable")
    add("--seed", type=int, default=0, metavar="N")
    add("--device", choices=DEVICES, default="auto", help="where networks train")
    add("--ranking", type=Path, metavar="FILE.csv", help="also save the unlabeled rows, best first")
    add("--json", action="store_true", help="print the result as one JSON object")

    add = command("score", _score, "Score a table or images with a saved model.")
    add("model", type=Path, metavar="MODEL.pumodel")
    reading(add)
    add("--out", type=Path, required=True, metavar="FILE.csv", help="where to save the scores")
    add("--top", type=int, metavar="N", help="keep only the N best rows, best first")

    add = command("runs", _runs, "List the workspace's runs, newest first.")
    add("--json", action="store_true", help="print a JSON list")
    return parser


def _app(arguments: argparse.Namespace) -> int:
    if arguments.port is not None and not 0 < arguments.port < 65536:
        raise InputError(f"There is no port {arguments.port}. Give one from 1 to 65535.")
    port = [f"--server.port={arguments.port}"] if arguments.port else []
    app = str(dashboard_folder() / "app.py")
    command = [sys.executable, "-m", "streamlit", "run", app, *_PRIVACY_FLAGS, *port]
    if sys.platform != "win32":
        os.execv(sys.executable, command)  # so that a signal to this process reaches the server
    return subprocess.call(command)


def _train(arguments: argparse.Namespace) -> int:
    from pu_core.export.score_file import csv_bytes
    from pu_core.runs.results import Results, summary
    from pu_core.runs.workspace import Workspace

    _check_outputs(
        [arguments.out, arguments.ranking], inputs=[arguments.data, arguments.positives or arguments.data]
    )
    workspace = Workspace.open()
    spec, warnings = _run_spec(arguments, workspace)
    run = workspace.create_run(spec, claimed=True)
    _execute_with_progress(workspace, run)

    result = summary(run)
    if result["state"] != "finished":
        print(f"pu-studio: {result['message'] or 'The run was cancelled.'}", file=sys.stderr)
        return 2 if result["state"] == "failed" and not result.get("unexpected") else 1
    write_bytes(arguments.out, run.model_path.read_bytes())
    if arguments.ranking:
        write_bytes(arguments.ranking, csv_bytes(Results(workspace, run).ranking))
    result["warnings"] = warnings + result["warnings"]
    _tell("Warning", result["warnings"])
    print(json.dumps(result) if arguments.json else _report(result, arguments.out))
    return 0


def _run_spec(arguments: argparse.Namespace, workspace: "Workspace") -> tuple["RunSpec", list[str]]:
    from pu_core.data import roles
    from pu_core.data.dataset import build_dataset, make_spec
    from pu_core.data.image_sets import skipped_warning
    from pu_core.data.sources import read_path, with_positives
    from pu_core.methods.registry import DEFAULT_METHOD, find_method
    from pu_core.runs.spec import RunSpec

    method = find_method(arguments.method or DEFAULT_METHOD)
    settings = {}
    for pair in arguments.set:
        key, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"--set {listing([pair])} has no value. Write it as KEY=VALUE.")
        declared = method.setting(key.strip().lower().replace("-", "_"))
        settings[declared.name] = declared.parse(text)

    table = read_path(arguments.data, arguments.decimal, arguments.encoding)
    if arguments.positives:
        if arguments.label or arguments.positive:
            raise InputError("--positives already says which are positive. Leave out --label and --positive.")
        table = with_positives(table, read_path(arguments.positives))
    named = [(arguments.id, roles.ID), (arguments.truth, roles.TRUTH)]
    named += [(name, roles.IGNORE) for name in arguments.ignore]
    named += [(name, roles.FEATURE) for name in arguments.feature]
    chosen = [(name, role) for name, role in named if name is not None]
    profiles = roles.profile_columns(table.cells)
    label = arguments.label or roles.obvious_label(profiles)
    data, warnings = make_spec(table.name, profiles, label, arguments.positive, chosen)
    data = replace(data, sampling=arguments.sampling or data.sampling)
    spec = RunSpec(data, method.name, settings, arguments.prior, arguments.seed, arguments.device)
    spec.check(build_dataset(table.cells, data))
    _tell("Note", [*table.notes, *filter(None, [spec.download_notice()])])
    return spec.with_table(workspace.add_table(table.cells)), skipped_warning(table) + warnings


def _execute_with_progress(workspace: "Workspace", run: "Run") -> None:
    from tqdm import tqdm

    from pu_core.runs.execute import execute
    from pu_core.runs.progress import progress_of

    events: list[dict[str, Any]] = []
    layout = "{percentage:3.0f}% |{bar:24}| {desc}"
    interval = 0.1 if sys.stderr.isatty() else 2
    with tqdm(total=1.0, bar_format=layout, leave=False, mininterval=interval, miniters=0) as bar:

        def show(event: dict[str, Any]) -> None:
            events.append(event)
            progress = progress_of(events)
            bar.set_description_str(progress.describe(), refresh=False)
            bar.update(progress.fraction - bar.n)

        execute(workspace, run, show)


def _report(result: dict[str, Any], model: Path) -> str:
    from pu_core.evaluation.figures import FIGURES
    from pu_core.runs.story import how_it_went, prior_in_words

    metrics = result["metrics"]
    lines = [f"Saved {model} ({result['method']}, run {result['run_id']}).", ""]
    for figure in FIGURES:
        true = f"; true value {figure.show(metrics[figure.true_key])}" if figure.true_key in metrics else ""
        lines.append(f"  {figure.label:<10}{figure.show(metrics[figure.key]):>7}  {figure.basis}{true}")
    return "\n".join([*lines, "", *textwrap.wrap(f"{prior_in_words(result)} {how_it_went(result)}", 100)])


def _score(arguments: argparse.Namespace) -> None:
    from pu_core.data.image_sets import skipped_warning
    from pu_core.data.sources import read_path
    from pu_core.export.model_file import load_model
    from pu_core.export.score_file import best_first, csv_bytes, score_rows

    _check_outputs([arguments.out], inputs=[arguments.data, arguments.model])
    model = load_model(arguments.model)
    table = read_path(arguments.data, arguments.decimal, arguments.encoding)
    _tell("Note", model.download_notices())
    scored, warnings = score_rows(model, table.cells)
    if arguments.top is not None:
        scored = best_first(scored, arguments.top)
    write_bytes(arguments.out, csv_bytes(scored))
    _tell("Note", table.notes)
    _tell("Warning", skipped_warning(table) + warnings)
    if not model.calibrated:
        _tell("Note", ["This model's scores rank the rows, but are not calibrated probabilities."])
    print(f"Saved {arguments.out}: {counted(len(scored), 'row')}, {scored['predicted'].sum():,} flagged.")


def _runs(arguments: argparse.Namespace) -> None:
    from pu_core.runs.results import summary
    from pu_core.runs.workspace import Workspace

    summaries = [summary(run) for run in Workspace.open().runs()]
    if arguments.json:
        print(json.dumps(summaries))
        return
    lines = [
        f"{run['run_id']}  {run['state']:<11}  {run['method'] or '':<16}  {run['name']}" for run in summaries
    ]
    print("\n".join(lines) or "No runs yet. Start one with `pu-studio train`, or in the dashboard.")


def _check_outputs(outputs: list[Path | None], inputs: list[Path]) -> None:
    """Refuse now what would otherwise fail, or destroy a file, after all the work."""
    taken = {path.expanduser().resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten. Save under another name.")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
        taken.add(path.resolve())


def _tell(kind: str, messages: Sequence[str]) -> None:
    for message in messages:
        print(f"{kind}: {message}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
