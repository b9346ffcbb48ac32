"""Half precision on an x86 CPU that is said to lack it, against torch's own products."""

import pytest
import torch
import torch.nn.functional as F
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

import neurosym as ns
from neurosym.model.emulation import emulation
from neurosym.model.precision import autocast

CPU = torch.device("cpu")
HALVES = "bfloat16", "float16"
PRODUCTS = {
    "linear": lambda x, w: F.linear(x, weight=w),
    "matmul": lambda x, w: x @ w.expand(2, -1, -1),
    "convolution": lambda x, w: F.conv2d(x[..., None], w[..., None, None], padding=0),
    "checkpoint": lambda x, w: checkpoint(F.linear, x, w, use_reentrant=False),
}


class Kernels(TorchDispatchMode):
    """Notes the types in which torch multiplies."""

    def __init__(self):
        super().__init__()
        self.dtypes = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if any(part in func.__name__ for part in ("mm.", "matmul", "linear", "conv")):
            self.dtypes.add(args[0].dtype)
        return func(*args, **(kwargs or {}))


@pytest.mark.parametrize("precision", HALVES)
@pytest.mark.parametrize("product", PRODUCTS.values(), ids=PRODUCTS)
def test_the_numbers_are_those_of_hardware_and_the_kernels_those_of_float32(
    hardware, precision, product
):
    def run(native):
        hardware(native)
        torch.manual_seed(0)
        operands = torch.randn(2, 8, 8, requires_grad=True), torch.randn(8, 8, requires_grad=True)
        with Kernels() as kernels:
            with autocast(CPU, precision):
                trained = product(*operands)
            with emulation(CPU, precision):
                gradients = torch.autograd.grad(trained.float().square().sum(), operands)
            with torch.inference_mode(), autocast(CPU, precision):
                inferred = product(*operands)
        return [trained, inferred, *gradients], kernels.dtypes

    (ours, our_kernels), (theirs, their_kernels) = run(native=False), run(native=True)
    assert (our_kernels, their_kernels) == ({torch.float32}, {getattr(torch, precision)})
    rounding = torch.finfo(getattr(torch, precision)).eps
    for one, other in zip(ours, theirs, strict=True):
        assert one.dtype == other.dtype
        assert (one - other).float().norm() < rounding * other.float().norm()


@pytest.mark.parametrize("recompute", [False, True])
def test_training_never_falls_back_on_torchs_slow_kernels(
    hardware, tiny_config, tmp_path, recompute
):
    hardware(False)
    config = tiny_config.updated({"precision": "bfloat16", "recompute": recompute, "steps": 1})
    with Kernels() as kernels:
        ns.train(config.updated({"batch_size": 1, "validation_size": 1}), tmp_path, device="cpu")
    assert kernels.dtypes == {torch.float32}
