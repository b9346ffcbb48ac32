import pytest
import torch

import neurosym as ns

pytestmark = pytest.mark.gpu


def test_a_gpu_agrees_with_the_cpu(tiny_run, gpu):
    on_cpu, on_gpu = (ns.load(tiny_run, device=device) for device in ("cpu", gpu))
    for example in on_cpu.domain.generate(on_cpu.language, "test", 0, 16):
        expected, found = (model.trace(example).steps[-1].logits for model in (on_cpu, on_gpu))
        torch.testing.assert_close(found.cpu(), expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    "changes",
    [
        {"structure": "stack", "optimizer": "soap", "steps": 11},
        {"library": "transformer", "structure": "last", "text": "question"},
        {"library": "transformer-vl", "structure": "stack", "text": "program"},
        {"library": "vector-nmn"},
        {"library": "mmn"},
    ],
    ids=lambda each: each.get("library", "stack"),
)
def test_its_gradients_are_the_cpus(tiny_config, tmp_path, changes, gpu):
    ns.train(tiny_config.updated({"supervision": "answer", **changes}), tmp_path, device=gpu)
    found = []
    for device in ("cpu", gpu):
        model = ns.load(tmp_path, device=device)
        batch = model.batch(model.domain.generate(model.language, "test", 0, 32))
        model(batch.inputs, batch.programs).sin().sum().backward()
        found.append({name: each.grad for name, each in model.named_parameters()})
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-3, check_device=False)


def test_the_shipped_model_answers_alike_there(gpu):
    on_cpu, on_gpu = (ns.load("clevr", device=device) for device in ("cpu", gpu))
    image = on_cpu.domain.generate(on_cpu.language, "test", 0, 1)[0].open_image()
    answers = [model.ask(image, "How many small things are there?") for model in (on_cpu, on_gpu)]
    assert answers[0].answer == answers[1].answer
    assert answers[1].html()


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_a_model_trained_there_opens_on_the_cpu(tiny_config, tmp_path, precision, gpu):
    trained = ns.train(tiny_config.updated({"precision": precision}), tmp_path, device=gpu)
    assert trained.device.type == gpu.type
    torch.testing.assert_close(
        ns.load(tmp_path, device="cpu").state_dict(), trained.cpu().state_dict()
    )
