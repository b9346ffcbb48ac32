import json
import time

import pytest
import torch
import torch.nn.functional as F

import neurosym as ns
from neurosym.experiments import workloads
from neurosym.experiments.metering import Meter


@pytest.fixture
def bench(cli, monkeypatch):
    for name, size in workloads.WORKLOADS.items():
        tiny = size._replace(width=8, heads=2, tokens=6, batch=4, repeats=1)
        monkeypatch.setitem(workloads.WORKLOADS, name, tiny)

    def run(*flags):
        flags = flags or ("--workloads", "objects")
        return json.loads(cli("bench", "--json", "--device", "cpu", *flags).out)

    return run


def test_the_quick_mode_has_the_small_workloads_and_counts_their_operations(bench):
    result = bench("--quick")
    assert (list(result["workloads"]), result["scaling"]) == (["objects", "scenes", "small"], {})
    for figures in result["workloads"].values():
        assert figures["largest_difference"] < 1e-5
        assert figures["steps"] < figures["operations"]


def test_only_the_engine_takes_the_precision(bench):
    figures = bench("--quick", "--workloads", "scenes", "--precision", "bfloat16")["workloads"]
    assert 1e-4 < figures["scenes"]["largest_difference"] < 0.1


def test_the_executors_agree_and_memory_grows_in_line(bench):
    result = bench("--workloads", "objects", "scenes", "small")
    for each in result["workloads"].values():
        assert each["operations"] < each["reference_operations"]
    figures = result["workloads"]["objects"]
    assert figures["largest_difference"] < 1e-5
    assert 0 < figures["gemm_fraction"] < 1
    assert 2 < result["scaling"]["batch_memory"] <= 11


def test_each_figure_follows_the_time_of_its_own_executor(bench, monkeypatch):
    """Each example moves the clock on by hours, beside which a busy machine's delays vanish."""
    hours = {
        ("train", "batched"): 2,
        ("train", "reference"): 10,
        ("infer", "batched"): 4,
        ("infer", "reference"): 1,
    }
    delays, clock, forward = [], time.perf_counter, ns.Network.forward

    def slowed(self, inputs, programs, *, reference=False):
        job = "train" if torch.is_grad_enabled() else "infer"
        delays.append(3600 * hours[job, "reference" if reference else "batched"] * len(programs))
        return forward(self, inputs, programs, reference=reference)

    monkeypatch.setattr(ns.Network, "forward", slowed)
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(delays))
    result = bench()
    figures = result["workloads"]["objects"] | result["scaling"]
    expected = {
        "train_speedup": 5,
        "infer_speedup": 0.25,
        "train_seconds": 4 * 2 * 3600,
        "infer_seconds": 4 * 4 * 3600,
        "batch_time": 10,
        "length_time": 1,
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected, rel=0.01)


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
    assert (meter.operations, meter.peak_bytes) == (6, pytest.approx(4000, abs=8))
