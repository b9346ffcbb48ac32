"""The batching executor against the plain one, on random programs."""

import functools
from unittest import mock

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from torch.nn.attention import SDPBackend, sdpa_kernel

import neurosym as ns

CLEVR = ns.load_language("clevr")
FEATURES = 5
AWKWARD = [
    CLEVR.parse(text)
    for text in (
        "x = query_color(unique(scene())); equal_color(x, x)",
        "count(union(union(scene(), scene()), intersect(scene(), union(scene(), scene()))))",
        "a = scene(); b = filter_size[small](a); less_than(count(union(a, b)), count(b))",
        "unused = same_size(unique(scene())); exist(scene())",
        "unused = same_size(unique(scene())); exist(scene())",
    )
]


@st.composite
def programs(draw):
    """Any step may read any earlier one of the right type, so nodes are shared or left unused."""
    schema, builder, made = CLEVR.schema, CLEVR.builder(), {}
    length = draw(st.integers(1, 10))
    for index in range(length + 1):
        possible = [
            name
            for name, each in schema.operations.items()
            if made.keys() >= set(each.inputs)
            and (index < length or schema.types[each.output].readout == "class")
        ]
        name = draw(st.sampled_from(possible))
        signature = schema.operations[name]
        inputs = [draw(st.sampled_from(made[each])) for each in signature.inputs]
        words = [draw(st.sampled_from(schema.types[each].values)) for each in signature.arguments]
        made.setdefault(signature.output, []).append(builder.call(name, *inputs, arguments=words))
    return builder.build()


batches = st.lists(programs(), min_size=1, max_size=5)


@functools.cache
def network_for(library, structure):
    torch.manual_seed(0)
    sizes = {"features": FEATURES, "width": 8}
    if library != "vector-nmn":
        sizes |= {"heads": 2, "layers": 2, "drift_penalty": 0.5}
    return ns.compose(CLEVR, library, structure=structure, **sizes).double()


def scenes(count, seed):
    generator = torch.Generator().manual_seed(seed)
    objects = torch.randint(1, 7, (count, 1), generator=generator)
    features = torch.randn(count, 6, FEATURES, generator=generator, dtype=torch.double)
    return {"features": features, "mask": torch.arange(6) < objects}


def results(network, inputs, batch, reference):
    """Every logit by (example, step), and the gradients of a loss that weighs each differently."""
    network.zero_grad()
    answers, steps, penalty = network(inputs, batch, steps=True, reference=reference)
    logits = {(index, -1): row for index, row in enumerate(answers)}
    for each in steps.values():
        places = zip(each.examples.tolist(), each.steps.tolist(), strict=True)
        logits.update(zip(places, each.logits, strict=True))
    losses = [(row + index + 2 * step).sin().sum() for (index, step), row in logits.items()]
    sum(losses, penalty).backward()
    return logits, {name: weight.grad for name, weight in network.named_parameters()}


@pytest.mark.parametrize("structure", ["tree", "stack"])
@pytest.mark.parametrize("library", ["individual", "clevr-random", "order", "shared"])
@settings(max_examples=10)
@given(batch=batches, seed=st.integers(0, 99))
@example(batch=AWKWARD, seed=0)
def test_outputs_and_gradients_agree(library, structure, batch, seed):
    network, inputs = network_for(library, structure).train(), scenes(len(batch), seed)
    batched = results(network, inputs, batch, reference=False)
    assert len(batched[0]) == sum(map(len, batch))
    # This also checks that an unused module's gradient stays None.
    torch.testing.assert_close(batched, results(network, inputs, batch, reference=True))


@pytest.mark.parametrize("masked", [False, True])
def test_calls_of_many_rows_agree_too(masked):
    network, batch = network_for("individual", "tree").train(), AWKWARD[:3] * 12
    inputs = scenes(len(batch), 0) if masked else scenes(len(batch), 0)["features"]
    torch.testing.assert_close(*(results(network, inputs, batch, plain) for plain in (False, True)))


