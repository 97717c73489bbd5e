"""Executing a run: load its data, call `train`, and store what comes of it."""

import traceback
from contextlib import nullcontext
from dataclasses import asdict, replace

from pu_core import notices
from pu_core.cache import Cache
from pu_core.data.dataset import TypedData
from pu_core.data.findings import check_data
from pu_core.data.sampling import BIASED
from pu_core.data.tasks import Task
from pu_core.devices import cpu_name, find_hardware, may_have_gpu, probe_hardware
from pu_core.errors import EncoderUnavailable, InputError
from pu_core.evaluation.metrics import EvaluationSet, evaluate
from pu_core.evaluation.ranges import cautions
from pu_core.execution.monitor import EventLog, Listener, Monitor
from pu_core.export.model_file import model_bytes
from pu_core.export.saving import origin_of
from pu_core.files import write_bytes
from pu_core.neural.checkpoints import Checkpoints
from pu_core.notices import Notice
from pu_core.priors.reviewed import audited_share
from pu_core.runs.events import Preparing
from pu_core.runs.folder import RunFolder, State, beating
from pu_core.runs.outcome import Failure, RowCounts, RunOutcome
from pu_core.runs.rows import drawing_bytes, row_results
from pu_core.runs.spec import RunSpec, spec_of
from pu_core.runs.storage import Storage
from pu_core.training.pipeline import TrainingData, TrainResult, train


def execute(
    storage: Storage, run: RunFolder, listener: Listener | None = None, cache: Cache | None = None
) -> None:
    """Take a run that the caller has claimed to its outcome, whatever that is."""
    with run.owner_lock() if run.exists() else nullcontext(), beating(run.heartbeat):
        try:
            run.end(State.FINISHED, _train(storage, EventLog(run, listener), cache or Cache()))
        except KeyboardInterrupt:
            run.end(State.INTERRUPTED, Failure(message="It was stopped from the keyboard."))
            raise
        except Exception as error:
            if run.cancel_requested():
                run.end(State.CANCELLED)
            else:
                run.end(State.FAILED, _failure(run, error))


def _failure(run: RunFolder, error: Exception) -> Failure:
    if isinstance(error, InputError):
        return Failure(message=str(error), no_encoder=isinstance(error, EncoderUnavailable))
    if isinstance(error, MemoryError):
        return Failure(message="It ran out of memory. Close other programs, or use fewer rows.")
    write_bytes(run.log, "".join(traceback.format_exception(error)).encode(errors="replace"))
    message = f"An unexpected {type(error).__name__} ended the run. The details are in {run.log}."
    return Failure(message=message, unexpected=True)


def _train(storage: Storage, log: EventLog, cache: Cache) -> RunOutcome:
    log.write(Preparing())
    run = log.run
    spec = spec_of(run)
    dataset = cache.get("data", spec.data, lambda: storage.content.dataset(spec.data))
    spec.check(dataset)
    classifier = spec.classifier()
    device = _device_name(spec)
    if gpu := classifier.gpu_for_trees(len(dataset.labels), spec.data.traits):
        device = f"{gpu} (the trees) and {device}"

    rows = dataset.with_added or dataset
    true_classes = rows.truth if classifier.needs_truth else None
    data = TrainingData(rows.inputs, rows.labels, rows.graph, true_classes, rows.background)
    result = train(
        classifier,
        data,
        rows.splitter,
        spec.seed,
        measure=True,
        hold_out=spec.comparison is not None,
        # An audit judges a model by scores that did not train on its verdicts.
        cross_fit=spec.cross_fit or bool(dataset.labels.reviews.audited.any()),
        observer=Monitor(log, rows, device),
        checkpoints=Checkpoints(run.checkpoints),
        cache=cache.get("training", (spec.data, cache.shared), lambda: Cache(cache.shared)),
    )
    if data.background is not None:
        result = result.beyond(data, len(dataset.labels))
        if (
            dataset.labels.reviews.has_audit
            and result.task
            and result.task.prior.ends
            and not dataset.labels.has_loyal
        ):
            result = replace(result, task=Task(audited_share(dataset.labels).as_prior(dataset.labels)))

    _store(run, spec, dataset, result)
    findings = cache.get("checks", spec.data, lambda: check_data(dataset, spec.data))
    about_inputs = [*(finding.notice for finding in findings), *map(notices.about_data, dataset.warnings)]
    if spec.data.labelling == BIASED:
        about_inputs.append(notices.favours_the_obvious(spec.data.labelling_columns))
    if idle := spec.idle_settings():
        about_inputs.append(notices.idle_settings(idle))
    return _outcome(dataset, result, about_inputs, device, classifier.step_name(), log.seconds)


def _store(run: RunFolder, spec: RunSpec, dataset: TypedData, result: TrainResult) -> None:
    assert result.task is not None
    origin = origin_of(spec.classifier(), result.task.prior.value, spec.seed)
    origin |= {"run_id": run.id, "data": asdict(spec.data)}
    write_bytes(run.rows_path, row_results(dataset, result).to_parquet())
    write_bytes(run.model_path, model_bytes(replace(result.model, id_column=spec.data.id, origin=origin)))
    if drawing := drawing_bytes(dataset, result):
        write_bytes(run.drawing_path, drawing)


def _outcome(
    dataset: TypedData,
    result: TrainResult,
    about_inputs: list[Notice],
    device: str,
    step_name: str,
    seconds: float,
) -> RunOutcome:
    task = result.task
    measurement = result.measurement
    threshold = result.model.threshold
    assert task is not None
    assert measurement is not None
    parts = measurement.parts
    scores = measurement.scores
    test = EvaluationSet.of(dataset.labels, task).take(measurement.rows)
    if task.prior.is_unsettled and not dataset.labels.reviews.has_audit:
        about_inputs = [*about_inputs, notices.UNSETTLED_PRIOR]
    loyal = task.loyal_prior
    return RunOutcome(
        prior=task.prior.value,
        unlabeled_prior=test.positives.unlabeled_prior,
        prior_range=task.prior.ends,
        is_prior_measured=dataset.labels.reviews.has_audit and task.has_known_examples,
        loyal_prior=loyal.value if loyal else None,
        loyal_prior_range=loyal.ends if loyal else None,
        loyal_apart=dataset.labels.loyal_apart,
        metrics=evaluate(scores, test, dataset.truth_of(measurement.rows), threshold),
        notices=list(dict.fromkeys([*about_inputs, *result.notices, *cautions(scores, test, threshold)])),
        rows=RowCounts(len(parts.training), len(parts.validation), len(parts.test)),
        test_positives=test.labels.n_labeled,
        out_of_fold=measurement.is_out_of_fold,
        tried=result.final.step.tried,
        networks=result.networks,
        best_step=result.best_step,
        step_name=step_name,
        ended=result.ending,
        refitted=result.refitted,
        calibrated=result.model.calibrated,
        device=device,
        seconds=seconds,
    )


def _device_name(spec: RunSpec) -> str:
    if spec.uses_torch:
        hardware = find_hardware()
        return hardware.names[hardware.resolve(spec.device)]
    if spec.encoder() and spec.device != "cpu" and may_have_gpu():
        hardware = probe_hardware()
        if (device := hardware.resolve(spec.device)) != "cpu":
            return f"{hardware.names[device]} (the encoder) and {cpu_name()}"
    return cpu_name()
