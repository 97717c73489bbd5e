"""The public interface as plain data. `interface.json` holds what this gave for the release 0.1.0."""

import inspect
import json
import re
from contextlib import redirect_stdout, suppress
from io import StringIO

import pandas as pd

import pu_core
from pu_core.cli import main
from tests.problems import customers, readers

NETWORKS = ("cnn", "paper", "resnet18")
_QUICK = "--method biased --set model=linear"


def printed(line):
    with redirect_stdout(StringIO()) as output, suppress(SystemExit):
        assert main(line.split()) == 0
    return output.getvalue()


def flags():
    """Each command's flags, and whether each takes a value."""
    commands = re.findall(r"^    (\w+) ", printed("--help"), re.MULTILINE)
    return {
        command: {
            flag: bool(value)
            for flag, value in re.findall(r"^  (--[\w-]+)( \S)?", printed(f"{command} --help"), re.MULTILINE)
        }
        for command in commands
    }


def signatures():
    """The parameters of each public function, in order."""
    classifier = pu_core.make_classifier()
    functions = {name: getattr(pu_core, name) for name in pu_core.__all__ if name != "InputError"}
    functions |= {name: getattr(classifier, name) for name in ("fit", "predict", "predict_proba", "score")}
    functions["supervised.fit"] = pu_core.make_classifier("supervised").fit
    return {name: list(inspect.signature(function).parameters) for name, function in functions.items()}


def parameters():
    """Each method's parameters with their defaults, and those that each image network changes."""
    found = {}
    for name in pu_core.list_methods():
        found[name] = defaults = pu_core.make_classifier(name).get_params()
        for network in NETWORKS if "network" in defaults else ():
            changed = pu_core.make_classifier(name, network=network).get_params()
            found[f"{name}:{network}"] = {key: v for key, v in changed.items() if v != defaults[key]}
    return json.loads(json.dumps(found))


def key_paths(value, prefix=""):
    """Every key of a JSON value, as in metrics.auc."""
    if isinstance(value, list):
        return sorted({path for item in value for path in key_paths(item, prefix)})
    if not isinstance(value, dict):
        return []
    return sorted(path for key in value for path in [prefix + key, *key_paths(value[key], f"{prefix}{key}.")])


def outputs():
    """The JSON keys and the files' columns of each command. It writes into the current folder."""
    customers(300).to_csv("shop.csv", index=False)
    customers(300).drop(columns="customer_id").to_csv("plain.csv", index=False)
    readers(400).to_csv("readers.csv", index=False)
    lines = {
        "train": "train shop.csv --label bought --set folds=2 --out m --ranking ranking.csv",
        "train --loyal": f"train readers.csv --label bought --loyal card {_QUICK} --out double",
        "compare": f"compare shop.csv --label bought {_QUICK} --seeds 1",
        "runs": "runs",
    }
    found = {name: key_paths(json.loads(printed(f"{line} --json"))) for name, line in lines.items()}
    printed("score m shop.csv --out scores.csv --top 5 --reasons 2")
    printed("score m plain.csv --out numbered.csv")
    files = ("ranking.csv", "scores.csv", "numbered.csv")
    return {"keys": found, "columns": {name: list(pd.read_csv(name)) for name in files}}