@pytest.mark.parametrize("structure", ["tree", "stack"])
@settings(max_examples=15)
@given(batch=batches, seed=st.integers(0, 99))
@example(batch=AWKWARD, seed=0)
def test_an_answer_depends_on_neither_batch_mates_nor_padding(structure, batch, seed):
    network, inputs = network_for("clevr-semantic", structure).eval(), scenes(len(batch), seed)
    together = network(inputs, batch)
    for index, program in enumerate(batch):
        alone = inputs["features"][index][inputs["mask"][index]][None]
        torch.testing.assert_close(network(alone, [program])[0], together[index])


@pytest.mark.parametrize("structure", ["tree", "stack"])
@pytest.mark.parametrize("library", ["individual", "order"])
@settings(max_examples=8)
@given(batch=batches, seed=st.integers(0, 99))
@example(batch=AWKWARD, seed=0)
def test_the_shortcuts_to_the_answer_change_nothing(library, structure, batch, seed):
    network, inputs, found = network_for(library, structure).train(), scenes(len(batch), seed), []
    for reference, recompute in [(True, False), (False, False), (False, True)]:
        network.zero_grad()
        network.recompute = recompute
        (logits := network(inputs, batch, reference=reference)).sin().sum().backward()
        network.recompute = False
        found.append((logits, {name: weight.grad for name, weight in network.named_parameters()}))
    torch.testing.assert_close(found[1:], found[:1] * 2)


@pytest.mark.parametrize(("training", "rows"), [(False, 1), (True, 2)])
def test_equal_calls_run_once_unless_dropout_tells_them_apart(training, rows):
    network, sizes = ns.compose(CLEVR, features=FEATURES, width=8, dropout=0.1), []
    network.module("scene").register_forward_hook(lambda _, __, out: sizes.append(len(out)))
    network.train(training)(
        torch.ones(1, 2, FEATURES), [CLEVR.parse("count(union(scene(), scene()))")]
    )
    assert sizes == [rows]


@pytest.mark.parametrize("structure", ["tree", "stack"])
@pytest.mark.parametrize("library", ["individual", "order", "vector-nmn"])
@settings(max_examples=6)
@given(batch=batches, seed=st.integers(0, 99))
@example(batch=AWKWARD, seed=0)
def test_sharing_images_changes_no_output_or_gradient(library, structure, batch, seed):
    network, batch = network_for(library, structure).train(), [*batch, batch[0]]
    inputs = ns.SharedInputs(scenes(3, seed), [index % 2 for index in range(len(batch))])
    expected = results(network, {**inputs}, batch, reference=True)
    torch.testing.assert_close(results(network, inputs, batch, reference=False), expected)
    torch.testing.assert_close(network(inputs, batch), network(inputs, batch, reference=True))


@pytest.mark.parametrize(("dropout", "rows"), [(0.0, [2, 2, 3]), (0.1, [4, 4, 4])])
def test_the_questions_of_an_image_share_their_equal_steps(dropout, rows):
    network, sizes = ns.compose(CLEVR, features=FEATURES, width=8, dropout=dropout), []
    for module in network.stem, network.module("scene"), network.module("filter_color"):
        module.register_forward_hook(lambda _, given, __: sizes.append(len(given[0])))
    asked = [("count", "red"), ("exist", "red"), ("count", "cyan"), ("count", "red")]
    batch = [CLEVR.parse(f"{last}(filter_color[{color}](scene()))") for last, color in asked]
    network(ns.SharedInputs(torch.randn(2, 3, FEATURES), [0, 0, 0, 1]), batch)
    assert sizes == rows


@pytest.mark.parametrize(
    ("images", "message"), [([0], "1 example for 2 programs"), ([0, 3], "an example's image")]
)
def test_each_example_needs_one_of_the_images(images, message):
    with pytest.raises(ns.NeurosymError, match=message):
        network_for("individual", "tree")(ns.SharedInputs(scenes(3, 0), images), AWKWARD[:2])


def test_padding_does_not_change_the_penalty():
    network, inputs = network_for("shared", "tree").train(), scenes(1, 0)
    padded = network(inputs | {"mask": torch.arange(6)[None] < 2}, AWKWARD[:1], steps=True)
    bare = network(inputs["features"][:, :2], AWKWARD[:1], steps=True)
    assert padded.penalty.item() == pytest.approx(bare.penalty.item())


