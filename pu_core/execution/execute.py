"""Executing a run: split, prior, train and choose, measure, refit, save."""

import traceback
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

import numpy as np

from pu_core import __version__
from pu_core.data.checks.findings import check_data
from pu_core.data.columns import TEXT, kind_by_type
from pu_core.data.dataset import Dataset
from pu_core.data.label_columns import check_counts
from pu_core.data.sampling import ClassPriors, Loyalty
from pu_core.data.splitter import assign_folds
from pu_core.devices import cpu_name, find_hardware, may_have_gpu, probe_hardware
from pu_core.errors import InputError
from pu_core.evaluation.cautions import cautions
from pu_core.evaluation.metrics import EvaluationSet, evaluate
from pu_core.execution.monitor import (
    CROSS_FITTING,
    ENCODING,
    ESTIMATING,
    PREPARING,
    REFITTING,
    TRAINING,
    EventLog,
    Listener,
    Monitor,
)
from pu_core.export.model_file import model_bytes
from pu_core.features.columns import distinct_texts
from pu_core.features.encoded_text import TEXT_SIDE
from pu_core.features.encoder import Encoder, EncoderUnavailable
from pu_core.features.images import reference_card
from pu_core.files import write_bytes
from pu_core.io.images.pictures import PICTURE
from pu_core.methods.base import PUClassifier
from pu_core.methods.settings import settings_of
from pu_core.neural.checkpoints import Checkpoints
from pu_core.priors.proportion import PriorEstimate
from pu_core.reporting.priors import UNSETTLED
from pu_core.training.fitting import DIVERGED, STOPPED, Choice, Fitting
from pu_core.workspace.row_results import drawing_bytes, row_results
from pu_core.workspace.run import Run, State, beating
from pu_core.workspace.spec import RunSpec, spec_of
from pu_core.workspace.store import Workspace

T = TypeVar("T")
_RANKING_FOLDS = 5
_PREPARING_SETTINGS = ("encoder", "image_size", "network", "text_encoder")


@dataclass
class Cache:
    """The latest result of each costly stage, which a worker's next run may need again."""

    shared: bool = False  # whether other runs will follow
    _latest: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def get(self, stage: str, key: Any, make: Callable[[], T]) -> T:
        if stage not in self._latest or self._latest[stage][0] != key:
            self._latest.pop(stage, None)
            self._latest[stage] = (key, make())
        return self._latest[stage][1]


def execute(
    workspace: Workspace, run: Run, listener: Listener | None = None, cache: Cache | None = None
) -> None:
    """Take a run that the caller has claimed to its outcome, whatever that is."""
    with run.owner_lock() if run.exists() else nullcontext(), beating(run.heartbeat):
        try:
            run.end(State.FINISHED, **_train(workspace, EventLog(run, listener), cache or Cache()))
        except KeyboardInterrupt:
            run.end(State.CANCELLED)
            raise
        except Exception as error:
            if run.cancel_requested():
                run.end(State.CANCELLED)
            elif isinstance(error, InputError):
                run.end(State.FAILED, message=str(error), no_encoder=isinstance(error, EncoderUnavailable))
            elif isinstance(error, MemoryError):
                run.end(
                    State.FAILED, message="It ran out of memory. Close other programs, or use fewer rows."
                )
            else:
                write_bytes(run.log, traceback.format_exc().encode(errors="replace"))
                message = f"An unexpected {type(error).__name__} ended the run. The details are in {run.log}."
                run.end(State.FAILED, message=message, unexpected=True)


