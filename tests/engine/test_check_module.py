import pytest
import torch
from torch import nn

import neurosym as ns


class Gate(nn.Module):
    def __init__(self, spec, *, fault: str = ""):
        super().__init__()
        self.fault, self.linear = fault, nn.Linear(8, 8)
        self.spare = nn.Linear(1, 1) if fault == "spare" else None

    def forward(self, call, workspace):
        gated = self.linear(workspace.detach() if self.fault == "detached" else workspace)
        return {
            "mates": gated - gated.mean(0),
            "chance": gated + torch.rand_like(gated),
            "tokens": gated[:, 1:],
            "width": gated[..., 1:],
            "rows": gated[:1],
        }.get(self.fault, gated)


def check(clevr, folder, fault, name="filter_color", count=3):
    registries = ns.Registries()
    registries.kinds.add("gate", Gate)
    (library := folder / "a.toml").write_text(
        'extends = "individual"\nmodules.filter_color.kind = "gate"'
    )
    network = ns.compose(clevr, library, registries=registries, features=3, width=8, fault=fault)
    programs = [clevr.parse("count(filter_color[red](scene()))")] * count
    ns.check_module(network, name, torch.randn(count, 4, 3), programs)
    assert network.training
    assert all(each.grad is None for each in network.parameters())


@pytest.mark.parametrize("name", ["filter_color", "scene", "count"])
def test_a_sound_module_passes_and_is_left_as_it_was(clevr, tmp_path, name):
    check(clevr, tmp_path, "", name)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("mates", "batch-mates"),
        ("chance", "on chance"),
        ("tokens", r"it gives \(4, 8\), where the other modules give ObjectSet as \(5, 8\)"),
        ("width", r"wrong shapes.*it last gave \(3, 5, 7\)"),
        ("rows", "a first axis of 3"),
        ("spare", "none reaches the weight spare.weight"),
        ("detached", "none reaches input 1"),
    ],
)
def test_each_fault_is_named(clevr, tmp_path, fault, message):
    with pytest.raises(ns.NeurosymError, match=f"(?s)module filter_color.*{message}"):
        check(clevr, tmp_path, fault)


def test_one_row_cannot_show_a_dependence_on_others(clevr, tmp_path):
    with pytest.raises(ns.NeurosymError, match="several rows"):
        check(clevr, tmp_path, "mates", count=1)
