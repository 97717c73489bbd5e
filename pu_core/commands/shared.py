"""What several subcommands do alike."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pu_core.data import roles
from pu_core.data.dataset import Dataset, build_dataset, make_spec
from pu_core.data.image_sets import skipped_warning
from pu_core.data.sources import read_path, with_positives
from pu_core.errors import InputError, listing
from pu_core.features.encoder import Encoder
from pu_core.methods.registry import find_method
from pu_core.runs.spec import RunSpec
from pu_core.runs.workspace import Workspace


def read_problem(
    arguments: argparse.Namespace, methods: list[str], workspace: Workspace
) -> tuple[RunSpec, Dataset, list[str]]:
    """A spec for the first method, with every setting that one of the methods has; the data; warnings."""
    settings = _settings(arguments, methods)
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
    dataset = build_dataset(table.cells, data)
    spec = RunSpec(data, find_method(methods[0]).name, settings, seed=arguments.seed, device=arguments.device)
    tell("Note", table.notes)
    return spec.with_table(workspace.add_table(table.cells)), dataset, skipped_warning(table) + warnings


def _settings(arguments: argparse.Namespace, names: list[str]) -> dict[str, Any]:
    methods, settings = [find_method(name) for name in names], {}
    estimator = [f"prior_estimator={arguments.prior_estimator}"] if arguments.prior_estimator else []
    for pair in [*arguments.set, *estimator]:
        key, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"--set {listing([pair])} has no value. Write it as KEY=VALUE.")
        key = key.strip().lower().replace("-", "_")
        owner = next((method for method in methods if key in method.settings), methods[0])
        settings[key] = owner.setting(key).parse(text)
    if "encoder" in settings:  # a worker has another directory
        settings["encoder"] = Encoder.named(settings["encoder"]).name
    return settings


def check_outputs(outputs: list[Path | None], inputs: list[Path]) -> None:
    """Refuse now what would otherwise fail, or destroy a file, after all the work."""
    taken = {path.expanduser().resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten. Save under another name.")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
        taken.add(path.resolve())


def tell(kind: str, messages: Sequence[str]) -> None:
    for message in messages:
        print(f"{kind}: {message}", file=sys.stderr)
