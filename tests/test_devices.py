import pytest
import torch

from pu_core import InputError, devices
from pu_core.data.spec import DataSpec
from pu_core.execution import execute
from pu_core.workspace.spec import RunSpec


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(devices, "nvidia_gpu", lambda: None)
    return monkeypatch


def test_without_a_gpu_auto_is_the_cpu_and_cuda_is_refused(no_gpu):
    hardware = devices.find_hardware()
    assert (hardware.resolve("auto"), hardware.advice) == ("cpu", None)
    with pytest.raises(InputError, match="This computer has none"):
        hardware.resolve("cuda")


@pytest.mark.parametrize(("built_for", "remedy"), [(None, "Install a CUDA build"), ("13.0", "driver")])
def test_a_card_that_torch_cannot_use_is_explained(no_gpu, built_for, remedy):
    no_gpu.setattr(devices, "nvidia_gpu", lambda: "NVIDIA RTX 4090")
    no_gpu.setattr(torch.version, "cuda", built_for)
    with pytest.raises(InputError, match=f"NVIDIA RTX 4090.*{remedy}"):
        devices.find_hardware().resolve("cuda")


def test_a_usable_card_comes_first_under_its_name(no_gpu):
    no_gpu.setattr(torch.cuda, "is_available", lambda: True)
    no_gpu.setattr(torch.cuda, "get_device_name", lambda _: "NVIDIA RTX 4090")
    hardware = devices.find_hardware()
    assert hardware.names[hardware.resolve("auto")] == "NVIDIA RTX 4090"


def test_a_child_process_finds_the_same_hardware():
    assert devices.probe_hardware() == devices.find_hardware()


def test_a_run_names_the_gpu_that_only_its_encoder_uses(monkeypatch):
    monkeypatch.setattr(execute, "may_have_gpu", lambda: True)
    monkeypatch.setattr(
        execute, "probe_hardware", lambda: devices.Hardware({"cuda": "A card", "cpu": "A CPU"})
    )
    images = DataSpec("", "set", "folder", None, {"picture": "image"})
    assert execute._device_name(RunSpec(images)).startswith("A card (the encoder) and ")
    assert execute._device_name(RunSpec(images, device="cpu")) == devices.cpu_name()
