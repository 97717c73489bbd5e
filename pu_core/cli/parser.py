"""The commands and their options."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from pu_core import __version__
from pu_core.data.sampling import LABELLINGS, SAMPLINGS
from pu_core.devices import DEVICES
from pu_core.errors import InputError
from pu_core.locations import LOOPBACK

AddArgument = Callable[..., object]  # a parser's `add_argument`


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="pu-studio", description="Learn from known positives and unlabeled rows.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        # Abbreviations would break as soon as a new flag shared their prefix.
        subparser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        subparser.set_defaults(command=name)
        return subparser

    _app(command("app", "Open the dashboard (the default)."))
    _train(command("train", "Train a classifier on a table or on images."))
    _compare(command("compare", "Rank methods on the same held-out rows."))
    _score(command("score", "Score a table or images with a saved model."))
    _evaluate(command("evaluate", "Judge saved models on the same rows, which none of them trained on."))
    _export(command("export", "Export a model as ONNX, with a script that prepares rows for it."))
    _report(command("report", "Write a run's report as one HTML file."))
    _review(
        command("review", "Record verdicts, write the next rows to check, and say how many positives remain.")
    )
    _retrain(command("retrain", "Repeat a run's settings with all the verdicts so far."))
    _list(command("list", "Store a list of a run's best rows, with a control group, and write it."))
    _outcomes(command("outcomes", "Record who converted on a list, and say what acting added."))
    _runs(command("lists", "Show the stored lists."))
    _refresh(command("refresh", "Take the data's next version, train on it, and judge the old model."))
    _serve(command("serve", "Score records over HTTP."))
    _resume(command("resume", "Finish an interrupted run, and write the files that it was asked for."))
    _doctor(command("doctor", "Check this computer's CPU and GPUs by training a small network on each."))
    _runs(command("runs", "List the workspace's runs, newest first."))
    return parser


def _app(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, help="default: the first free one from 8501")
    add("--host", default=LOOPBACK[0], metavar="ADDRESS", help="to serve other computers, behind a log-in")
    add("--login", choices=["token", "oidc", "proxy"], help="default: a token, on any address but loopback")
    several = partial(add, action="append", default=[])
    several("--allow-user", metavar="NAME", help="who may enter: an email address or a user name, or @DOMAIN")
    several("--proxy", metavar="ADDRESS", help="that may say who a user is; default: this computer")
    add("--user-header", metavar="NAME", help="in which it does; default: X-Forwarded-User")
    add(
        "--allow-folder",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="where they may name paths",
    )


def _train(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="MODEL.pumodel", help="where to save the model")
    add("--method", metavar="NAME", help="see docs/methods.md; default: auto")
    add("--prior", type=float, metavar="P", help="the population's share of positives; else estimated")
    add("--ranking", type=Path, metavar="FILE.csv", help="also save the unlabeled rows, best first")
    add("--cross-fit", action="store_true", help="rank by models that did not train on the rows; slower")
    add("--save-spec", type=Path, metavar="FILE.json", help="also save the settings, for --spec")
    _exclude_option(add)
    _unmatched_option(add)
    _problem_options(add)


def _compare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", action="append", required=True, metavar="NAME", help="repeatable")
    add("--seeds", type=int, default=3, metavar="N", help="how many splits, from --seed on; default: 3")
    add("--prior", type=float, action="append", metavar="P", help="repeatable; else estimated")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    _problem_options(add)


def _score(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.pumodel")
    _reading_options(add)
    add("--out", metavar="FILE.csv", help="where to save the scores")
    add("--out-table", metavar="NAME", help="instead: a new table of the database DATA, or of that in --out")
    add("--replace", action="store_true", help="let --out-table replace a table of scores")
    add("--top", type=int, metavar="N", help="keep only the N best rows, best first")
    add("--reasons", type=int, default=0, metavar="K", help="add each row's K strongest reasons")
    add("--device", choices=DEVICES, default="auto", help="where a pretrained encoder runs; default: auto")
    _exclude_option(add)
    _listed_option(add)
    _match_option(add)
    _unmatched_option(add)
    add("--scheduler", metavar="ADDRESS", help="score a folder of Parquet files on this Dask cluster")
    _json_option(add)


def _evaluate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", type=Path, nargs="+", metavar="MODEL.pumodel")
    _reading_options(add, "--on", dest="data", required=True, nargs=None)
    either = parser.add_mutually_exclusive_group(required=True).add_argument
    either("--label", metavar="COL", help="the column that marks known positives")
    either("--positives", metavar="PATH", help="instead: a list of their IDs, or a table of their rows")
    _match_option(add)
    _listed_option(add)
    either("--truth", metavar="COL", help="instead: the column of true classes")
    _repeatable(add, "--positive", "VALUE", "its value, if not obvious")
    _unlabeled_option(add)
    add("--new-cases", action="store_true", help="the IDs that the models trained on now mean other cases")
    _json_option(add)


def _export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL.pumodel")
    parser.add_argument("--onnx", type=Path, required=True, metavar="FOLDER", help="where to put the files")


def _report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_id", metavar="RUN_ID")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE.html", help="or FILE.ris, for the records"
    )
    parser.add_argument("--top", type=int, metavar="N", help="how many rows you can act on; default: 100")
    _goal_option(parser.add_argument)


def _review(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_id", metavar="RUN_ID")
    add("--answers", type=Path, metavar="FILE", help="a batch with its column verdict filled in")
    _match_option(add)
    add("--out", type=Path, metavar="BATCH.csv", help="where to write the next rows to check")
    add("--size", type=int, metavar="N", help="default: 50 from the queue, or 200 for an audit")
    add(
        "--audit", action="store_true", help="draw a random sample, which measures what remains; or extend it"
    )
    add("--of-top", type=int, metavar="N", help="instead: random rows of the top N, which measure its finds")
    add("--conflicts", action="store_true", help="instead: rows on which reviewers differ, to settle them")
    add(
        "--reviewer",
        default="",
        metavar="NAME",
        help="whose answers these are, and to whom the batch is lent",
    )
    add("--overlap", type=float, metavar="SHARE", help="of rows that go to two reviewers, from now on")
    _goal_option(add)
    _json_option(add)


def _goal_option(add: AddArgument) -> None:
    add(
        "--goal", type=float, metavar="SHARE", help="of all positives to find, from 0.8 to 0.99; default: 0.9"
    )


def _retrain(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_id", metavar="RUN_ID")
    add("--out", type=Path, required=True, metavar="MODEL.pumodel", help="where to save the model")
    add("--ranking", type=Path, metavar="FILE.csv", help="also save the unlabeled rows, best first")
    _json_option(add)


def _list(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_id", metavar="RUN_ID")
    add("--top", type=int, required=True, metavar="N", help="how many to act on")
    add(
        "--out", type=Path, required=True, metavar="FILE.csv", help="where to write it, with its column group"
    )
    add("--contacts", type=Path, metavar="FILE.csv", help="also write only those to act on")
    add("--control", type=float, default=0.0, metavar="SHARE", help="of all its rows, on top; default: none")
    add("--name", default="", metavar="TEXT")
    add("--rest", type=float, default=0, metavar="DAYS", help="leave out whoever was acted on within so many")
    _repeatable(add, "--carry", "COL", "a column of the table to add")
    add("--reasons", type=int, default=0, metavar="K", help="add each row's K strongest reasons")
    _json_option(add)


def _outcomes(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("list_id", metavar="LIST_ID")
    add(
        "data",
        metavar="FILE",
        help="the list with a column of yes and no, or those who converted; or a database",
    )
    add("--table", metavar="NAME", help="of the database")
    add("--query", metavar="SQL", help="instead: a query of it")
    add("--sheet", metavar="NAME", help="of an Excel file")
    add("--listed", metavar="COL=VALUE|all", help="who in it converted, if that is not plain")
    _match_option(add)
    _unmatched_option(add)
    add("--replace", action="store_true", help="drop the outcomes that were recorded before")
    _json_option(add)


def _refresh(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_id", metavar="RUN_ID")
    _reading_options(add, nargs="*")
    add("--out", type=Path, required=True, metavar="MODEL.pumodel", help="where to save the new model")
    add("--ranking", type=Path, metavar="FILE.csv", help="also save the unlabeled rows, best first")
    add("--name", metavar="TEXT", help="of the version; default: its file's, or its number")
    for flag in ("--positives", "--negatives", "--background", "--loyal-file"):
        _repeatable(add, flag, "PATH", "in place of the earlier file")
    _exclude_option(add)
    add("--keep-events", action="store_true", help="the earlier file of events holds for the new rows too")
    _json_option(add)


def _serve(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.pumodel")
    add("--port", type=int, default=8000, help="default: 8000")
    add("--host", default=LOOPBACK[0], metavar="ADDRESS", help="to serve other computers, which send a token")


def _resume(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_id", metavar="RUN_ID")


def _doctor(parser: argparse.ArgumentParser) -> None:
    _json_option(parser.add_argument)


def _runs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON list")


# Options that several commands share


def _repeatable(add: AddArgument, flag: str, value: str, help: str) -> None:
    add(flag, action="append", default=[], metavar=value, help=f"{help}; repeatable")


def _reading_options(add: AddArgument, name: str = "data", **options: Any) -> None:
    add(
        name,
        metavar="DATA",
        help="a table's file or files, a set of images, or a database's file or URL",
        **{"nargs": "+"} | options,
    )
    add("--table", metavar="NAME", help="of the database DATA")
    add("--query", metavar="SQL", help="instead: a query of it")
    add("--no-header", action="store_true", help="the file has no names; its columns are 1, 2, ...")
    _repeatable(add, "--missing", "CODE", "such as -9999")
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',', if the file leaves it open")
    add("--encoding", help="the file's encoding, if it is guessed wrongly")
    add("--dates", choices=["day-first", "month-first"], help="if the file leaves it open")
    add(
        "--separator",
        choices=[",", ";", "tab", "|", "space"],
        metavar="MARK",
        help="',', ';', '|', tab or space",
    )
    add("--header-row", type=int, metavar="N", help="the row that names the columns, from 1")
    add("--sheet", metavar="NAME", help="of an Excel file")
    add("--second-sheet", metavar="NAME", help="of an Excel file of positives, loyal rows or edges")
    add("--edges", metavar="FILE", help="a graph's edge list: two columns of IDs")
    _repeatable(add, "--events", "PATH", "a related table")
    add("--cutoff", metavar="DATE", help="or a column of dates; only events before it are summarised")


def _exclude_option(add: AddArgument) -> None:
    _repeatable(add, "--exclude", "PATH", "a file of IDs to keep off every list")


def _listed_option(add: AddArgument) -> None:
    _repeatable(
        add,
        "--listed",
        "COL=VALUE|all",
        "which rows of a second file count, if it has a column of yes and no",
    )


def _match_option(add: AddArgument) -> None:
    _repeatable(
        add, "--match", "COL[=THEIR_COL]", "what ties a second file to the table, if that is not plain"
    )


def _unmatched_option(add: AddArgument) -> None:
    add(
        "--unmatched",
        type=Path,
        metavar="FILE.csv",
        help="also save the IDs of second files that name no row",
    )


def _unlabeled_option(add: AddArgument) -> None:
    _repeatable(add, "--unlabeled", "VALUE", "with --label: every other value marks a known positive")


def _problem_options(add: AddArgument) -> None:
    _reading_options(add)
    add("--label", metavar="COL", help="the column that marks known positives; for images, the subfolder")
    add(
        "--positives",
        metavar="PATH",
        help="instead: a list of their IDs, a table of their rows, or a set of images",
    )
    add(
        "--negatives",
        metavar="PATH",
        help="rows confirmed negative beforehand, in the forms that --positives takes",
    )
    add(
        "--background",
        metavar="COL|PATH",
        help="the rows that had a chance to become known, such as the contacted; a column, or as --positives",
    )
    _repeatable(add, "--positive", "VALUE", "the label's value, if not obvious")
    _unlabeled_option(add)
    _listed_option(add)
    _match_option(add)
    add(
        "--positive-event",
        metavar="any|COL=VALUE",
        help="instead: the rows with any event from the cut-off on, or with one where COL is VALUE",
    )
    _repeatable(
        add, "--events-time", "COL", "the time of each event, if a related table has several dates; or none"
    )
    _repeatable(add, "--events-id", "COL", "a related table's column of IDs; default: as --id")
    add("--id", metavar="COL", help="the column that names the rows")
    _repeatable(add, "--ignore", "COL", "a column to leave out")
    _repeatable(add, "--feature", "COL", "use a column that would be left out")
    add("--truth", metavar="COL", help="true classes, for evaluation only")
    _repeatable(add, "--type", "COL=KIND", "number, category, date or text")
    add(
        "--group",
        metavar="COL",
        help="keep its values together in splits; for images, file means the folder",
    )
    add("--time", metavar="COL", help="hold out the latest rows by it")
    add("--drop-duplicates", action="store_true", help="keep one of the rows that agree in every feature")
    add("--keep-copies", action="store_true", help="take near copies of a text for cases of their own")
    add("--loyal", metavar="COL", help="Double PU: marks the known positives who are loyal already")
    add("--loyal-file", metavar="FILE", help="instead or as well: a list of their IDs, or a table of them")
    _repeatable(add, "--loyal-value", "VALUE", "the values of --loyal that mean loyal, if not obvious")
    add("--loyal-prior", type=float, metavar="P", help="the population's share of interested and loyal")
    add("--spec", type=Path, metavar="FILE.json", help="repeat saved settings on this data")
    add("--sampling", choices=SAMPLINGS, help="how the positives were collected")
    add(
        "--labelling",
        choices=LABELLINGS,
        help="whether the known positives are like the hidden ones; default: unsure",
    )
    add("--prior-estimator", metavar="NAME", help="see docs/methods.md; default: the recommended one")
    _repeatable(add, "--set", "KEY=VALUE", "a method's setting")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--device", choices=DEVICES, help="where networks train; default: auto")
    _json_option(add)


def _json_option(add: AddArgument) -> None:
    add("--json", action="store_true", help="print the result as one JSON object")
