"""bfloat16 on an x86 CPU that is said to lack it, against torch's own bfloat16 products."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import neurosym as ns

CLEVR = ns.load_language("clevr")
PROGRAMS = [
    CLEVR.parse(text)
    for text in ("count(filter_size[small](scene()))", "query_color(unique(scene()))")
]


class Products(TorchDispatchMode):
    """The types in which torch's kernels multiply matrices."""

    def __init__(self):
        super().__init__()
        self.dtypes = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if func.overloadpacket in (torch.ops.aten.mm, torch.ops.aten.addmm, torch.ops.aten.bmm):
            self.dtypes.add(args[0].dtype)
        return func(*args, **(kwargs or {}))


@pytest.fixture
def step(monkeypatch):
    def run(*, hardware, recompute=False, autocast=True):
        abilities = {"avx2": True, "avx512_bf16": hardware}
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: abilities)
        torch.manual_seed(0)
        network = ns.compose(CLEVR, "shared", features=8, width=16, dropout=0.0)
        network.recompute = recompute
        with Products() as products:
            with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
                logits = network(torch.randn(2, 5, 8), PROGRAMS)
            logits.float().sin().sum().backward()
        return logits, network.stem.project.weight.grad, products.dtypes

    return run


@pytest.mark.parametrize("recompute", [False, True])
def test_no_product_falls_back_on_torchs_slow_kernels(step, recompute):
    assert step(hardware=False, recompute=recompute)[2] == {torch.float32}
    assert step(hardware=True, recompute=recompute)[2] == {torch.bfloat16}


def test_the_numbers_are_those_of_bfloat16_and_not_of_float32(step):
    *emulated, _ = step(hardware=False)
    *native, _ = step(hardware=True)
    *full, _ = step(hardware=False, autocast=False)
    for ours, theirs, unrounded in zip(emulated, native, full, strict=True):
        assert ours.dtype == theirs.dtype
        assert (ours - theirs).norm() < (unrounded - theirs).norm() / 2
