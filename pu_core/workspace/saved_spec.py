"""A run's settings as a file, to repeat it on new data."""

import json
from collections.abc import Iterable
from dataclasses import asdict, fields, replace

from pu_core import __version__
from pu_core.data.columns import IMAGE, KINDS, NODE
from pu_core.data.roles import KNOWN
from pu_core.data.sampling import LABELLINGS
from pu_core.data.spec import DataSpec
from pu_core.errors import InputError, listing
from pu_core.preparing.names import match_columns
from pu_core.workspace.spec import RunSpec

FORMAT = 1
_ONLY_IF_USED = (
    "loyal_values",
    "labelling",
    "labelling_columns",
    "unlabeled",
    "missing",
    "related",
    "cutoff",
)


def spec_bytes(spec: RunSpec) -> bytes:
    stored = asdict(_portable(spec))
    del stored["dataset"], stored["version"], stored["data"]["verdicts"], stored["data"]["audit"]
    del stored["data"]["spellings"]
    for each in fields(DataSpec):
        if each.name in _ONLY_IF_USED and getattr(spec.data, each.name) == each.default:
            del stored["data"][each.name]
    return json.dumps({"format": FORMAT, "pu_studio": __version__, "spec": stored}, indent=1).encode()


def _portable(spec: RunSpec) -> RunSpec:
    """A file must not decide which machine the data goes to, nor which data set a run belongs to."""
    data = spec.data.unreviewed()
    return replace(spec, data=data, comparison=None, scheduler=None, dataset=None, version=None)


def read_spec(content: bytes, name: str) -> RunSpec:
    try:
        stored = json.loads(content)
        if stored["format"] > FORMAT:
            raise InputError(f"{name} was saved by a newer PU Studio. Update PU Studio to open it.")
        spec = _portable(RunSpec.from_json(stored["spec"]))
        spec.label()  # it refuses an unknown method or setting
        has_known_kinds = {*KINDS, IMAGE, NODE}.issuperset(spec.data.features.values())
        if spec.data.labelling not in LABELLINGS or not has_known_kinds:
            raise ValueError("unknown labelling, or kind of column")
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{name} is damaged, or is not a file of settings. Save it again.") from error
    return spec


def on_new_data(
    content: bytes, name: str, columns: Iterable[str], data_name: str, has_edges: bool = False
) -> RunSpec:
    """The saved settings with the new table's spelling of each column; yet without its table and edges."""
    spec = read_spec(content, name)
    data = spec.data
    single = {role: getattr(data, role) for role in ("label", "id", "truth", "loyal", "group", "time")}
    wanted = [*data.features, *filter(None, single.values())]
    found = match_columns(wanted, columns)
    if missing := [column for column in wanted if column not in found and column != data.truth]:
        if data.related:
            hint = "Give its related tables too (--events)."
        elif KNOWN in missing:
            hint = "Give the file of known positives too."
        else:
            hint = "Add or rename them."
        raise InputError(f"{data_name} lacks columns that {name} uses: {listing(missing, 20)}. {hint}")
    if data.edges and not has_edges:
        raise InputError(f"{name} is from a run on a graph. Give the new rows' edge list too (--edges).")
    features = {found[column]: kind for column, kind in data.features.items()}
    for role, column in single.items():
        data = replace(data, **{role: found.get(column)})  # type: ignore[arg-type]
    return replace(spec, data=replace(data, table="", name=data_name, features=features, edges=None))
