import pytest
import torch
from plain_mareo import PAPER, PlainMareo, build_routine, stages_of

import neurosym as ns

SMALL = {"width": 8, "controller_width": 12, "relation_widths": [10, 6], "dropout": 0}
ROUTINES = sorted(ns.Registries().routines)


@pytest.mark.parametrize("steps", [1, 4])
@pytest.mark.parametrize("training", [False, True])
def test_the_routine_equals_the_transcription(steps, training):
    images = torch.rand(3, 1, 16, 8, generator=torch.Generator().manual_seed(0))
    stages = stages_of([4, 8])
    network, program = build_routine(
        "mareo", "mareo", {"stimuli": images}, {"steps": steps}, stages=stages, **SMALL
    )
    network.double().train(training)
    plain = PlainMareo([4, 8], 12, (10, 6), steps).double().train(training)
    with torch.no_grad():
        for name, weight in plain.named_parameters():  # away from the symmetric starting point
            weight.add_(torch.randn_like(weight) / 10)
            if name.startswith("encoder") and isinstance(
                plain.get_submodule(name.rpartition(".")[0]), torch.nn.Conv2d
            ):
                weight.mul_(name.endswith("weight"))  # a bias before a batch norm does nothing
        pairs = list(plain.counterparts(network))
        for ours, theirs, part in pairs:
            ours.copy_(theirs[part])
    assert len(pairs) == len(list(network.parameters()))

    logits = network({"stimuli": images.double()}, [program] * 3), plain(images.double())
    torch.testing.assert_close(*logits)
    for each in logits:
        each.sin().sum().backward()
    for ours, theirs, part in pairs:
        assert (ours.grad is None) == (theirs.grad is None)
        if ours.grad is not None:
            torch.testing.assert_close(ours.grad, theirs.grad[part])


def test_the_papers_model_has_the_released_number_of_parameters():
    def count(model):
        return sum(weight.numel() for weight in model.parameters())

    network, _ = build_routine("mareo", "mareo", {"stimuli": torch.rand(1, 1, 64, 32)})
    assert count(PlainMareo(**PAPER)) == 2_702_402
    idle = 2 * (128 * 128 + 128) + 2 * sum(PAPER["channels"])  # query, key, convolutions' biases
    assert count(network) == 2_702_402 - idle


@pytest.mark.parametrize(
    ("routine", "library", "sees"),
    [
        ("mareo", "mareo", True),
        ("mareo", "mareo-svrt", True),
        ("mareo", "mareo-art", True),
        ("mareo-no-attention", "mareo-svrt", False),
    ],
)
def test_the_stored_vectors_depend_on_the_image(routine, library, sees):
    inputs = {
        "stimuli": (
            torch.rand(2, 1, 64, 64, generator=torch.Generator().manual_seed(0)) > 0.9
        ).float()
    }
    network, program = build_routine(routine, library, inputs, dropout=0)
    traces = network.double().train().trace({"stimuli": inputs["stimuli"].double()}, [program] * 2)
    one, other = (
        [step.output for step in trace.steps if step.module in ("store", "append")][-1]
        for trace in traces
    )
    assert len(one) == 4
    differences = (one - other).norm(dim=1) / one.norm(dim=1)
    assert (differences > 1e-3).all() if sees else (differences < 1e-9).all()


@pytest.mark.parametrize("routine", ROUTINES)
def test_every_routine_runs_batched_as_it_does_one_by_one(routine):
    inputs = {"stimuli": torch.rand(3, 1, 64, 64), "objects": torch.rand(3, 2, 32, 32)}
    network, program = build_routine(routine, "mareo-art", inputs)
    inputs = {name: each.double() for name, each in inputs.items()}
    batched = network.double()(inputs, [program] * 3)
    assert batched.shape == (3, 2)
    torch.testing.assert_close(batched, network(inputs, [program] * 3, reference=True))


def test_candidates_share_one_call_and_one_scorer():
    inputs, sizes = {"stimuli": torch.rand(3, 2, 64, 64)}, []
    network, program = build_routine("mareo-choice", "mareo-art", inputs, {"candidates": 2})
    network.module("encode").register_forward_hook(lambda _, __, out: sizes.append(len(out)))
    swapped = network({"stimuli": inputs["stimuli"].flip(1)}, [program] * 3)
    assert sizes == [6]
    torch.testing.assert_close(swapped.flip(1), network(inputs, [program] * 3))


def test_esbn_decides_from_similarities_alone():
    """Rotating every embedding alike keeps their dot products, and so must keep the answer."""
    inputs = {"objects": torch.rand(2, 3, 32, 32)}
    network, program = build_routine("esbn", "mareo-art", inputs, {"objects": 3})
    before = network(inputs, [program] * 2)
    rotation = torch.linalg.qr(torch.randn(32, 32)).Q
    network.module("normalize").register_forward_hook(lambda _, __, out: out @ rotation)
    torch.testing.assert_close(network(inputs, [program] * 2), before)
    assert not torch.equal(*before)


def test_context_norm_can_take_each_pair_apart():
    inputs = {"objects": torch.rand(1, 6, 32, 32)}
    network, program = build_routine("transformer", "mareo-art", inputs, norm_window=2, norm_bias=0)
    normalized = network.trace(inputs, [program])[0].steps[1].output
    torch.testing.assert_close(normalized[::2], -normalized[1::2], atol=1e-4, rtol=0)


@pytest.mark.parametrize("stage", ["blok 8", "block", "block eight", "max 0", "norm 2", ""])
def test_a_bad_stage_is_named(stage):
    with pytest.raises(ns.NeurosymError, match=f"module encode: '{stage}' is not a stage"):
        build_routine("mareo", "mareo", {}, stages=[stage])


@pytest.mark.parametrize(
    ("one_hot", "index"), [(False, torch.arange(3.0)[:, None]), (True, torch.eye(3))]
)
def test_number_appends_each_objects_index(one_hot, index):
    inputs = {"objects": torch.rand(2, 3, 32, 32)}
    network, program = build_routine(
        "relation-network-objects", "mareo-art", inputs, {"objects": 3}, one_hot=one_hot
    )
    (trace, _) = network.trace(inputs, [program] * 2)
    _, tokens, numbered, *_ = (step.output for step in trace.steps)
    torch.testing.assert_close(numbered, torch.cat([tokens, index], dim=1))
