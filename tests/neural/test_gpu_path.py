"""The GPU path. Its logic is tested on the CPU with stand-ins, and on a card where there is one."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from pu_core import InputError
from pu_core.evaluation.metrics import auc
from pu_core.methods.registry import METHODS
from pu_core.neural import capture, loop
from pu_core.neural.trainable import TrainableNetwork
from tests.problems import quick
from tests.shapes import bars

NEURAL = [name for name in METHODS if "network" in METHODS[name].settings]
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
    with pytest.raises(InputError, match="Lower the batch size"):
        scores_of()


@pytest.mark.filterwarnings("error:Training went on without")
@pytest.mark.parametrize("name", NEURAL)
@pytest.mark.parametrize(("device", "graph"), [("cuda", False), ("cuda", True), ("mps", False)])
def test_a_model_trained_on_a_gpu_scores_on_the_cpu(name, device, graph):
    if not GPUS[device]:
        pytest.skip(f"no {device} device")
    assert auc(scores_of(name, device=device, cuda_graph=graph, epochs=6), bars(side=8)[2]) > 0.9
