"""Everything that determines a run. The dashboard and the CLI both build one."""

from dataclasses import dataclass, field, replace
from typing import Any

from pu_core.data.dataset import Dataset, DataSpec
from pu_core.errors import InputError, listing
from pu_core.methods.base import PUClassifier
from pu_core.methods.neural import CNN
from pu_core.methods.registry import DEFAULT_METHOD, find_method, make_classifier
from pu_core.priors.estimate import AUTO, ESTIMATORS


@dataclass(frozen=True)
class RunSpec:
    data: DataSpec
    method: str = DEFAULT_METHOD
    settings: dict[str, Any] = field(default_factory=dict)
    prior: float | None = None
    seed: int = 0
    device: str = "auto"
    comparison: str | None = None  # shared by the runs that one comparison queued

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "RunSpec":
        return cls(**{**stored, "data": DataSpec.from_json(stored["data"])})

    def with_table(self, digest: str) -> "RunSpec":
        return replace(self, data=replace(self.data, table=digest))

    def label(self) -> str:
        """The method, with whatever was changed about it."""
        method, settings = find_method(self.method), dict(self.settings)
        estimator = settings.pop("prior_estimator", AUTO)
        changes = [f"{name} {method.setting(name).show(value)}" for name, value in settings.items()]
        title = method.title if estimator == AUTO else f"{ESTIMATORS[estimator].title} + {method.title}"
        return ", ".join([title, *changes, *([f"prior {100 * self.prior:g}%"] if self.prior else [])])

    def default_name(self) -> str:
        return f"{find_method(self.method).title} on {self.data.name}"

    def classifier(self) -> PUClassifier:
        for name in self.settings:
            find_method(self.method).setting(name)
        return make_classifier(
            self.method,
            prior=self.prior,
            sampling=self.data.sampling,
            device=self.device,
            random_state=self.seed,
            **self.settings,
        )

    def download_notice(self) -> str | None:
        classifier = self.classifier()
        return (
            classifier._encoder().download_notice()
            if self.data.is_images and classifier._uses_encoder()
            else None
        )

    def from_scratch(self) -> "RunSpec":
        """The nearest run that needs no pretrained encoder."""
        method = self.method if "network" in find_method(self.method).settings else "nnpu"
        return replace(self, method=method, settings={"network": CNN})

    def warnings(self) -> list[str]:
        classifier, declared = self.classifier(), find_method(self.method).settings
        idle = [name for name in self.settings if not declared[name].applies(classifier, self.data.is_images)]
        return [f"With the other settings as they are, {listing(idle)} had no effect."] if idle else []

    def check(self, dataset: Dataset) -> None:
        """Refuse what is bound to fail, before anything is queued."""
        if find_method(self.method).needs_truth and dataset.truth is None:
            raise InputError(
                f"{self.method} trains on the true classes, and this data has none. Name their column "
                "(--truth, or its role on the Data page), or choose another method."
            )
        self.classifier()._check(dataset.inputs, dataset.labeled)