def _train(workspace: Workspace, event_log: EventLog, cache: Cache) -> dict[str, Any]:
    event_log.write(PREPARING)
    spec = spec_of(event_log.run)
    dataset = cache.get("data", spec.data, lambda: workspace.dataset(spec.data))
    spec.check(dataset)
    classifier, labeled = spec.classifier(), dataset.labeled
    device = _device_name(spec)
    if encoder := spec.encoder():
        _encode(encoder, dataset, event_log)
    preparing = [spec.data, *map(spec.settings.get, _PREPARING_SETTINGS)]
    smoothing, inputs = cache.get(
        "inputs", preparing, lambda: classifier._smoothed(dataset.inputs, dataset.graph)
    )

    seen, test = dataset.split.hold_out(np.arange(len(labeled)), labeled, spec.seed)
    training, validation = dataset.split.hold_out(seen, labeled, spec.seed)
    prior, loyal_prior, notes, loyalty = None, None, list[str](), dataset.loyalty
    if loyalty or not classifier._finds_prior():
        if spec.prior is None:
            event_log.write(ESTIMATING)
        key = [
            preparing,
            spec.seed,
            spec.prior,
            spec.loyal_prior,
            classifier.prior_estimator,
            classifier.loyalty_complete,
        ]
        known = (inputs.iloc[seen], labeled[seen], loyalty and loyalty.of(seen))
        prior, loyal_prior, notes = cache.get("priors", key, partial(classifier._priors, *known, spec.seed))
        loyalty = replace(loyalty, prior=loyal_prior.value) if loyalty and loyal_prior else None
    fitting = Fitting(
        classifier,
        inputs,
        _targets(classifier, dataset),
        prior.value if prior else None,
        spec.seed,
        list(notes),
        None if classifier._needs_truth else loyalty,
        dataset.graph,
        dataset.split.groups,
        Checkpoints(event_log.run.checkpoints),
        cache.get("prepared", [preparing, spec.seed], dict) if cache.shared else None,
    )

    event_log.write(TRAINING, **_facts(prior, dataset), device=device, step_name=classifier._step_name())
    choice = _choose(fitting, event_log, dataset, loyalty, training, validation)
    prior = prior or choice.step.prior
    assert prior is not None
    evaluation_set = EvaluationSet(
        labeled, ClassPriors(prior.value, float(labeled.mean()), dataset.sampling), loyalty
    ).of(test)
    scores = classifier._model(choice).score_typed(inputs.iloc[test])

    refit = None
    if choice.ended not in (STOPPED, DIVERGED):
        event_log.write(REFITTING, step=0)
        refit = fitting.refit(choice.step.number, event_log.watch_refit)
    final = refit or choice
    model = replace(
        classifier._model(final), id_column=spec.data.id, origin=_origin(event_log.run, spec, prior)
    )
    rows = row_results(dataset, inputs, model, final)
    rows.loc[validation, "part"], rows.loc[test, "part"] = "validation", "test"
    rows.loc[test, "test_score"] = scores
    if spec.cross_fit and refit and "unseen_score" not in rows:
        rows["unseen_score"] = _cross_fit(replace(fitting, prepared=None), choice.step.number, event_log)
    write_bytes(event_log.run.rows_path, rows.to_parquet())
    write_bytes(event_log.run.model_path, model_bytes(replace(model, smoothing=smoothing)))
    if drawing := drawing_bytes(dataset, inputs, final.step.selection):
        write_bytes(event_log.run.drawing_path, drawing)

    return {
        **_facts(prior, dataset),
        **_loyal_facts(spec, loyal_prior, loyalty),
        "device": device,
        "tried": final.step.tried,
        "prior_range": None if spec.prior is not None else [prior.low, prior.high],
        "metrics": evaluate(scores, evaluation_set, dataset.truth_of(test), model.threshold),
        "warnings": [
            *cache.get(
                "checks", spec.data, lambda: [finding.message for finding in check_data(dataset, spec.data)]
            ),
            *dataset.warnings,
            *spec.warnings(),
            *([UNSETTLED] if prior.is_unsettled else []),
            *dict.fromkeys(fitting.notes),
            *cautions(scores, evaluation_set, model.threshold),
        ],
        "rows": {"training": len(training), "validation": len(validation), "test": len(test)},
        "test_positives": int(labeled[test].sum()),
        "best_step": choice.step.number,
        "step_name": classifier._step_name(),
        "ended": choice.ended if refit or choice.ended == DIVERGED else STOPPED,
        "refitted": refit is not None,
        "calibrated": model.calibrated,
        "seconds": event_log.seconds,
    }


