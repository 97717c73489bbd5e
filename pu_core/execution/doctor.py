"""Proving a computer's devices: each trains the same small network as the CPU, in each way that it can."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from pu_core.devices import BFLOAT16, CAPTURE, ORDINARY, cpu_name, find_hardware, nvidia_gpu, record_checks
from pu_core.records import Record

ENCODER = "The image encoder"
_EPOCHS, _BATCHES = 5, 10
_LARGEST_GAP = 0.05  # in accuracy, from the CPU's; devices draw different random numbers
_ENCODED_IMAGES = 64


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool | None  # None if it was not tried
    remark: str
    per_second: float | None = None  # training steps, or images


@dataclass(frozen=True)
class DeviceReport:
    device: str
    name: str
    usable: bool
    checks: list[Check] = field(default_factory=list)

    def speed(self) -> float:
        """Of its fastest way to train one network."""
        ways = (ORDINARY, BFLOAT16, CAPTURE)
        return max(
            (each.per_second or 0 for each in self.checks if each.passed and each.name in ways), default=0
        )

    def passed(self) -> dict[str, bool | None]:
        return {check.name: check.passed for check in self.checks}


class Diagnosis(Record):
    devices: list[DeviceReport]  # the CPU first
    advice: list[str]

    @classmethod
    def make(cls) -> Self:
        """It loads torch."""
        try:
            hardware = find_hardware()
        except (ImportError, OSError) as error:
            advice = (
                f"torch did not start ({error}). Networks and encoders need it; delete .venv and start again."
            )
            return cls(devices=[DeviceReport("cpu", cpu_name(), usable=False)], advice=[advice])
        examination = _Examination()
        reports = [examination.report(device, name) for device, name in reversed(hardware.names.items())]
        if "cuda" in hardware.names:
            record_checks(next(report for report in reports if report.device == "cuda").passed())
        elif gpu := nvidia_gpu():
            reports.append(DeviceReport("cuda", gpu, usable=False))
        return cls(devices=reports, advice=[*filter(None, [hardware.advice]), *_advice(*reports)])


def _advice(cpu: DeviceReport, *gpus: DeviceReport) -> list[str]:
    advice = [] if cpu.usable else ["The CPU failed to train a network. Delete .venv, and start again."]
    if cpu.usable and not gpus:
        advice.append("There is no GPU, and tables need none. Large sets of images will take a while.")
    for gpu in (each for each in gpus if each.checks):
        passed = gpu.passed()
        if not gpu.usable:
            instead = "The CPU trains instead" if gpu.device == "cuda" else "Choose the CPU as the device"
            advice.append(f"The {gpu.name} failed. {instead}. Update the card's driver, and check again.")
        elif gpu.speed() > cpu.speed():
            times = gpu.speed() / (cpu.speed() or 1)
            advice.append(f"The {gpu.name} trains this network {times:.1f} times as fast as the CPU.")
        else:
            advice.append(f"The {gpu.name} works, but the CPU is as fast on a network this small.")
        if gpu.usable and passed.get(BFLOAT16) is False:
            advice.append("It now computes in float32, since bfloat16 failed.")
        if passed.get(CAPTURE):
            advice.append("Graph capture works here, and is now on by default.")
        if gpu.usable and passed[ENCODER] is False:
            advice.append("For images with the pretrained encoder, choose the CPU as the device.")
    return advice


class _Examination:
    """The CPU must come first, since the others are held against it."""

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        self._truth = rng.random(600) < 0.4
        self._images = rng.integers(0, 120, (600, 24, 24), dtype=np.uint8)
        for image, is_upright in zip(self._images, self._truth, strict=True):
            (image.T if is_upright else image)[9:15] += 120
        self._labeled = self._truth & (rng.random(600) < 0.5)
        self._accuracy: float | None = None
        self._vectors: np.ndarray | None = None

    def report(self, device: str, name: str) -> DeviceReport:
        train = partial(self._train, device, mixed=False, captured=False)
        ordinary = _attempt(ORDINARY, train)
        checks = [ordinary]
        if device == "cuda" and ordinary.passed:
            # Each way builds on those that passed before it.
            mixed = _attempt(BFLOAT16, partial(train, mixed=True))
            train = partial(train, mixed=bool(mixed.passed))
            checks += [mixed, _attempt(CAPTURE, partial(train, captured=True))]
        checks.append(_attempt(ENCODER, partial(self._encode, device)))
        return DeviceReport(device, name, usable=bool(ordinary.passed), checks=checks)

    def _train(self, device: str, name: str, mixed: bool, captured: bool) -> Check:
        import torch

        from pu_core.data.columns import typed
        from pu_core.data.labels import Labels
        from pu_core.data.sampling import SINGLE_SAMPLE, GivenPrior
        from pu_core.data.tasks import Task
        from pu_core.methods.registry import make_classifier
        from pu_core.training.fitting import Fitter

        if mixed and not torch.cuda.is_bf16_supported(False):
            return Check(name, None, "this card has none, and trains in float32")
        ways = {"device": device, "mixed_precision": mixed, "cuda_graph": captured}
        method = make_classifier(
            "nnpu", network="cnn", epochs=_EPOCHS, batches_per_epoch=_BATCHES, warmup_epochs=1, **ways
        )
        inputs = method.preprocessing().row_inputs(typed(self._images))
        fitter = Fitter(
            method=method, inputs=inputs, labels=Labels.plain(self._labeled, SINGLE_SAMPLE), seed=0
        )
        training, held_out = np.split(np.arange(len(self._images)), [400])
        problem = fitter.problem(training, Task(GivenPrior.of(0.4)))
        steps = method.steps(problem)
        next(steps)  # the first epoch pays for starting the device
        started = time.perf_counter()
        *_, last = steps
        speed = (_EPOCHS - 1) * _BATCHES / (time.perf_counter() - started)
        if fitter.notices:
            return Check(name, False, str(fitter.notices[0]))
        scores = last.scorer.portable().score(problem.preprocessor.transform(inputs.take(held_out)))
        accuracy = float(((scores >= 0.5) == self._truth[held_out]).mean())
        self._accuracy = self._accuracy or accuracy
        passed = accuracy >= max(0.9, self._accuracy - _LARGEST_GAP)
        return Check(
            name, passed, f"{speed:,.0f} steps a second, {accuracy:.0%} right on synthetic images", speed
        )

    def _encode(self, device: str, name: str) -> Check:
        from pu_core.features.encoder import DEFAULT_ENCODER, ImageEncoder
        from pu_core.preparing.pictures import as_picture

        encoder = ImageEncoder(DEFAULT_ENCODER, device)
        if encoder.download_notice():
            return Check(name, None, "not tried, since it is downloaded only when images first need it")
        pictures = list(map(as_picture, self._images[:_ENCODED_IMAGES]))
        encoder.uncached_vectors(pictures[:2])
        started = time.perf_counter()
        vectors = encoder.uncached_vectors(pictures)
        speed = len(pictures) / (time.perf_counter() - started)
        self._vectors = vectors if self._vectors is None else self._vectors
        if not np.linalg.norm(vectors - self._vectors) <= 0.01 * np.linalg.norm(self._vectors):
            return Check(name, False, "its vectors differ from the CPU's")
        return Check(name, True, f"{speed:,.0f} images a second", speed)


def _attempt(name: str, check: Callable[[str], Check]) -> Check:
    try:
        return check(name)
    except Exception as error:  # whatever a driver raises is the finding
        return Check(name, False, str(error).partition("\n")[0] or type(error).__name__)
