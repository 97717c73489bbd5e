"""Planning a comparison: runs that share their data and, seed by seed, their splits."""

import itertools
import secrets
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pu_core.comparison.groups import compared_run_name
from pu_core.data.dataset import TypedData
from pu_core.data.masking import LabelMasking
from pu_core.data.sampling import CASE_CONTROL
from pu_core.errors import InputError, listing
from pu_core.execution import queue
from pu_core.execution.cluster import connect
from pu_core.methods.auto import ON_INTEREST
from pu_core.methods.networks import PRETRAINED
from pu_core.methods.registry import BASELINE, CEILING, DEFAULT_METHOD, find_method
from pu_core.methods.settings import Settings
from pu_core.runs.folder import RunFolder
from pu_core.runs.spec import RunSpec
from pu_core.runs.storage import Storage

MAX_RUNS = 1000
PAPER_SIZES = (300, 500, 1000)
PAPER_SHARES = (0.3, 0.5, 0.7)
_DOUBLE_BASELINES: list[tuple[str, Settings]] = [
    (DEFAULT_METHOD, {}),
    (DEFAULT_METHOD, {"targeting": ON_INTEREST}),
]
_PAPER_METHODS: list[tuple[str, Settings]] = [
    (BASELINE, {}),
    ("nnpu", {"prior_estimator": "tice"}),
    ("nnpu", {"prior_estimator": "km2"}),
    ("rank-pruning", {}),
    ("pmpu", {}),
    ("policy-separator", {}),
    ("policy-weighter", {}),
    (CEILING, {}),
]


def read_priors(text: str) -> list[float | None]:
    """
    >>> read_priors("10%, 12.5 ?")
    [0.1, 0.125, None]
    """
    words = text.replace("%", " ").replace(";", " ").replace(", ", " ").split() or ["?"]
    try:
        priors = [None if word == "?" else float(word) / 100 for word in words]
    except ValueError:
        raise InputError(f"Cannot read the priors {listing([text])}. Write them like: 10 12.5 20") from None
    if not all(prior is None or 0 < prior < 1 for prior in priors):
        raise InputError(f"The priors {listing([text])} are in percent, so each must lie between 0 and 100.")
    return priors


def plan(
    base: RunSpec,
    dataset: TypedData,
    methods: Sequence[str],
    n_seeds: int,
    priors: Sequence[float | None] = (None,),
) -> list[RunSpec]:
    """Methods by seeds by priors, with the baselines. Each takes those settings that it has."""
    baselines = [BASELINE] if dataset.truth is None else [BASELINE, CEILING]
    names = list(dict.fromkeys([*(find_method(name).name for name in methods), *baselines]))
    configurations: list[tuple[str, Settings]] = [(name, {}) for name in names]
    if dataset.labels.has_loyal:
        configurations += [each for each in _DOUBLE_BASELINES if each not in configurations]
    _check_size(n_seeds, len(configurations) * len(priors))
    specs = []
    for seed, (name, own) in itertools.product(range(base.seed, base.seed + n_seeds), configurations):
        settings = {key: value for key, value in base.settings.items() if _takes(name, key, value)}
        for place, prior in enumerate(dict.fromkeys(priors)):
            spec = replace(base, method=name, settings=settings | own, prior=prior, seed=seed)
            spec.check(dataset)
            # Another prior would only repeat a method that makes no use of one.
            if place == 0 or replace(spec, prior=prior or 0.5).classifier().uses_prior():
                specs.append(spec)
    return specs


def _takes(name: str, key: str, value: object) -> bool:
    """A method that lacks the chosen network keeps its own."""
    setting = find_method(name).settings.get(key)
    return setting is not None and (key != "network" or value in setting.choices)


def paper_plan(base: RunSpec, truth: np.ndarray, network: Settings, n_seeds: int) -> list[RunSpec]:
    """The policyPU paper's grid, on one network, less the cells for which the data has too few rows."""
    _check_size(n_seeds, len(PAPER_SIZES) * len(PAPER_SHARES) * len(_PAPER_METHODS))
    data = base.data
    encoder: Settings = {"network": PRETRAINED} if data.is_images else {}
    network = encoder | network
    from_scratch = network.get("network", PRETRAINED) != PRETRAINED
    specs = []
    for seed, size, share in itertools.product(range(n_seeds), PAPER_SIZES, PAPER_SHARES):
        hidden = round(3 * size * share)
        if size + hidden > truth.sum() or 3 * size - hidden > (~truth).sum():
            continue
        masking = LabelMasking(n_labeled=size, n_unlabeled=3 * size, unlabeled_prior=share, seed=seed)
        drawn = replace(data.unreviewed(), sampling=CASE_CONTROL, hiding=masking)
        for name, settings in _PAPER_METHODS:
            takes_model = "model" in find_method(name).settings and not from_scratch
            own: Settings = settings | network | ({"model": "mlp"} if takes_model else {})
            specs.append(replace(base, data=drawn, method=name, settings=own, seed=seed))
    if not specs:
        raise InputError(
            "The paper's smallest case needs 570 positives and 630 negatives, and this data has "
            f"{truth.sum():,} and {(~truth).sum():,}. Load a larger, fully labelled set."
        )
    return specs


def _check_size(n_seeds: int, per_seed: int) -> None:
    if not 1 <= n_seeds * per_seed <= MAX_RUNS:
        raise InputError(
            f"That makes {n_seeds * per_seed:,} runs. Choose seeds and methods for 1 to {MAX_RUNS:,}."
        )


def launch(storage: Storage, specs: list[RunSpec]) -> list[RunFolder]:
    if specs[0].scheduler:
        connect(specs[0].scheduler).close()  # to refuse once, and not for each run
    comparison = secrets.token_hex(4)
    runs = [storage.create_run(replace(s, comparison=comparison), compared_run_name(s)) for s in specs]
    queue.wake(storage)
    return runs
