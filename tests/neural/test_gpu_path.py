"""The GPU path. Its logic is tested on the CPU with stand-ins, and on a card where there is one."""

import numpy as np
import pytest
import torch
from safetensors import numpy as safetensors
from torch.utils._python_dispatch import TorchDispatchMode

from pu_core import InputError, notices
from pu_core.evaluation.metrics import auc
from pu_core.methods import auto
from pu_core.methods.registry import METHODS
from pu_core.neural import capture, loop
from pu_core.neural.checkpoints import Checkpoints
from pu_core.neural.trainable import TrainableNetwork
from pu_core.scorers import layered
from tests.neural.pretend_gpu import GPU, pretend_gpu
from tests.problems import blobs, fitter_of, quick
from tests.shapes import bars

NEURAL = [name for name in METHODS if "epochs" in METHODS[name].settings]
GPUS = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}


def scores_of(name="policy-weighter", **settings):
    images, s, _ = bars(side=8)
    fixed = {"network": "cnn", "prior": 0.4, "batch_size": 32, "epochs": 2, "device": "cpu", "keep": "last"}
    return quick(name, **fixed | settings).fit(images, s).predict_proba(images)[:, 1]


def test_streamed_data_trains_the_same_model(monkeypatch):
    resident = scores_of()
    monkeypatch.setattr(loop, "fits_on", lambda *_: False)
    np.testing.assert_array_equal(scores_of(), resident)


def test_where_capture_is_impossible_training_goes_on_and_says_so():
    with pytest.warns(UserWarning, match="without a CUDA graph: that needs an NVIDIA GPU"):
        np.testing.assert_array_equal(scores_of(cuda_graph=True), scores_of())


class Capturable(TorchDispatchMode):
    """Refuses what a CUDA graph cannot hold: a read-back, or a shape that depends on the data."""

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        assert not {torch.Tag.data_dependent_output} & set(function.tags), function
        masked = function == torch.ops.aten.index.Tensor and any(
            i is not None and i.dtype == torch.bool for i in args[1]
        )
        assert not masked
        assert function not in (torch.ops.aten.nonzero.default, torch.ops.aten.masked_select.default)
        return function(*args, **kwargs or {})


@pytest.mark.filterwarnings("error:Training went on without")
@pytest.mark.parametrize("name", NEURAL)
def test_each_update_is_fit_to_capture_and_checking_it_leaves_no_trace(name, monkeypatch):
    def rehearse(step, _):
        with Capturable():
            step()
        return step

    monkeypatch.setattr(capture, "record", rehearse)
    np.testing.assert_array_equal(scores_of(name, cuda_graph=True), scores_of(name))


@pytest.mark.parametrize(
    ("name", "network"), [*((name, "cnn") for name in ["auto", *NEURAL]), ("policy-weighter", "auto")]
)
def test_on_a_pretend_gpu_every_network_gives_the_scores_of_the_cpu(name, network, monkeypatch):
    monkeypatch.setattr(auto, "_CNN_EPOCHS", 1)
    monkeypatch.setattr(auto, "_SECOND_CNN_EPOCHS", 1)
    X, s, _ = bars(60, side=8) if network == "cnn" else blobs(60, columns=12)
    least = {"epochs": 2, "batches_per_epoch": 1, "warmup_epochs": 1, "folds": 2, "bags": 2, "iterations": 1}
    settings = {
        key: value for key, value in (least | {"keep": "last"}).items() if key in METHODS[name].settings
    }
    classifier = quick(name, network=network, prior=0.5, **settings)
    expected = classifier.fit(X, s).predict_proba(X)
    with pretend_gpu() as kernels:
        classifier.fit(X, s)
    assert kernels.count
    np.testing.assert_allclose(classifier.predict_proba(X), expected, atol=1e-3)


def test_the_pretend_gpu_refuses_what_a_real_one_would():
    with pretend_gpu():
        there = torch.ones(2, device=GPU)
        with pytest.raises(AssertionError, match="joins two devices"):
            there + torch.ones(2)
        with pytest.raises(AssertionError, match="generator"):
            torch.rand(2, generator=torch.default_generator, device=GPU)
        with pytest.raises(AssertionError, match="NumPy"):
            there.numpy()


def test_scoring_halves_a_batch_that_does_not_fit(monkeypatch):
    def small_card(layers, values):
        if len(values) > 3:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return values[:, :1]

    monkeypatch.setattr(layered, "forward", small_card)
    rows = np.arange(20, dtype=np.float32).reshape(10, 2)
    np.testing.assert_array_equal(layered.Layered([], torch.device("cpu")).outputs(rows), rows[:, :1])


def test_a_run_resumes_on_another_kind_of_device_and_passes_over_another_networks_checkpoints(tmp_path):
    X, s, _ = blobs(100)

    def resumed(**settings):
        fitter = fitter_of(
            method := quick("vpu", epochs=2, **settings), X, s, checkpoints=Checkpoints(tmp_path)
        )
        *_, last = method.steps(fitter.problem(np.arange(100), None))
        return last.logs, fitter.notices

    logs, _ = resumed()
    for path in tmp_path.glob("*.safetensors"):
        safetensors.save_file(safetensors.load_file(path) | {"generator": np.zeros(16, np.uint8)}, path)
    assert resumed() == (logs, [notices.RESUMED_ELSEWHERE])
    assert resumed(hidden_layers=(5,))[0] != logs


def test_a_replay_that_differs_from_the_eager_step_is_dropped(monkeypatch):
    def stale(step, _):
        output = step()
        return lambda: output

    monkeypatch.setattr(capture, "record", stale)
    with pytest.warns(UserWarning, match="did not match"):
        np.testing.assert_array_equal(scores_of(cuda_graph=True), scores_of())


def test_mixed_precision_learns(monkeypatch):
    start = TrainableNetwork.__init__
    monkeypatch.setattr(
        TrainableNetwork, "__init__", lambda self, *arguments: start(self, *arguments[:-1], True)
    )
    assert auc(scores_of(), bars(side=8)[2]) > 0.9


def test_running_out_of_memory_gets_advice(monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(TrainableNetwork, "optimiser_step", exhausted)
    with pytest.raises(InputError, match="ran out of memory"):
        scores_of()


@pytest.mark.filterwarnings("error:Training went on without")
@pytest.mark.parametrize("name", NEURAL)
@pytest.mark.parametrize(("device", "graph"), [("cuda", False), ("cuda", True), ("mps", False)])
def test_a_model_trained_on_a_gpu_scores_on_the_cpu(name, device, graph):
    if not GPUS[device]:
        pytest.skip(f"no {device} device")
    assert auc(scores_of(name, device=device, cuda_graph=graph, epochs=6), bars(side=8)[2]) > 0.9