def test_different_programs_share_calls():
    network, sizes = network_for("individual", "tree"), []
    batch = [
        CLEVR.parse("count(scene())"),
        CLEVR.parse("count(filter_color[red](scene()))"),
        CLEVR.parse("count(filter_size[small](filter_color[blue](scene())))"),
    ]
    with network.module("count").register_forward_hook(lambda _, __, out: sizes.append(len(out))):
        network(scenes(3, 0), batch)
    assert sizes == [3]


def test_a_stack_reads_unused_steps_and_a_tree_does_not():
    batch = [
        CLEVR.parse(f"x = filter_color[{c}](scene()); exist(scene())") for c in ("red", "cyan")
    ]
    features = scenes(1, 0)["features"].expand(2, -1, -1)
    assert torch.allclose(*network_for("individual", "tree")(features, batch))
    assert not torch.allclose(*network_for("individual", "stack")(features, batch))


@functools.cache
def wide_network():
    torch.manual_seed(0)
    with mock.patch("neurosym.engine.products.HAS_AVX512", new=True):  # so any CPU tests oneDNN
        return ns.compose(CLEVR, "shared", features=256, width=256, feed_forward=256)


@pytest.mark.parametrize("recompute", [False, True])
def test_wide_float32_layers_agree_in_two_derivatives(recompute):
    network, found = wide_network(), []
    network.recompute = recompute
    features = torch.randn(len(AWKWARD), 3, 256, requires_grad=True)
    for reference in (False, True):
        network.zero_grad()
        with sdpa_kernel(SDPBackend.MATH):  # the fused kernel has no second derivative
            logits = network(features, AWKWARD, reference=reference)
            weights = [network.stem.project.weight, network.stem.project.bias]
            first = torch.autograd.grad(logits.sin().sum(), [features, *weights], retain_graph=True)
            (slope,) = torch.autograd.grad(logits.sin().sum(), features, create_graph=True)
            found.append((logits, first, torch.autograd.grad(slope.square().sum(), weights)))
    network.recompute = False
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-4)


def test_a_wide_network_works_under_torch_func():
    network, features = wide_network(), torch.randn(len(AWKWARD), 3, 256)
    slopes = [
        torch.func.grad(lambda x, plain=plain: network(x, AWKWARD, reference=plain).sum())(features)
        for plain in (False, True)
    ]
    torch.testing.assert_close(*slopes, rtol=1e-3, atol=1e-4)


def test_absent_objects_skip_a_large_feed_forward_block():
    network, rows = ns.compose(CLEVR, features=FEATURES, width=64, feed_forward=1024), []
    expand = network.module("scene").layers[0].expand
    expand.register_forward_hook(lambda _, __, out: rows.append(out.shape[:-1].numel()))
    inputs = {"features": torch.ones(16, 9, FEATURES), "mask": (torch.arange(9) < 3).repeat(16, 1)}
    network(inputs, [CLEVR.parse("count(scene())")] * 16)
    assert rows == [16 * (1 + 3)]


@pytest.mark.parametrize("norm", ["pre", "post"])
def test_the_shortcuts_of_large_calls_change_no_logit_and_no_gradient(norm):
    torch.manual_seed(0)
    sizes = {"features": FEATURES, "width": 64, "feed_forward": 2048}
    network = ns.compose(CLEVR, "shared", norm=norm, drift_penalty=0.5, **sizes).double()
    batch, found = [AWKWARD[2]] * 14, []
    features = torch.randn(len(batch), 4, FEATURES, dtype=torch.float64)
    inputs = {"features": features, "mask": torch.arange(4) < torch.randint(1, 5, (len(batch), 1))}
    for reference in (False, True):
        logits, _, penalty = network(inputs, batch, steps=True, reference=reference)
        weights = [*network.stem.parameters(), *network.library.parameters()]
        found.append((logits, torch.autograd.grad(logits.sin().sum() + penalty, weights)))
    torch.testing.assert_close(*found)
