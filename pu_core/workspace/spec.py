"""Everything that determines a run. The dashboard and the CLI both build one."""

from dataclasses import dataclass, field, replace
from typing import Self

from pu_core.data.dataset import Dataset
from pu_core.data.spec import APART, DataSpec
from pu_core.errors import InputError
from pu_core.features.encoder import Encoder
from pu_core.methods.base import PUClassifier
from pu_core.methods.image_networks import leaves_network_open
from pu_core.methods.networks import CNN, PRETRAINED
from pu_core.methods.registry import DEFAULT_METHOD, find_method, make_classifier
from pu_core.methods.settings import Settings
from pu_core.priors.estimate import AUTO, ESTIMATORS
from pu_core.records import Json, from_json
from pu_core.workspace.run import NewerFormat, Run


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
    chooses_network: bool = True  # a stored spec that lacks this takes the encoder for images

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        spec = from_json(
            cls, {"chooses_network": False, **stored, "data": {"copies": APART, **stored["data"]}}
        )
        if not spec.chooses_network and spec.data.is_images and spec.is_network_open:
            spec = replace(spec, settings={**spec.settings, "network": PRETRAINED})
        return replace(spec, chooses_network=True)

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

    def check(self, dataset: Dataset) -> None:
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


def spec_of(run: Run) -> RunSpec:
    try:
        return RunSpec.from_json(run.record()["spec"])
    except NewerFormat:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise run.damaged("spec.json") from error
