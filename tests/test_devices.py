import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from pu_core import InputError, devices
from pu_core.cli import main
from pu_core.crossfit import learners
from pu_core.data.spec import DataSpec
from pu_core.execution import doctor, execute, queue
from pu_core.export.model_file import model_bytes, read_model
from pu_core.features import encoder
from pu_core.methods import auto
from pu_core.runs.spec import RunSpec
from pu_core.scorers import trees
from tests.problems import quick, spec_for
from tests.shapes import bars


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
    no_gpu.setattr(torch, "ones", lambda *_, **__: torch.zeros(2))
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
    assert execute._device_name(RunSpec(images, "biased")).startswith("A card (the encoder) and ")
    assert execute._device_name(RunSpec(images, "biased", device="cpu")) == devices.cpu_name()


def test_a_card_that_the_build_has_no_code_for_is_passed_over(no_gpu):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nA long trace")

    no_gpu.setattr(torch.cuda, "is_available", lambda: True)
    no_gpu.setattr(torch.cuda, "get_device_name", lambda _: "NVIDIA GTX 1080")
    no_gpu.setattr(torch, "ones", no_kernel)
    hardware = devices.find_hardware()
    assert hardware.resolve("auto") == "cpu"
    assert "no kernel image is available. A card from before 2018 needs the build cu126" in hardware.advice


def test_a_comparison_starts_no_more_processes_than_the_card_holds(monkeypatch):
    monkeypatch.setattr(queue, "cores", lambda: 16)
    monkeypatch.setattr(devices, "_nvidia_gpus", lambda _: ["6144"])
    needs = queue._Needs("comparison", uses_torch=True, may_use_gpu=True)
    assert [
        each.slots for each in (needs, replace(needs, may_use_gpu=False), replace(needs, uses_torch=False))
    ] == [3, 16, 16]


def test_the_encoder_runs_where_the_classifier_says(monkeypatch):
    used = set()

    def is_cpu(device):
        used.add(device)
        return False

    monkeypatch.setattr(encoder, "_is_cpu", is_cpu)
    monkeypatch.setattr(encoder.Encoder, "_revision", lambda _: "abc")
    monkeypatch.setattr(
        encoder, "_in_child", lambda _, items, device: np.array([[len(each), 1] for each in items], "f4")
    )
    classifier = quick("biased", model="linear", device="cpu").fit(*bars(40)[:2])
    classifier.predict(bars(5, seed=1)[0])
    assert used == {"cpu"}
    assert read_model(model_bytes(classifier.model_), "m").preprocessor.encoders()[0].commit == "abc"


def test_the_doctor_proves_the_cpu(no_gpu, capsys):
    no_gpu.setattr(encoder.Encoder, "download_notice", lambda _: "It would be downloaded.")
    no_gpu.setattr(doctor, "nvidia_gpu", lambda: None)
    assert main(["doctor", "--json"]) == 0
    (cpu,) = json.loads(capsys.readouterr().out)["devices"]
    assert (cpu["name"], cpu["usable"]) == (devices.cpu_name(), True)
    assert [check["passed"] for check in cpu["checks"]] == [True, None]


@pytest.mark.parametrize(
    ("failing", "advice", "captures"),
    [
        (None, "Graph capture works here", True),
        (doctor.CAPTURE, "10.0 times as fast", False),
        (doctor.BFLOAT16, "now computes in float32", True),
        (doctor.ORDINARY, "The card failed", False),
    ],
)
def test_graph_capture_turns_on_only_where_the_doctor_saw_it_work(monkeypatch, failing, advice, captures):
    def check(_, device, name, **ways):
        if device == "cuda" and name == failing:
            raise RuntimeError("CUDA error")
        return doctor.Check(name, True, "", 100 if device == "cuda" else 10)

    def captures_by_default(**settings):
        return quick("nnpu", **settings).for_traits({"number"}).cuda_graph

    monkeypatch.setattr(doctor, "find_hardware", lambda: devices.Hardware({"cuda": "card", "cpu": "CPU"}))
    monkeypatch.setattr(doctor._Examination, "_train", check)
    monkeypatch.setattr(doctor._Examination, "_encode", check)
    assert not captures_by_default()
    assert advice in " ".join(doctor.Diagnosis.make().advice)
    assert captures_by_default() == captures
    assert doctor.find_hardware().resolve("auto") == ("cpu" if failing == doctor.ORDINARY else "cuda")
    assert quick("nnpu").for_traits({"number"}).mixed_precision == (failing != doctor.BFLOAT16)
    assert not captures_by_default(cuda_graph=False)
    assert not captures_by_default(device="cpu")
    monkeypatch.setattr(devices, "nvidia_gpu", lambda: "another card")
    assert not captures_by_default()


@pytest.mark.parametrize("fails", [False, True])
def test_a_large_tables_trees_grow_on_the_card_or_else_on_the_cpu(monkeypatch, storage, fails):
    asked, new_booster = [], learners.new_booster

    def pretending(*arguments, device, **options):
        asked.append(device)
        if device == "cuda" and fails:
            raise trees.load_xgboost().core.XGBoostError("out of memory")
        return new_booster(*arguments, **options)

    monkeypatch.setattr(learners, "new_booster", pretending)
    monkeypatch.setattr(auto, "nvidia_gpu", lambda: "Card")
    monkeypatch.setattr(auto, "can_grow_on_gpu", lambda: True)
    assert auto.Auto().gpu_for_trees(500, {"number"}) is None
    assert auto.Auto(device="cpu").gpu_for_trees(10**6, {"number"}) is None
    monkeypatch.setattr(auto, "_ROWS_OF_EACH", 300)
    spec = replace(spec_for(storage, method="auto"), device="auto")
    execute.execute(storage, run := storage.create_run(spec, claimed=True))
    outcome = run.outcome()
    assert outcome.device.startswith("Card (the trees)")
    assert set(asked) == ({"cuda", "cpu"} if fails else {"cuda"})
    assert ("trees-on-cpu" in [each.code for each in outcome.notices]) == fails


@pytest.mark.skipif(bool(devices.nvidia_gpu()), reason="this computer has a card")
def test_without_a_card_xgboost_is_seen_to_have_none():
    assert not trees.can_grow_on_gpu()
