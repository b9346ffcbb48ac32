import copy
import pickle

import pytest
import torch
from torch import nn

import neurosym as ns

SIZES = {"features": 5, "width": 8, "heads": 2}
COMPARE = "greater_than(count(filter_color[red](scene())), count(scene()))"


@pytest.fixture(scope="module")
def network(clevr):
    return ns.compose(clevr, "clevr-semantic", **SIZES).eval()


def library_file(folder, text):
    (folder / "mine.toml").write_text(text)
    return folder / "mine.toml"


@pytest.mark.parametrize(
    ("library", "modules"),
    {"individual": 26, "clevr-semantic": 12, "clevr-random": 12, "order": 12, "shared": 1}.items(),
)
def test_the_built_in_libraries_have_the_papers_sizes(clevr, library, modules):
    assert len(ns.compose(clevr, library, **SIZES).library) == modules


def test_the_order_library_goes_by_position(clevr):
    program = clevr.parse("count(" + "filter_size[small](" * 12 + "scene()" + ")" * 13)
    (trace,) = ns.compose(clevr, "order", **SIZES).trace(torch.randn(1, 3, 5), [program])
    assert [step.module for step in trace.steps] == [f"turn{index % 12}" for index in range(14)]


def test_a_shared_module_is_told_its_operation(clevr, network):
    programs = [clevr.parse(f"query_{name}(unique(scene()))") for name in ("size", "shape")]
    assert not torch.allclose(*network(torch.randn(1, 3, 5).expand(2, -1, -1), programs))


def test_a_trace_has_each_steps_output_and_attention(clevr, network):
    features, programs = torch.randn(2, 3, 5), [clevr.parse("exist(scene())"), clevr.parse(COMPARE)]
    trace = network.trace(features, programs)[1]
    assert [each.module for each in trace.steps[:3]] == ["scene", "filter", "count"]
    assert trace.steps[1].output.shape == (4, 8)
    assert trace.steps[1].logits.shape == (3,)
    # Two workspaces of four tokens, the operation and the argument.
    assert trace.steps[-1].attention.shape == (2, 4, 10)
    torch.testing.assert_close(trace.steps[-1].attention.sum(-1), torch.ones(2, 4))
    torch.testing.assert_close(trace.steps[-1].logits, network(features, programs)[1])


def test_a_program_may_end_in_objects(clevr, network):
    assert network(torch.randn(1, 2, 3, 5), [clevr.parse("scene()")]).shape == (1, 6)
    with pytest.raises(ns.NeurosymError, match="cannot mix"):
        network(torch.randn(2, 3, 5), [clevr.parse("scene()"), clevr.parse(COMPARE)])


def test_a_network_pickles_and_deep_copies(clevr, network):
    features, programs = torch.randn(1, 3, 5), [clevr.parse(COMPARE)]
    for twin in (pickle.loads(pickle.dumps(network)), copy.deepcopy(network)):
        torch.testing.assert_close(twin(features, programs), network(features, programs))


def test_a_forward_pass_never_reads_a_tensors_values(clevr, network):
    on_meta = copy.deepcopy(network).to("meta")
    inputs = {"features": torch.randn(2, 3, 5, device="meta"), "mask": torch.ones(2, 3).to("meta")}
    answers, *_ = on_meta(inputs, [clevr.parse(COMPARE), clevr.parse("exist(scene())")], steps=True)
    assert answers.shape == (2, 28)


def test_operations_may_have_names_that_torch_reserves(tmp_path):
    path = tmp_path / "odd.toml"
    path.write_text(
        '[types]\nA = { values = ["x", "y"] }\n[operations]\n'
        'type = { output = "A" }\n"to.keys" = { inputs = ["A", "A", "A"], output = "A" }'
    )
    language = ns.load_language(path)
    program = language.parse('s0 = type(); s1 = "to.keys"(s0, s0, s0)')
    assert ns.compose(language, **SIZES)(torch.randn(1, 3, 5), [program]).shape == (1, 2)


def test_a_library_overrides_what_it_extends(clevr, tmp_path):
    text = 'extends = "clevr-semantic"\n[modules.filter_color]\nsettings = { layers = "3" }'
    network = ns.compose(clevr, library_file(tmp_path, text), layers=2, **SIZES)
    assert "filter_color" not in network.blueprint.modules["filter"].operations
    assert [len(network.module(name).layers) for name in ("filter_color", "filter")] == [3, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('modules.a.operations = ["cout"]', "module a: cout is not a CLEVR operation"),
        ('modules.a.operations = ["count"]\nmodules.count = {}', "count is listed 2 times"),
        ('modules.count.kind = "transfomer"', "did you mean transformer?"),
        ("modules.count.settings.layer = 2", "unknown setting 'layer'; did you mean layers?"),
        ("settings.layers = 1.5", "setting layers: expected a whole number, found 1.5"),
        ('unlisted = "refuse"', "no module serves scene, unique"),
    ],
)
def test_a_bad_library_is_named(clevr, tmp_path, text, message):
    with pytest.raises(ns.NeurosymError) as raised:
        ns.compose(clevr, library_file(tmp_path, f'extends = "individual"\n{text}'), **SIZES)
    assert "mine.toml" in str(raised.value)
    assert message in str(raised.value)


def test_wrong_inputs_are_explained(clevr, network):
    with pytest.raises(ns.NeurosymError, match="first axis of 1"):
        network(torch.randn(2, 3, 5), [clevr.parse(COMPARE)])
    with pytest.raises(ns.NeurosymError, match=r"\(batch, token, 5\)"):
        network(torch.randn(1, 3, 6), [clevr.parse(COMPARE)])
    with pytest.raises(ns.NeurosymError, match="a tensor or a mapping of tensors, found ndarray"):
        network(torch.randn(1, 3, 5).numpy(), [clevr.parse(COMPARE)])


def test_a_module_that_loses_the_batch_axis_is_named(clevr, tmp_path):
    class Careless(nn.Module):
        def __init__(self, spec):
            super().__init__()

        def forward(self, call, workspace):
            return workspace.mean(0)

    registries = ns.Registries()
    registries.kinds.add("careless", Careless)
    path = library_file(tmp_path, 'extends = "individual"\nmodules.count.kind = "careless"')
    network = ns.compose(clevr, path, registries=registries, **SIZES)
    with pytest.raises(ns.NeurosymError, match=r"module count: .* returned \(4, 8\)"):
        network(torch.randn(1, 3, 5), [clevr.parse("count(scene())")])


@pytest.mark.parametrize(
    ("rows", "wanted"), [(1, [1]), ([2, 0, 2], [2, 0, 2]), ([True, False, True], [0, 2])]
)
def test_a_module_can_read_the_inputs_of_some_of_its_rows(rows, wanted):
    clevr, seen = ns.load_language("clevr"), []
    network, features = ns.compose(clevr, features=4, width=8), torch.randn(3, 2, 4)
    network.module("scene").register_forward_pre_hook(
        lambda _, given: seen.append(given[0].only(rows).input("features"))
    )
    network(features, [clevr.parse("count(scene())")] * 3)
    assert torch.equal(seen[0], features[wanted])
