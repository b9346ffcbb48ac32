"""The engine's speed, against the reference executor's in the same run."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import torch
import torch.nn.functional as F

from neurosym.domains.clevr.domain import Clevr
from neurosym.domains.clevr.scene import ATTRIBUTES
from neurosym.experiments.metering import Meter
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.model.composer import compose
from neurosym.model.registries import load_language
from neurosym.support.heap import settled_heap


class Workload(NamedTuple):
    """``tokens`` counts the head token."""

    width: int
    heads: int
    tokens: int
    batch: int
    repeats: int = 5


WORKLOADS: Mapping[str, Workload] = {
    "objects": Workload(width=64, heads=4, tokens=11, batch=128),
    "small": Workload(width=256, heads=4, tokens=37, batch=64),
    "regions": Workload(width=768, heads=12, tokens=37, batch=32, repeats=3),
    "paper": Workload(width=768, heads=12, tokens=151, batch=16, repeats=3),
}


class _Job:
    """A tree TMN with the individual library, and a batch with an image for each example."""

    def __init__(
        self, size: Workload, language: Language, programs: Sequence[Program], device: torch.device
    ) -> None:
        width = size.width
        self.network = compose(
            language, features=width, width=width, heads=size.heads, feed_forward=4 * width
        ).to(device)
        self._programs = programs
        self._features = torch.randn(len(programs), size.tokens - 1, size.width).to(device)
        classes = len(self.network.vocabulary.answers)
        self._answers = torch.randint(classes, (len(programs),)).to(device)

    def train(self, *, reference: bool = False) -> None:
        self.network.zero_grad()
        logits = self.network(self._features, self._programs, reference=reference)
        torch.autograd.backward(F.cross_entropy(logits, self._answers))

    @torch.inference_mode()
    def infer(self, *, reference: bool = False) -> torch.Tensor:
        logits: torch.Tensor = self.network(self._features, self._programs, reference=reference)
        return logits

    def metered(self) -> Meter:
        self.network.zero_grad()
        with (meter := Meter()):
            self.train()
        return meter


def measure(size: Workload, device: torch.device, seed: int) -> dict[str, float]:
    torch.manual_seed(seed)
    language = load_language("clevr")
    programs = _generated(language, size.batch, seed)
    job = _Job(size, language, programs, device)
    side = 2048 if device.type == "cpu" else 8192
    left, right, product = torch.randn(3, side, side, device=device)

    meter = job.metered()
    gemm, train, train_reference = _medians(
        [
            partial(torch.mm, left, right, out=product),
            job.train,
            partial(job.train, reference=True),
        ],
        size.repeats,
        device,
    )
    job.network.eval().zero_grad()
    infer, infer_reference = _medians(
        [job.infer, partial(job.infer, reference=True)], size.repeats, device
    )
    weights = sum(each.nbytes for each in job.network.parameters())
    return {
        "train_speedup": train_reference / train,
        "infer_speedup": infer_reference / infer,
        "gemm_fraction": meter.flops / train / (2 * side**3 / gemm),
        "train_seconds": train,
        "train_reference_seconds": train_reference,
        "infer_seconds": infer,
        "infer_reference_seconds": infer_reference,
        "gemm_gflops": 2 * side**3 / gemm / 1e9,
        "peak_memory_mb": (weights + meter.peak_bytes) / 1e6,
        "largest_difference": float((job.infer() - job.infer(reference=True)).abs().max()),
        "steps": sum(map(len, programs)),
    } | size._asdict()


def measure_scaling(device: torch.device, seed: int) -> dict[str, float]:
    """What a training step costs for ten times the batch, or ten times the program length.

    Memory is without the weights.
    """
    language, size, rng = load_language("clevr"), WORKLOADS["objects"], Random(seed)
    pairs = {
        "batch": [_generated(language, count, seed) for count in (32, 320)],
        "length": [[_chain(language, length, rng) for _ in range(32)] for length in (10, 100)],
    }
    ratios = {}
    for name, batches in pairs.items():
        small, large = (_Job(size, language, programs, device) for programs in batches)
        short, long = _medians([small.train, large.train], size.repeats, device)
        ratios[f"{name}_time"] = long / short
        ratios[f"{name}_memory"] = large.metered().peak_bytes / small.metered().peak_bytes
    return ratios


def _medians(
    tasks: Sequence[Callable[[], object]], repeats: int, device: torch.device
) -> list[float]:
    """The tasks take turns, so that a slow minute slows them alike. A first round is not timed."""
    seconds: list[list[float]] = [[] for _ in tasks]
    with settled_heap():
        for _ in range(1 + repeats):
            for task, times in zip(tasks, seconds, strict=True):
                started = time.perf_counter()
                task()
                if device.type != "cpu":
                    torch.accelerator.synchronize(device)
                times.append(time.perf_counter() - started)
    return [statistics.median(times[1:]) for times in seconds]


def _generated(language: Language, count: int, seed: int) -> list[Program]:
    examples = Clevr(questions_per_scene=1).generate(language, "test", seed, count)
    return [example.program for example in examples if example.program]


def _chain(language: Language, length: int, rng: Random) -> Program:
    builder = language.builder()
    objects = builder.call("scene")
    for attribute in rng.choices(list(ATTRIBUTES), k=length - 2):
        objects = builder.call(
            f"filter_{attribute}", objects, arguments=[rng.choice(ATTRIBUTES[attribute])]
        )
    builder.call("count", objects)
    return builder.build()
