import pytest
import torch

import neurosym as ns

pytestmark = pytest.mark.gpu


def test_cuda_agrees_with_the_cpu(tiny_run):
    on_cpu, on_gpu = (ns.load(tiny_run, device=device) for device in ("cpu", "cuda"))
    for example in on_cpu.domain.generate(on_cpu.language, "test", 0, 16):
        expected, found = (model.trace(example).steps[-1].logits for model in (on_cpu, on_gpu))
        torch.testing.assert_close(found.cpu(), expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_model_trained_on_cuda_opens_on_the_cpu(tiny_config, tmp_path, precision):
    trained = ns.train(tiny_config.updated({"precision": precision}), tmp_path, device="cuda")
    assert trained.device.type == "cuda"
    torch.testing.assert_close(
        ns.load(tmp_path, device="cpu").state_dict(), trained.cpu().state_dict()
    )
