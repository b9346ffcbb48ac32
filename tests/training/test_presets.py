"""Every preset's forward and backward pass, in the ways that stand in for a GPU."""

import json

import numpy as np
import pytest
import torch

import neurosym as ns
from neurosym.engine.devices import allow_backward
from neurosym.model.precision import autocast
from neurosym.training.batches import Batches
from neurosym.training.setup import set_up
from neurosym.training.trainer import Objective

NEEDS_TIMM = {"clevr-paper", "resnet50-svrt", "attn-resnet50-svrt", "clevr-grid"}
NEEDS_DOWNLOADS = {"gqa-photos", "gqa-photos-tmn", "gqa-parser"}  # tests/photos has stand-ins
# What these compute depends on values, which the meta device lacks. They have tests of their own.
READS_VALUES = {"clevr-humans-parser", "clevr-parser-from-answers"}
EVERY_PRESET = [
    pytest.param(name, marks=[pytest.mark.vision] * (name in NEEDS_TIMM))
    for name in ns.Registries().presets
    if name not in NEEDS_DOWNLOADS | READS_VALUES
]
NARROW = {"width": 24, "feed_forward": 24}


@pytest.fixture(params=EVERY_PRESET)
def step(request, cli, tmp_path):
    """A preset's objective, and its first batch. The paper's TMNs are made narrow."""
    name, changes = request.param, {"batch_size": 2, "validation_size": 1}
    config = ns.load_config(name)
    if config.domain == "svrt":
        changes["domain_settings"] = {"samples": 2}
    if config.settings.get("width") == 768:
        changes["settings"] = NARROW
    if name in NEEDS_TIMM and config.encoder == "timm":
        changes |= {
            "domain_settings": {"images": True},
            "encoder_settings": {"backbone": "resnet18"},
        }
    if name == "clevr-grid":
        changes |= {"domain_settings": {"scenes": 0, "images": True}}
    if name == "clevr-parser":
        changes["questions"] = tmp_path / "q.json"
        changes["questions"].write_text(
            json.dumps([{"question": "any?", "program": "exist(scene())"}])
        )
    if config.encoder == "features":
        changes |= stand_in_regions(cli, tmp_path)
    config = config.updated(changes)
    initial = config.init_from and ns.load(config.init_from, device="cpu")
    registries = ns.Registries()
    task = registries.tasks[config.supervision]()
    model, data = set_up(config, task, initial, registries, None)
    (batch,) = Batches(data.stream, task.preprocessor(model), config)[0]
    return Objective(task, model).train(), batch


def stand_in_regions(cli, folder):
    cli("generate", "gqa", "--count", 2, "--out", folder / "gqa")
    (folder / "ids.txt").write_text("\n".join(json.loads((folder / "gqa/scenes.json").read_text())))
    np.save(folder / "regions.npy", np.ones((2, 36, 8), "f4"))
    cli("features", folder / "regions.npy", "--ids", folder / "ids.txt", "--out", folder / "store")
    return {"questions": folder / "gqa/questions.json", "features": folder / "store"}


def gradients(objective, batch, device, precision="float32"):
    objective.to(device).zero_grad()
    with autocast(torch.device("cpu" if device == "meta" else device), precision):
        loss = objective(batch.to(torch.device(device))).loss
    loss.backward()
    return loss, [each.grad for each in objective.parts.parameters() if each.grad is not None]


def test_it_runs_under_autocast_and_on_the_meta_device(step):
    _, found = gradients(*step, "cpu", "bfloat16")
    assert found
    assert all(each.isfinite().all() for each in found)
    loss, shapes = gradients(*step, "meta")
    assert loss.is_meta
    assert len(shapes) == len(found)


class DrawingOnTheCpu(torch.overrides.TorchFunctionMode):
    """Some losses jitter their crops, and each device has its own random numbers."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function not in (torch.rand_like, torch.randn_like):
            return function(*args, **kwargs or {})
        (like,) = args
        return function(torch.empty(like.shape, dtype=like.dtype), **kwargs or {}).to(like.device)


@pytest.mark.gpu
def test_a_gpu_has_the_cpus_loss_and_gradients(step, gpu):
    objective, batch = step
    allow_backward(objective.eval())  # without dropout, which each device draws in its own way
    results = []
    for device in "cpu", gpu:
        torch.manual_seed(0)
        with DrawingOnTheCpu():
            loss, parts = gradients(objective, batch, device)
        results.append((loss.item(), torch.cat([each.flatten() for each in parts]).cpu()))
    (loss, expected), (own, found) = results
    assert own == pytest.approx(loss, rel=1e-3)
    assert (found - expected).norm() < 0.01 * expected.norm()


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="only CUDA tells when the host waits")
@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_on_cuda_the_host_never_waits_inside_a_pass(step, precision):
    objective, batch = step
    gradients(objective, batch, "cuda", precision)  # the first pass loads kernels
    batch = batch.to(torch.device("cuda"))
    torch.cuda.set_sync_debug_mode("error")
    try:
        with autocast(torch.device("cuda"), precision):
            loss = objective(batch).loss
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()
