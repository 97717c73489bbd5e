"""Every method by name. The dashboard, the CLI and the common tests all follow this list."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pu_core.data.dataset import TypedData
from pu_core.data.label_columns import FEW_POSITIVES
from pu_core.data.roles import LOYALTY
from pu_core.data.spec import EDGES
from pu_core.errors import InputError, listing
from pu_core.methods.auto import IN_SEQUENCE, ON_INTEREST, Auto
from pu_core.methods.base import PUClassifier
from pu_core.methods.neural.contrastive import Contrastive
from pu_core.methods.neural.dist_pu import DistPU
from pu_core.methods.neural.double_pu import DoublePU
from pu_core.methods.neural.lbe import LBE
from pu_core.methods.neural.mixup import NNPUMixup, P3Mix
from pu_core.methods.neural.pnu import PNU
from pu_core.methods.neural.policy import PolicySeparator, PolicyWeighter
from pu_core.methods.neural.pusb import PUSB
from pu_core.methods.neural.risk import NNPU, UPU
from pu_core.methods.neural.tedn import TEDn
from pu_core.methods.neural.vpu import VPU
from pu_core.methods.settings import Setting, settings_of
from pu_core.methods.two_step.feature_selectors import CCRNE, MCLS, RCSVM
from pu_core.methods.two_step.graph_selectors import LPPUL, PULP
from pu_core.methods.two_step.pc_pul import PCPUL
from pu_core.methods.two_step.spy import Spy
from pu_core.methods.wrappers.bagging import Bagging
from pu_core.methods.wrappers.biased import Biased, Supervised
from pu_core.methods.wrappers.elkan_noto import ElkanNoto
from pu_core.methods.wrappers.pmpu import PMPU
from pu_core.methods.wrappers.rank_pruning import RankPruning
from pu_core.methods.wrappers.sar_em import SAREM
from pu_core.notices import VerdictUse

DEFAULT_METHOD = "auto"
BASELINE = "biased"
CEILING = "supervised"

# The situations that methods are for.
_START = "Good on most data"
_PRIOR = "I know how common positives are"
_NO_PRIOR = "I would rather not rely on a prior"
_FEW = "I know very few positives"
_BIASED = "The obvious positives became known first"
_LOYAL = "Some of the interested are loyal"
_GRAPH = "My rows are linked"
_YARDSTICK = "I want a yardstick"


@dataclass(frozen=True)
class MethodInfo:
    """A method as users meet it: its name, its card, and the situation that it is listed under."""

    name: str
    estimator: type[PUClassifier]
    title: str
    group: str
    use_when: str
    made_for: str | None = None  # a trait of data that puts it in the first row
    double_titles: tuple[str, dict[str, str]] | None = None  # in Double PU, its title by one setting's value

    @property
    def needs_truth(self) -> bool:
        return self.estimator.needs_truth

    @property
    def needs_loyalty(self) -> bool:
        return self.estimator.needs_loyalty

    def takes(self, dataset: TypedData) -> bool:
        """Whether the data has all that the method cannot do without."""
        if self.needs_truth and dataset.truth is None:
            return False
        return dataset.labels.has_loyal or not self.needs_loyalty

    @property
    def paper(self) -> str:
        return self.estimator.paper

    @property
    def settings(self) -> dict[str, Setting]:
        return settings_of(self.estimator)

    def build(self, **parameters: Any) -> PUClassifier:
        """The estimator, with the defaults that follow from these parameters."""
        return self.estimator.with_settings(**parameters)

    def setting(self, name: str) -> Setting:
        if name not in self.settings:
            raise InputError(
                f"{self.name} has no setting {listing([name])}. It has {listing(self.settings, most=30)}."
            )
        return self.settings[name]


METHODS = {
    method.name: method
    for method in (
        MethodInfo(
            "auto",
            Auto,
            "Auto",
            _START,
            "Recommended. It tries several learners and blends them, and needs no prior.",
            double_titles=(
                "targeting",
                {IN_SEQUENCE: "Two PU models in sequence", ON_INTEREST: "Plain PU on interest"},
            ),
        ),
        MethodInfo(
            "policy-weighter",
            PolicyWeighter,
            "policyPU Weighter",
            _START,
            "A second network learns how positive each unlabeled row is. For classes that blend.",
        ),
        MethodInfo(
            "policy-separator",
            PolicySeparator,
            "policyPU Separator",
            _START,
            "A second network learns to sort unlabeled rows in two. For classes that stand apart.",
        ),
        MethodInfo(
            "nnpu",
            NNPU,
            "nnPU",
            _PRIOR,
            "The standard choice when you trust your prior. It has a form for rare positives.",
        ),
        MethodInfo(
            "upu",
            UPU,
            "uPU",
            _PRIOR,
            "nnPU without its guard against memorising. For many known positives or a linear model.",
        ),
        MethodInfo(
            "nnpu-mixup",
            NNPUMixup,
            "nnPU with mix-up",
            _PRIOR,
            "nnPU on blends of two rows, which are harder to memorise.",
        ),
        MethodInfo(
            "pnu",
            PNU,
            "PNU",
            _PRIOR,
            "Also learns from confirmed negatives, which it takes for a random sample. A queue's are not.",
        ),
        MethodInfo(
            "dist-pu",
            DistPU,
            "Dist-PU",
            _PRIOR,
            "Makes the share that it flags match your prior, right or wrong.",
        ),
        MethodInfo(
            "elkan-noto",
            ElkanNoto,
            "Elkan-Noto",
            _NO_PRIOR,
            "The classic: quick, and good where the classes stand apart.",
        ),
        MethodInfo(
            "rank-pruning",
            RankPruning,
            "Rank pruning",
            _NO_PRIOR,
            "Sets the likeliest hidden positives aside, and trains on the rest.",
        ),
        MethodInfo(
            "spy", Spy, "Spy", _NO_PRIOR, "Finds rows that are surely negative, and trains against those."
        ),
        MethodInfo(
            "pmpu",
            PMPU,
            "PMPU",
            _NO_PRIOR,
            "Labels rows and retrains, over and over. For a clear gap between classes.",
        ),
        MethodInfo(
            "vpu", VPU, "VPU", _NO_PRIOR, "A network for data in which some kind of row is always positive."
        ),
        MethodInfo(
            "tedn",
            TEDn,
            "TEDn",
            _NO_PRIOR,
            "A network that estimates the prior as it learns. For many known positives.",
        ),
        MethodInfo(
            "p3mix",
            P3Mix,
            "P3Mix",
            _NO_PRIOR,
            "A network that blends doubtful rows with known positives. For common positives.",
        ),
        MethodInfo(
            "bagging",
            Bagging,
            "Bagging",
            _FEW,
            "Averages many small models. It ranks steadily, but flags too many rows.",
        ),
        MethodInfo(
            "contrastive",
            Contrastive,
            "Contrastive PU",
            _FEW,
            "Learns what is alike before it looks at labels. For a few known examples of a common kind.",
        ),
        MethodInfo(
            "pusb", PUSB, "PUSB", _BIASED, "Flags the top of the ranking, up to a prior that you should give."
        ),
        MethodInfo(
            "sar-em", SAREM, "SAR-EM", _BIASED, "Also models who became known, from columns that you name."
        ),
        MethodInfo(
            "lbe", LBE, "LBE", _BIASED, "Also models who became known, from all columns. It needs no prior."
        ),
        MethodInfo(
            "double-pu",
            DoublePU,
            "Double PU",
            _LOYAL,
            "Finds the interested who are not loyal yet. It needs a list of the loyal as well.",
            made_for=LOYALTY,
        ),
        MethodInfo(
            "pc-pul",
            PCPUL,
            "PC-PUL",
            _GRAPH,
            "Particles compete for territories. The negatives lie far from the positive ones.",
            made_for=EDGES,
        ),
        MethodInfo(
            "lp-pul",
            LPPUL,
            "LP-PUL",
            _GRAPH,
            "Takes the rows that are most links from your positives as negatives.",
        ),
        MethodInfo(
            "pu-lp",
            PULP,
            "PU-LP",
            _GRAPH,
            "Grows your positives along links, and takes the least connected as negatives.",
        ),
        MethodInfo(
            "rcsvm",
            RCSVM,
            "RCSVM",
            _GRAPH,
            "Takes the rows least like the average positive as negatives. For one cluster.",
        ),
        MethodInfo(
            "ccrne",
            CCRNE,
            "CCRNE",
            _GRAPH,
            "Takes the rows far from every cluster of positives as negatives.",
        ),
        MethodInfo(
            "mcls",
            MCLS,
            "MCLS",
            _GRAPH,
            "Takes its negatives from the clusters that hold few known positives.",
        ),
        MethodInfo(
            "biased",
            Biased,
            "Unlabeled as negative",
            _YARDSTICK,
            "What an ordinary classifier does. It ranks well, but flags far too few rows.",
        ),
        MethodInfo(
            "supervised",
            Supervised,
            "Supervised ceiling",
            _YARDSTICK,
            "The most to hope for: it trains on the true classes, so it needs them.",
        ),
    )
}


def first_choices(traits: Collection[str]) -> list[MethodInfo]:
    """The three methods to offer first."""
    usual = [method for method in METHODS.values() if method.group == _START]
    made_for_data = [method for method in METHODS.values() if method.made_for in traits]
    return [usual[0], *made_for_data, *usual[1:]][:3]


def by_situation(dataset: TypedData) -> dict[str, list[MethodInfo]]:
    """The other methods that suit this data, under the situations that they are for."""
    suited: dict[str, list[MethodInfo]] = {}
    for method in METHODS.values():
        if method.group != _START and method.takes(dataset) and _is_worth_offering(method, dataset):
            suited.setdefault(method.group, []).append(method)
    return suited


def _is_worth_offering(method: MethodInfo, dataset: TypedData) -> bool:
    if method.group == _GRAPH and dataset.graph is None:
        return False
    if method.group == _FEW and dataset.labels.n_labeled >= FEW_POSITIVES:
        return False
    if method.build().verdict_use() is VerdictUse.NEGATIVES:
        return bool(dataset.labels.reviews.negative.any())
    return True


def usual_rivals(traits: Collection[str]) -> list[str]:
    """The methods that a new comparison starts with."""
    if LOYALTY in traits:
        return [method.name for method in METHODS.values() if method.group == _LOYAL]
    if EDGES in traits:
        return [DEFAULT_METHOD, *(method.name for method in METHODS.values() if method.group == _GRAPH)]
    return [DEFAULT_METHOD, "elkan-noto", "nnpu", "policy-weighter"]


def find_method(name: str) -> MethodInfo:
    key = name.strip().lower()
    if key not in METHODS:
        raise InputError(f"There is no method {listing([name])}. Choose one of {listing(METHODS, most=40)}.")
    return METHODS[key]


def name_of(classifier: PUClassifier) -> str:
    """The name under which an estimator's method is known."""
    return next(name for name, method in METHODS.items() if type(classifier) is method.estimator)


def list_methods() -> list[str]:
    """List the methods.

    Returns
    -------
    list of str
        The names that `make_classifier` accepts, the recommended one first.
    """
    return list(METHODS)


def make_classifier(name: str = DEFAULT_METHOD, **parameters: Any) -> PUClassifier:
    """Make a method's scikit-learn estimator.

    Parameters
    ----------
    name : str
        One of `list_methods()`.
    **parameters
        `prior`, `sampling`, `device`, `random_state`, and the method's own settings.

    Returns
    -------
    estimator
        Not yet fitted. `help()` on it gives the method's paper, objective and settings.

    Examples
    --------
    >>> make_classifier("nnpu", prior=0.3, model="linear")
    NNPU(model='linear', prior=0.3)
    """
    method = find_method(name)
    for parameter in parameters.keys() - PUClassifier().get_params().keys():
        method.setting(parameter)
    return method.build(**parameters)
