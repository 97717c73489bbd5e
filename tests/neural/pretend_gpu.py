"""A pretend GPU. Its tensors claim the meta device and hold their values on the CPU.

It enforces a GPU's rules: no operation joins two devices, a generator serves one device, there is no float64,
and NumPy gets values only by an explicit copy. It covers no real kernel, autocast or graph capture.
"""

from contextlib import contextmanager
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from pu_core.devices import Hardware
from pu_core.methods import networks

GPU = torch.device("meta")
_TRANSFERS = (torch.ops.aten.copy_.default, torch.ops.aten._to_copy.default)


class GpuTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        assert values.dtype != torch.float64, "an Apple GPU has no float64"
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = cls._make_wrapper_subclass(cls, values.shape, dtype=values.dtype, device=GPU, **layout)
        tensor.on_cpu = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        raise AssertionError(f"{operation} met a GPU's tensor after training had ended")

    def __deepcopy__(self, memo):
        copy = self.detach().clone().requires_grad_(self.requires_grad)
        copy._is_param = getattr(self, "_is_param", False)
        return copy


class Kernels(TorchDispatchMode):
    """Runs each operation on the CPU, once it has passed the rules."""

    def __init__(self):
        super().__init__()
        self.generators, self.count = [], 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        own = {id(each.on_cpu): each for each in tensors if isinstance(each, GpuTensor)}
        gives_gpu = kwargs["device"] == GPU if kwargs.get("device") else bool(own)
        if generator := kwargs.get("generator"):
            is_gpus = generator._cdata in [each._cdata for each in self.generators]
            assert is_gpus == gives_gpu, f"{operation} has the other device's generator"
        if not (own or gives_gpu):
            return operation(*args, **kwargs)
        strangers = [each for each in tensors if each.ndim and not isinstance(each, GpuTensor)]
        assert not strangers or operation in _TRANSFERS, f"{operation} joins two devices"
        self.count += 1

        def to_cpu(value):
            if isinstance(value, torch.device):
                return torch.device("cpu")
            return value.on_cpu if isinstance(value, GpuTensor) else value

        def to_gpu(value):
            if not (isinstance(value, torch.Tensor) and gives_gpu):
                return value
            return own[id(value)] if operation._schema.is_mutable and id(value) in own else GpuTensor(value)

        result = operation(*tree_map(to_cpu, args), **tree_map(to_cpu, kwargs))
        return args[0] if operation is _TRANSFERS[0] else tree_map(to_gpu, result)


class Transfers(TorchFunctionMode):
    """The ways between Python's values and a device, which pass the kernels by."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function in (torch.as_tensor, torch.tensor) and kwargs.get("device") == GPU:
            return function(*args, **kwargs | {"device": "cpu"}).to(GPU)
        if function in (torch.Tensor.numpy, torch.Tensor.tolist) and isinstance(args[0], GpuTensor):
            assert function is torch.Tensor.tolist or kwargs.get("force"), "NumPy cannot see a GPU's memory"
            return function(args[0].on_cpu.clone())
        return function(*args, **kwargs)


@contextmanager
def pretend_gpu():
    """Within it, the device "auto" is the pretend GPU."""
    kernels, make_generator = Kernels(), torch.Generator

    def generator_on(device):
        assert device == GPU
        kernels.generators.append(make_generator())
        return kernels.generators[-1]

    with (
        mock.patch.object(networks, "find_hardware", return_value=Hardware({GPU.type: "A pretend GPU"})),
        mock.patch.object(torch, "Generator", generator_on),
        Transfers(),
        kernels,
    ):
        yield kernels
