import json

import pytest
import torch
import torch.nn.functional as F

from neurosym.experiments import benchmark
from neurosym.experiments.metering import Meter


def test_the_figures_are_consistent_and_memory_grows_in_line(cli, monkeypatch):
    tiny = benchmark.Workload(width=8, heads=2, tokens=3, batch=4, repeats=1)
    monkeypatch.setitem(benchmark.WORKLOADS, "objects", tiny)
    result = json.loads(cli("bench", "--json", "--workloads", "objects", "--device", "cpu").out)
    figures = result["workloads"]["objects"]
    assert figures["train_speedup"] == figures["train_reference_seconds"] / figures["train_seconds"]
    assert figures["largest_difference"] < 1e-5
    assert 0 < figures["gemm_fraction"] < 1
    assert 2 < result["scaling"]["batch_memory"] <= 11


def test_the_meter_counts_products_and_live_memory():
    weight, tokens = (
        torch.ones(8, 4, requires_grad=True),
        torch.ones(2, 3, 5, 4, requires_grad=True),
    )
    with Meter() as meter:
        F.linear(tokens, weight).sum().backward()
        F.scaled_dot_product_attention(tokens, tokens, tokens).sum().backward()
    assert meter.flops == 3 * (2 * 30 * 4 * 8) + 3 * (2 * 2 * 30 * 5 * 4)
    with Meter() as meter:
        for _ in range(3):
            torch.ones(1000)[:10].sum()
    assert meter.peak_bytes == pytest.approx(4000, abs=8)