def _choose(
    fitting: Fitting,
    event_log: EventLog,
    dataset: Dataset,
    loyalty: Loyalty | None,
    training: np.ndarray,
    validation: np.ndarray,
) -> Choice:
    problem = fitting.problem(training)
    held = fitting.problem(validation, problem.features)
    monitor = Monitor(
        event_log,
        held,
        dataset.labeled[validation],
        dataset.truth_of(validation),
        dataset.sampling,
        fitting.prior,
        loyalty and loyalty.of(validation),
    )
    choice = fitting.choose(problem, held, monitor.watch)
    monitor.save_frame(choice.step)
    return choice


def _cross_fit(fitting: Fitting, number: int, event_log: EventLog) -> np.ndarray:
    """Each row's score by a repeat of the chosen model that did not train on it."""
    folds = assign_folds(fitting.labeled, _RANKING_FOLDS, fitting.seed, fitting.groups)
    scores = np.empty(len(fitting.labeled))
    for fold in range(folds.max() + 1):
        event_log.write(CROSS_FITTING, fold=fold + 1, folds=int(folds.max()) + 1)
        choice = fitting.refit(number, rows=np.flatnonzero(folds != fold))
        assert choice is not None
        scores[folds == fold] = fitting.estimator._model(choice).score_typed(fitting.inputs[folds == fold])
    return scores


def _loyal_facts(spec: RunSpec, prior: PriorEstimate | None, loyalty: Loyalty | None) -> dict[str, Any]:
    if prior is None or loyalty is None:
        return {}
    ends = None if spec.loyal_prior is not None else [prior.low, prior.high]
    return {"loyal_prior": prior.value, "loyal_prior_range": ends, "loyal_apart": loyalty.apart}


def _facts(prior: PriorEstimate | None, dataset: Dataset) -> dict[str, float]:
    if prior is None:
        return {}
    shares = ClassPriors(prior.value, float(dataset.labeled.mean()), dataset.sampling)
    return {"prior": prior.value, "unlabeled_prior": shares.unlabeled_prior}


def _encode(encoder: Encoder, dataset: Dataset, event_log: EventLog) -> None:
    """Fill the cache now, with progress, so that every later step finds its vectors there."""
    download = encoder.download_notice() is not None
    if encoder.side == TEXT_SIDE:
        columns = (column for _, column in dataset.inputs.items() if kind_by_type(column) == TEXT)
        first, rest = b"", [text.encode() for column in columns for text in distinct_texts(column)[1]]
    else:
        first, rest = reference_card(), dataset.inputs[PICTURE].tolist()
    for items in ([first], rest):
        encoder.vectors(items, partial(_report_encoding, event_log, download))
        download = False


def _report_encoding(event_log: EventLog, download: bool, done: int, total: int) -> None:
    event_log.write(ENCODING, done=done, total=total, download=download)


def _device_name(spec: RunSpec) -> str:
    if spec.uses_torch:
        hardware = find_hardware()
        return hardware.names[hardware.resolve(spec.device)]
    if spec.encoder() and spec.device != "cpu" and may_have_gpu():
        hardware = probe_hardware()
        if (device := hardware.resolve(spec.device)) != "cpu":
            return f"{hardware.names[device]} (the encoder) and {cpu_name()}"
    return cpu_name()


def _targets(classifier: PUClassifier, dataset: Dataset) -> np.ndarray:
    if classifier._needs_truth and dataset.truth is not None:
        check_counts(dataset.truth)
        return dataset.truth
    return dataset.labeled


def _origin(run: Run, spec: RunSpec, prior: PriorEstimate) -> dict[str, Any]:
    classifier = spec.classifier()
    return {
        "pu_studio": __version__,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "run_id": run.id,
        "method": spec.method,
        "settings": {name: getattr(classifier, name) for name in settings_of(classifier)},
        "prior": prior.value,
        "prior_source": "estimated" if spec.prior is None else "given",
        "seed": spec.seed,
        "data": asdict(spec.data),
    }
