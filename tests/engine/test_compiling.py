"""Modules' bodies under torch.compile. The backends here trace them, but generate no code."""

import copy
import pickle

import pytest
import torch
from torch._dynamo.testing import CompileCounter

import neurosym as ns

CLEVR = ns.load_language("clevr")
TEMPLATES = "count(filter_color[{}](scene()))", "exist(union(scene(), filter_color[{}](scene())))"


@pytest.fixture(autouse=True)
def no_earlier_graphs():
    torch.compiler.reset()


def batch(images, objects):
    colors = ["red", "cyan", "blue"]
    programs = [CLEVR.parse(each.format(color)) for each in TEMPLATES for color in colors] * images
    by_image = {
        "features": torch.randn(images, objects, 5),
        "mask": torch.rand(images, objects) < 2,
    }
    return ns.SharedInputs(by_image, [i // 6 for i in range(len(programs))]), programs


def results(network, inputs, programs):
    network.zero_grad()
    answers, _, penalty = network(inputs, programs, steps=True)
    (answers.sin().sum() + penalty).backward()
    return answers, penalty, [each.grad for each in network.parameters()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("library", "settings"),
    [("individual", {"drift_penalty": 0.5}), ("vector-nmn", {}), ("mmn", {})],
)
def test_a_module_is_one_graph_that_serves_every_batch(library, settings):
    eager = ns.compose(CLEVR, library, features=5, width=8, **settings)
    compiled, graphs = copy.deepcopy(eager), CompileCounter()
    compiled.compile(backend=graphs, fullgraph=True)
    for _ in range(2):
        results(compiled, *batch(2, 4))
    made = graphs.frame_count
    for given in batch(3, 7), batch(5, 3):
        torch.testing.assert_close(results(compiled, *given), results(eager, *given))
    assert 0 < made == graphs.frame_count


class Spelling(torch.nn.Module):
    def __init__(self, spec):
        super().__init__()

    def forward(self, call, workspace):
        return workspace * torch.tensor([len(word) for (word,) in call.words])[:, None, None]


@pytest.mark.slow
def test_a_module_that_reads_text_stays_eager(tmp_path):
    (registries := ns.Registries()).kinds.add("spelling", Spelling)
    library = tmp_path / "library.toml"
    library.write_text('extends = "individual"\nmodules.filter_color.kind = "spelling"')
    network = ns.compose(CLEVR, library, features=5, width=8, registries=registries)
    graphs = CompileCounter()
    network.compile(backend=graphs)
    counts = []
    for images in 2, 2, 3, 4:
        network(*batch(images, 4))
        counts.append(graphs.frame_count)
    assert counts[1] == counts[3]


def test_a_compiled_network_still_pickles_and_keeps_its_weights_names():
    network = ns.compose(CLEVR, features=5, width=8)
    names, given = list(network.state_dict()), batch(2, 4)
    network.compile(backend="eager")
    logits = network(*given)
    assert list(network.state_dict()) == names
    torch.testing.assert_close(pickle.loads(pickle.dumps(network))(*given), logits)


def test_autocast_breaks_no_graph():
    network, graphs = ns.compose(CLEVR, features=5, width=8), CompileCounter()
    network.compile(backend=graphs, fullgraph=True)
    with torch.autocast("cpu", torch.bfloat16):
        for _ in range(2):
            network(torch.randn(2, 3, 5), [CLEVR.parse("count(scene())")] * 2)
    assert graphs.frame_count
