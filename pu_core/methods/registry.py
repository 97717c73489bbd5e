"""Every method by name. The dashboard, the CLI and the common tests all follow this list."""

from dataclasses import dataclass
from typing import Any

from pu_core.errors import InputError, listing
from pu_core.methods.base import PUClassifier
from pu_core.methods.biased import Biased
from pu_core.methods.contrastive import Contrastive
from pu_core.methods.elkan_noto import ElkanNoto
from pu_core.methods.policy import PolicySeparator, PolicyWeighter
from pu_core.methods.risk import NNPU, UPU
from pu_core.methods.settings import Setting, settings_of
from pu_core.methods.supervised import Supervised

DEFAULT_METHOD = "elkan-noto"

_START = "Start here"
_PRIOR = "If you know how common positives are"
_FEW = "If you know very few positives"
_YARDSTICK = "Yardsticks"


@dataclass(frozen=True)
class Method:
    name: str
    estimator: type[PUClassifier]
    title: str
    group: str
    use_when: str

    @property
    def needs_truth(self) -> bool:
        return self.estimator._needs_truth

    @property
    def settings(self) -> dict[str, Setting]:
        return settings_of(self.estimator)

    def build(self, **parameters: Any) -> PUClassifier:
        """The estimator, with the defaults that follow from these parameters."""
        return self.estimator(**self.estimator(**parameters)._preset() | parameters)

    def setting(self, name: str) -> Setting:
        if name not in self.settings:
            raise InputError(
                f"{self.name} has no setting {listing([name])}. It has {listing(self.settings, most=30)}."
            )
        return self.settings[name]


METHODS = {
    method.name: method
    for method in (
        Method(
            "elkan-noto",
            ElkanNoto,
            "Elkan-Noto",
            _START,
            "The best first try on a table: quick, ranks well, and needs no prior.",
        ),
        Method(
            "policy-weighter",
            PolicyWeighter,
            "policyPU Weighter",
            _START,
            "A second network learns how positive each unlabeled row is. For classes that blend.",
        ),
        Method(
            "policy-separator",
            PolicySeparator,
            "policyPU Separator",
            _START,
            "A second network learns to sort unlabeled rows in two. For classes that stand apart.",
        ),
        Method(
            "nnpu",
            NNPU,
            "nnPU",
            _PRIOR,
            "The standard choice when you trust your prior. It has a form for rare positives.",
        ),
        Method(
            "upu",
            UPU,
            "uPU",
            _PRIOR,
            "nnPU without its guard against memorising. For many known positives or a linear model.",
        ),
        Method(
            "contrastive",
            Contrastive,
            "Contrastive PU",
            _FEW,
            "Learns what is alike before it looks at labels. For a few known examples of a common kind.",
        ),
        Method(
            "biased",
            Biased,
            "Unlabeled as negative",
            _YARDSTICK,
            "What an ordinary classifier does. It ranks well, but flags far too few rows.",
        ),
        Method(
            "supervised",
            Supervised,
            "Supervised ceiling",
            _YARDSTICK,
            "The most to hope for: it trains on the true classes, so it needs them.",
        ),
    )
}


def find_method(name: str) -> Method:
    key = name.strip().lower()
    if key not in METHODS:
        raise InputError(f"There is no method {listing([name])}. Choose one of {listing(METHODS, most=40)}.")
    return METHODS[key]


def list_methods() -> list[str]:
    """The names that `make_classifier` accepts."""
    return list(METHODS)


def make_classifier(name: str = DEFAULT_METHOD, **parameters: Any) -> PUClassifier:
    """Make a method's scikit-learn estimator.

    Parameters
    ----------
    name : str
        One of `list_methods()`.
    **parameters
        `prior`, `sampling`, `device`, `random_state`, and the method's own settings.

    Examples
    --------
    >>> make_classifier("nnpu", prior=0.3, model="linear")
    NNPU(model='linear', prior=0.3)
    """
    method = find_method(name)
    for parameter in parameters.keys() - PUClassifier().get_params().keys():
        method.setting(parameter)
    return method.build(**parameters)
