"""From the options of train and compare to a run's spec and its data."""

import argparse
from dataclasses import replace
from functools import partial
from typing import Any

from pu_core.cli.shared import read_edges, reading_of, tell
from pu_core.data import roles
from pu_core.data.attachments.joining import join
from pu_core.data.dataset import Dataset, build_dataset
from pu_core.data.findings import Finding, check_data, check_originals
from pu_core.data.roles import KNOWN, LOYAL, ColumnProfile
from pu_core.data.spec import DROPPED, DataSpec, make_spec
from pu_core.errors import InputError, listing
from pu_core.features.encoder import full_name
from pu_core.io.images.image_sets import skipped_warning
from pu_core.io.sources import read_path
from pu_core.io.tables.names import find_column
from pu_core.io.tables.reader import Table
from pu_core.methods.registry import find_method
from pu_core.methods.settings import Settings
from pu_core.workspace.saved_spec import on_new_data
from pu_core.workspace.spec import RunSpec
from pu_core.workspace.store import Workspace

_ROLE_FLAGS = ("label", "positive", "truth", "loyal", "group", "time", "ignore", "feature", "type")


def read_problem(
    arguments: argparse.Namespace, methods: list[str], workspace: Workspace
) -> tuple[RunSpec, Dataset, list[Finding], list[str]]:
    """A spec for the first method, with every setting that one of the methods has; the data; its faults."""
    if arguments.positives and (arguments.label or arguments.positive):
        raise InputError("--positives already says which are positive. Leave out --label and --positive.")
    if arguments.loyal and arguments.loyal_file:
        raise InputError("--loyal and --loyal-file both say who is loyal. Give one of them.")
    table, id_column = read_path(arguments.data, **reading_of(arguments)), arguments.id
    id_column, sampling, warnings = id_column and find_column(id_column, table.cells), None, []
    second = {
        "decimal": arguments.decimal,
        "dates": arguments.dates,
        "id": arguments.id,
        "sheet": arguments.second_sheet,
    }
    for path, column in ((arguments.positives, KNOWN), (arguments.loyal_file, LOYAL)):
        if path:
            joined = join(table, partial(read_path, path, **second), column, id_column, arguments.label)
            table, id_column, sampling = joined.table, joined.id_column, sampling or joined.sampling
            sampling = sampling if arguments.positives else None
            tell("Note", [joined.report] if joined.report and joined.is_clean else [])
            warnings += [] if joined.is_clean else [joined.report]
    profiles = roles.profile_columns(table.cells)
    if arguments.spec:
        spec, suggested = _saved(arguments, table), list[str]()
    else:
        data, suggested = _data_spec(arguments, table.name, profiles, id_column)
        spec = RunSpec(replace(data, sampling=sampling or data.sampling))
    method = find_method(methods[0] or spec.method).name
    given = {name: getattr(arguments, name) for name in ("seed", "device", "loyal_prior")}
    spec = replace(
        spec,
        data=replace(spec.data, sampling=arguments.sampling or spec.data.sampling),
        method=method,
        settings=(spec.settings if method == spec.method else {})
        | _settings(arguments, [method, *methods[1:]]),
        **{name: value for name, value in given.items() if value is not None},
    )
    edges = read_edges(arguments)
    dataset = build_dataset(table.cells, spec.data, edges)
    tell("Note", [*table.notes, *dataset.notes[:1]])
    stored: dict[str, Any] = {"table": workspace.add_table(table.cells, table.name)}
    if edges is not None:
        stored["edges"] = workspace.add_table(edges, arguments.edges.name)
    findings = check_data(dataset, spec.data, profiles)
    warnings = [*skipped_warning(table), *warnings, *suggested, *dataset.notes[1:]]
    warnings += check_originals(dataset, table.originals)
    return replace(spec, data=replace(spec.data, **stored)), dataset, findings, warnings


def _saved(arguments: argparse.Namespace, table: Table) -> RunSpec:
    given = [f"--{name}" for name in _ROLE_FLAGS if getattr(arguments, name)]
    if given := given + ["--drop-duplicates"] * arguments.drop_duplicates:
        raise InputError(f"--spec already says what each column is for. Leave out {', '.join(given)}.")
    try:
        content = arguments.spec.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open {arguments.spec}: {error.strerror}. Check the path.") from error
    spec = on_new_data(content, arguments.spec.name, table.cells, table.name, bool(arguments.edges))
    if (
        arguments.id
        and not (arguments.positives or arguments.loyal_file)
        and find_column(arguments.id, table.cells) != spec.data.id
    ):
        raise InputError("--spec already says what each column is for. Leave out --id.")
    return spec


def _data_spec(
    arguments: argparse.Namespace, name: str, profiles: dict[str, ColumnProfile], id_column: str | None
) -> tuple[DataSpec, list[str]]:
    loyal = LOYAL if arguments.loyal_file else arguments.loyal
    named = [(id_column, roles.ID), (arguments.truth, roles.TRUTH), (loyal, roles.LOYALTY)]
    named += [(name, roles.IGNORE) for name in arguments.ignore]
    named += [(name, roles.FEATURE) for name in arguments.feature]
    chosen = [(name, role) for name, role in named if name is not None]
    label = arguments.label or (KNOWN if KNOWN in profiles else roles.obvious_label(profiles))
    kinds = [(pair.rpartition("=")[0], pair.rpartition("=")[2].strip().lower()) for pair in arguments.type]
    data, warnings = make_spec(
        name, profiles, label, arguments.positive, chosen, kinds, arguments.group, arguments.time
    )
    return replace(data, copies=DROPPED) if arguments.drop_duplicates else data, warnings


def _settings(arguments: argparse.Namespace, names: list[str]) -> Settings:
    methods, settings = [find_method(name) for name in names], {}
    estimator = [f"prior_estimator={arguments.prior_estimator}"] if arguments.prior_estimator else []
    for pair in [*arguments.set, *estimator]:
        key, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"--set {listing([pair])} has no value. Write it as KEY=VALUE.")
        key = key.strip().lower().replace("-", "_")
        owner = next((method for method in methods if key in method.settings), methods[0])
        settings[key] = owner.setting(key).parse(text)
    for key in settings.keys() & {"encoder", "text_encoder"}:  # a worker has another directory
        settings[key] = full_name(settings[key])
    return settings
