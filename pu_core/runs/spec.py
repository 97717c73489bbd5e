"""Everything that determines a run, and the file of settings that repeats it on new data."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from pu_core import __version__
from pu_core.data.columns import IMAGE, KINDS, NODE
from pu_core.data.dataset import TypedData
from pu_core.data.roles import KNOWN
from pu_core.data.sampling import LABELLINGS
from pu_core.data.spec import APART, DataSpec
from pu_core.errors import InputError, listing
from pu_core.features.encoder import Encoder, full_name
from pu_core.files import Json
from pu_core.methods.base import PUClassifier
from pu_core.methods.image_networks import leaves_network_open
from pu_core.methods.networks import CNN, PRETRAINED
from pu_core.methods.registry import BASELINE, CEILING, DEFAULT_METHOD, find_method, make_classifier
from pu_core.methods.settings import Settings
from pu_core.preparing.names import match_columns
from pu_core.priors.estimate import AUTO, ESTIMATORS
from pu_core.records import Record
from pu_core.runs.folder import RunFolder

SETTINGS_FORMAT = 1


class StoredSpec(Record):
    """A `RunSpec` in a run's folder, or in a file of settings."""

    data: DataSpec
    method: str = DEFAULT_METHOD
    settings: Settings = {}
    prior: float | None = None
    seed: int = 0
    device: str = "auto"
    comparison: str | None = None
    loyal_prior: float | None = None
    cross_fit: bool = False
    scheduler: str | None = None
    dataset: str | None = None
    version: str | None = None
    version_number: int = 1
    chooses_network: bool = False  # formats 1 and 2 take the encoder for images

    @classmethod
    def upgraded(cls, stored: Json) -> Json:
        return stored | {"data": {"copies": APART, **stored["data"]}}  # format 1 split duplicates


@dataclass(frozen=True)
class RunSpec:
    data: DataSpec
    method: str = DEFAULT_METHOD
    settings: Settings = field(default_factory=dict)
    prior: float | None = None
    seed: int = 0
    device: str = "auto"
    comparison: str | None = None  # shared by the runs that one comparison queued
    loyal_prior: float | None = None
    cross_fit: bool = False  # whether to rank each row by a model that did not train on it, at five more fits
    scheduler: str | None = None  # a Dask cluster to run on
    dataset: str | None = None  # the ID of the stored data set
    version: str | None = None  # of that data set's source
    version_number: int = 1

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        fields = vars(StoredSpec.read(stored)).copy()
        chooses_network = fields.pop("chooses_network")
        spec = cls(**fields)
        if chooses_network or not spec.is_network_open:
            return spec
        return replace(spec, settings={**spec.settings, "network": PRETRAINED})

    def to_json(self) -> Json:
        return StoredSpec.model_construct(**vars(self), chooses_network=True).to_json()

    def is_like(self, other: "RunSpec") -> bool:
        """Whatever the data set was called at the time."""
        one, two = (replace(each, data=replace(each.data, name="")).to_json() for each in (self, other))
        return json.dumps(one, sort_keys=True) == json.dumps(two, sort_keys=True)

    def label(self) -> str:
        """The method, with whatever was changed about it."""
        method = find_method(self.method)
        settings = dict(self.settings)
        estimator = str(settings.pop("prior_estimator", AUTO))
        if self.data.loyal and method.double_titles:
            name, titles = method.double_titles
            method = replace(method, title=titles[str(settings.pop(name, method.setting(name).default))])
        changes = [f"{name} {method.setting(name).show(value)}" for name, value in settings.items()]
        title = method.title if estimator == AUTO else f"{ESTIMATORS[estimator].title} + {method.title}"
        if self.prior:
            changes.append(f"prior {100 * self.prior:g}%")
        return ", ".join([title, *changes])

    def default_name(self) -> str:
        return f"{find_method(self.method).title} on {self.data.name}"

    def classifier(self) -> PUClassifier:
        for name in self.settings:
            find_method(self.method).setting(name)  # it refuses an unknown one
        return make_classifier(
            self.method,
            prior=self.prior,
            sampling=self.data.sampling,
            device=self.device,
            random_state=self.seed,
            loyal_prior=self.loyal_prior,
            **self.settings,
        )

    @property
    def uses_torch(self) -> bool:
        return self.classifier().uses_torch() or self.is_network_open

    @property
    def is_yardstick(self) -> bool:
        """Whether it is a comparison's floor or ceiling, and no model to use."""
        return self.comparison is not None and self.method in (BASELINE, CEILING)

    @property
    def needs_device(self) -> bool:
        """Whether any of it could run on a GPU."""
        return self.uses_torch or self.encoder() is not None

    @property
    def is_network_open(self) -> bool:
        """Whether the run will choose between the encoder and a CNN."""
        return leaves_network_open(self.classifier(), self.data.traits)

    def encoder(self) -> Encoder | None:
        return self.classifier().preprocessing().encoder_for(self.data.features.values())

    def download_notice(self) -> str | None:
        return encoder.download_notice() if (encoder := self.encoder()) else None

    def from_scratch(self) -> "RunSpec":
        """The nearest run that needs no pretrained encoder."""
        method = self.method if "network" in find_method(self.method).settings else "nnpu"
        return replace(self, method=method, settings={"network": CNN})

    def idle_settings(self) -> list[str]:
        """Those that were set, but have no effect beside the others."""
        declared = find_method(self.method).settings
        traits = self.data.traits
        forms = [self.classifier()]
        if self.is_network_open:
            forms.append(self.classifier().set_params(network=CNN))
        return [
            name for name in self.settings if not any(declared[name].applies(form, traits) for form in forms)
        ]

    def check(self, dataset: TypedData) -> None:
        """Refuse what is bound to fail, before anything is queued."""
        if find_method(self.method).needs_truth and dataset.truth is None:
            raise InputError(
                f"{self.method} trains on the true classes, and this data has none. Name their column "
                "(--truth), or choose another method."
            )
        if find_method(self.method).needs_loyalty and not dataset.labels.has_loyal:
            raise InputError(
                f"{self.method} needs to know who is loyal as well. Name that column (--loyal), or "
                "choose another method."
            )
        self.classifier().check(dataset.inputs, dataset.labels)
        if (searched := dataset.with_added or dataset).background is not None:
            self.classifier().check(searched.inputs, searched.labels.take(searched.background))


