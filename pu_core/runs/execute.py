"""Executing a run: split, prior, train and choose, measure, refit, save."""

import traceback
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pu_core import __version__
from pu_core.data.dataset import Dataset, build_dataset
from pu_core.data.labels import check_counts
from pu_core.data.pictures import PICTURE
from pu_core.data.splits import hold_out
from pu_core.devices import cpu_name, find_hardware
from pu_core.errors import InputError
from pu_core.evaluation.cautions import cautions
from pu_core.evaluation.metrics import evaluate
from pu_core.export.model_file import model_bytes
from pu_core.features.encoder import Encoder, EncoderUnavailable
from pu_core.features.images import reference_card
from pu_core.files import write_bytes
from pu_core.methods.base import PUClassifier
from pu_core.methods.fitting import STOPPED, Choice, Fitting
from pu_core.methods.settings import settings_of
from pu_core.priors.share import PriorEstimate
from pu_core.priors.wording import UNSETTLED
from pu_core.runs.monitor import (
    ENCODING,
    ESTIMATING,
    PREPARING,
    REFITTING,
    TRAINING,
    Journal,
    Listener,
    Monitor,
)
from pu_core.runs.run import Run, State, beating
from pu_core.runs.spec import RunSpec
from pu_core.runs.workspace import Workspace
from pu_core.sampling import Shares
from pu_core.scorers.model import Model


def execute(workspace: Workspace, run: Run, listener: Listener | None = None) -> None:
    """Take a run that the caller has claimed to its outcome, whatever that is."""
    with beating(run.heartbeat):
        try:
            run.end(State.FINISHED, **_train(workspace, Journal(run, listener)))
        except KeyboardInterrupt:
            run.end(State.CANCELLED)
            raise
        except Exception as error:
            if run.cancel_requested():
                run.end(State.CANCELLED)
            elif isinstance(error, InputError):
                run.end(State.FAILED, message=str(error), no_encoder=isinstance(error, EncoderUnavailable))
            else:
                run.log.write_text(traceback.format_exc(), encoding="utf-8")
                message = f"An unexpected {type(error).__name__} ended the run. The details are in {run.log}."
                run.end(State.FAILED, message=message, unexpected=True)


def _train(workspace: Workspace, journal: Journal) -> dict[str, Any]:
    journal.write(PREPARING)
    spec = RunSpec.from_json(journal.run.record()["spec"])
    dataset = build_dataset(workspace.table(spec.data.table), spec.data)
    spec.check(dataset)
    classifier = spec.classifier()
    device = _device_name(classifier)
    if spec.data.is_images and classifier._uses_encoder():
        _encode(classifier._encoder(), dataset, journal)
    seen, test = hold_out(dataset.labeled, spec.seed)
    training, validation = (seen[rows] for rows in hold_out(dataset.labeled[seen], spec.seed))

    prior = None if classifier._finds_prior() else _prior(spec, dataset, seen, journal)
    fitting = Fitting(
        classifier, dataset.inputs, _targets(classifier, dataset), prior.value if prior else None, spec.seed
    )
    journal.write(TRAINING, **_facts(prior, dataset), device=device, step_name=classifier._step_name())
    problem = fitting.problem(training)
    held = fitting.problem(validation, problem.features)
    truth = dataset.truth_of(validation)
    monitor = Monitor(journal, held, dataset.labeled[validation], truth, dataset.sampling, fitting.prior)
    choice = fitting.choose(problem, held, monitor.watch)
    prior = prior or choice.step.prior
    assert prior is not None
    shares = Shares(prior.value, float(dataset.labeled.mean()), dataset.sampling)
    monitor.save_frame(choice.step)

    measured = classifier._model(choice)
    scores = measured.predict_proba(dataset.inputs.iloc[test])[:, 1]
    metrics = evaluate(scores, dataset.labeled[test], dataset.truth_of(test), shares, measured.threshold)

    refit = None
    if choice.ended != STOPPED:
        journal.write(REFITTING, step=0)
        refit = fitting.refit(choice.step.number, journal.watch_refit)
    model = replace(
        classifier._model(refit or choice), id_column=spec.data.id, origin=_origin(journal.run, spec, prior)
    )
    rows = _rows(dataset, model, refit or choice)
    rows.loc[validation, "part"], rows.loc[test, "part"] = "validation", "test"
    rows.loc[test, "test_score"] = scores
    if refit and refit.step.unseen_scores is not None:
        rows["unseen_score"] = refit.step.unseen_scores
    write_bytes(journal.run.rows_path, rows.to_parquet())
    write_bytes(journal.run.model_path, model_bytes(model))
    return {
        **_facts(prior, dataset),
        "device": device,
        "tried": (refit or choice).step.tried,
        "prior_range": None if spec.prior is not None else [prior.low, prior.high],
        "metrics": metrics,
        "warnings": [
            *dataset.warnings,
            *spec.warnings(),
            *([UNSETTLED] if prior.is_unsettled else []),
            *dict.fromkeys(fitting.notes),
            *cautions(scores, dataset.labeled[test], shares, measured.threshold),
        ],
        "rows": {"training": len(training), "validation": len(validation), "test": len(test)},
        "test_positives": int(dataset.labeled[test].sum()),
        "best_step": choice.step.number,
        "step_name": classifier._step_name(),
        "ended": choice.ended if refit else STOPPED,
        "refitted": refit is not None,
        "calibrated": model.calibrated,
        "seconds": journal.seconds,
    }


def _facts(prior: PriorEstimate | None, dataset: Dataset) -> dict[str, float]:
    if prior is None:
        return {}
    shares = Shares(prior.value, float(dataset.labeled.mean()), dataset.sampling)
    return {"prior": prior.value, "unlabeled_prior": shares.unlabeled_prior}


def _encode(encoder: Encoder, dataset: Dataset, journal: Journal) -> None:
    """Fill the cache now, with progress, so that every later step finds its vectors there."""
    download = encoder.download_notice() is not None
    for pictures in ([reference_card()], dataset.inputs[PICTURE].tolist()):
        encoder.vectors(pictures, partial(_report_encoding, journal, download))
        download = False


def _report_encoding(journal: Journal, download: bool, done: int, total: int) -> None:
    journal.write(ENCODING, done=done, total=total, download=download)


def _device_name(classifier: PUClassifier) -> str:
    if not classifier._uses_torch():
        return cpu_name()
    hardware = find_hardware()
    return hardware.names[hardware.resolve(classifier.device)]


def _prior(spec: RunSpec, dataset: Dataset, seen: np.ndarray, journal: Journal) -> PriorEstimate:
    if spec.prior is not None:
        return PriorEstimate(spec.prior, spec.prior, spec.prior)
    journal.write(ESTIMATING)
    return spec.classifier()._estimate_prior(dataset.inputs.iloc[seen], dataset.labeled[seen], spec.seed)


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


def _rows(dataset: Dataset, model: Model, choice: Choice) -> pd.DataFrame:
    rows = pd.DataFrame(
        {"row": dataset.rows, "labeled": dataset.labeled, "part": "training", "test_score": np.nan}
    )
    rows["score"] = model.predict_proba(dataset.inputs)[:, 1]
    if choice.step.policy:
        rows["policy"] = Model(choice.features, choice.step.policy.portable()).predict_proba(dataset.inputs)[
            :, 1
        ]
    if dataset.truth is not None:
        rows["truth"] = dataset.truth
    return rows