def spec_of(run: RunFolder) -> RunSpec:
    with run.reading("spec.json"):
        return RunSpec.from_json(run.record().spec)


def read_settings(given: Mapping[str, Any], methods: Sequence[str]) -> Settings:
    """Those of any of the methods. A value may be text, as a command has it."""
    found = [find_method(name) for name in methods]
    settings: dict[str, Any] = {}
    for name, value in given.items():
        key = name.strip().lower().replace("-", "_")
        declared = [method.settings[key] for method in found if key in method.settings]
        widest = max(declared or [found[0].setting(key)], key=lambda setting: len(setting.choices))
        plain = np.asarray(value).tolist()
        settings[key] = (
            widest.parse(plain) if isinstance(plain, str) else tuple(plain) if np.ndim(plain) else plain
        )
    for key in settings.keys() & {"encoder", "text_encoder"}:  # a worker has another directory
        settings[key] = full_name(settings[key])
    return settings


class SavedSettings(Record):
    format: int
    pu_studio: str
    spec: Json


def spec_bytes(spec: RunSpec) -> bytes:
    saved = SavedSettings(format=SETTINGS_FORMAT, pu_studio=__version__, spec=_portable(spec).to_json())
    return json.dumps(saved.to_json(), indent=1).encode()


def _portable(spec: RunSpec) -> RunSpec:
    """A file must not decide which machine the data goes to, nor which data set a run belongs to."""
    data = replace(spec.data.unreviewed(), spellings=())
    return replace(
        spec, data=data, comparison=None, scheduler=None, dataset=None, version=None, version_number=1
    )


def read_spec(content: bytes, name: str) -> RunSpec:
    try:
        stored = json.loads(content)
        if stored["format"] > SETTINGS_FORMAT:
            raise InputError(f"{name} was saved by a newer PU Studio. Update PU Studio to open it.")
        spec = _portable(RunSpec.from_json(SavedSettings.read(stored).spec))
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
    roles = ("label", "id", "truth", "loyal", "group", "time", "background")
    single = {role: getattr(data, role) for role in roles}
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
