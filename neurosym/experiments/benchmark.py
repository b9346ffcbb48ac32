"""The engine's speed, against the reference executor's in the same run."""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import TypeAlias

import attrs
import torch
import torch.nn.functional as F
from torch import Tensor

from neurosym.engine.network import Network
from neurosym.experiments.metering import Meter
from neurosym.experiments.workloads import Questions, Workload, chains, generated
from neurosym.model.composer import compose
from neurosym.model.config import Precision
from neurosym.model.emulation import emulation, is_emulated
from neurosym.model.precision import autocast, resolved
from neurosym.model.registries import load_language
from neurosym.support.heap import settled_heap
from neurosym.support.progress import progress_bar

Timed: TypeAlias = Callable[[Questions], object]


@attrs.frozen
class _Executor:
    network: Network
    device: torch.device
    precision: Precision = "float32"
    reference: bool = False

    def train(self, batch: Questions) -> None:
        self.network.zero_grad()
        loss = F.cross_entropy(self._logits(batch), batch.answers)
        with emulation(self.device, self.precision):
            torch.autograd.backward(loss)

    @torch.inference_mode()
    def infer(self, batch: Questions) -> Tensor:
        return self._logits(batch)

    def metered(self, batch: Questions) -> Meter:
        self.network.zero_grad()
        with torch.compiler.set_stance("force_eager"), (meter := Meter()):
            self.train(batch)
        return meter

    def _logits(self, batch: Questions) -> Tensor:
        with autocast(self.device, self.precision):
            return self.network(batch.inputs, batch.programs, reference=self.reference).float()


@attrs.frozen(kw_only=True)
class Benchmark:
    """``precision`` and ``compile`` are the engine's. The reference is always eager, in float32."""

    device: torch.device
    seed: int = 0
    precision: Precision = "float32"
    compile: bool = False

    def measure(self, size: Workload, *, quick: bool = False) -> dict[str, float | str]:
        """``quick`` has fewer rounds, and spares the slow count of the reference's operations."""
        if quick:
            size = size._replace(repeats=2, warm_up=min(size.warm_up, 3))
        engine = self._engine(size)
        reference = _Executor(engine.network, self.device, reference=True)
        batches = self._batches(size, engine)
        meter = engine.metered(batches[0])
        plain = {} if quick else {"reference_operations": reference.metered(batches[0]).operations}
        side, product = self._large_product(size, engine.precision)
        for seed in range(size.warm_up):
            engine.train(generated(size, engine.network, -1 - seed, self.device))
        tasks = [product, engine.train, reference.train]
        gemm, train, train_reference = self._seconds("training", tasks, batches)
        engine.network.eval().zero_grad()
        infer, infer_reference = self._seconds(
            "inference", [engine.infer, reference.infer], batches
        )

        steps = [sum(map(len, each.programs)) for each in batches]
        step_flops = [meter.flops * each / steps[0] for each in steps[1:]]
        gemm_flops = 2 * side**3 / statistics.median(gemm)
        weights = sum(each.nbytes for each in engine.network.parameters())
        difference = engine.infer(batches[0]) - reference.infer(batches[0])
        return {
            "train_speedup": _ratio(train_reference, train),
            "infer_speedup": _ratio(infer_reference, infer),
            "gemm_fraction": _ratio(step_flops, train) / gemm_flops,
            "train_seconds": statistics.median(train),
            "train_reference_seconds": statistics.median(train_reference),
            "infer_seconds": statistics.median(infer),
            "infer_reference_seconds": statistics.median(infer_reference),
            "gemm_gflops": gemm_flops / 1e9,
            "operations": meter.operations,
            **plain,
            "peak_memory_mb": (weights + meter.peak_bytes) / 1e6,
            "largest_difference": float(difference.abs().max()),
            "steps": steps[0],
            "precision": engine.precision,
            **size._asdict(),
        }

    def measure_scaling(self, size: Workload) -> dict[str, float]:
        """What a training step costs for ten times the batch, or ten times the program length.

        Memory is without the weights.
        """
        engine, rng = self._engine(size), Random(self.seed)
        made = partial(generated, network=engine.network, seed=self.seed, device=self.device)
        base = made(size._replace(batch=32))
        pairs = {
            "batch": [base, made(size._replace(batch=320))],
            "length": [chains(base, engine.network.language, each, rng) for each in (10, 100)],
        }
        ratios = {}
        for name, (small, large) in pairs.items():
            (seconds,) = self._seconds(
                name, [engine.train], [large] + [small, large] * size.repeats
            )
            ratios[f"{name}_time"] = _ratio(seconds[1::2], seconds[::2])
            least, most = (engine.metered(each).peak_bytes for each in (small, large))
            ratios[f"{name}_memory"] = most / least
        return ratios

    def step_seconds(self, size: Workload) -> float:
        """The time of a whole training step of the engine, with Adam's update."""
        engine = self._engine(size)
        adam = torch.optim.AdamW(engine.network.parameters(), fused=True)
        tasks: list[Timed] = [engine.train, lambda _: adam.step()]
        return sum(
            map(statistics.median, self._seconds("steps", tasks, self._batches(size, engine)))
        )

    def _batches(self, size: Workload, engine: _Executor) -> list[Questions]:
        """One for each round, so that no cache knows more than it would in a real job."""
        seeds = range(self.seed, self.seed + 1 + size.repeats)
        return [generated(size, engine.network, seed, self.device) for seed in seeds]

    def _engine(self, size: Workload) -> _Executor:
        """A tree TMN with the individual library."""
        torch.manual_seed(self.seed)
        clevr, width = load_language("clevr"), size.width
        network = compose(
            clevr, features=width, width=width, heads=size.heads, feed_forward=4 * width
        ).to(self.device)
        if self.compile:
            network.compile()
        return _Executor(network, self.device, resolved(self.precision, [network], self.device))

    def _large_product(self, size: Workload, precision: Precision) -> tuple[int, Timed]:
        side = min(32 * size.width, 2048) if self.device.type == "cpu" else 8192
        dtype = torch.float32 if is_emulated(self.device, precision) else getattr(torch, precision)
        left, right, product = torch.randn(3, side, side).to(self.device, dtype)
        return side, lambda _: torch.mm(left, right, out=product)

    def _seconds(
        self, what: str, tasks: Sequence[Timed], batches: Sequence[Questions]
    ) -> list[list[float]]:
        """The tasks take turns, so that a slow minute slows them alike. A first round warms up."""
        seconds: list[list[float]] = [[] for _ in tasks]
        with settled_heap(), progress_bar() as bar:
            for batch in bar.track(batches, description=what):
                for task, times in zip(tasks, seconds, strict=True):
                    started = time.perf_counter()
                    task(batch)
                    if self.device.type != "cpu":
                        torch.accelerator.synchronize(self.device)
                    times.append(time.perf_counter() - started)
        return [times[1:] for times in seconds]


def _ratio(numerators: Sequence[float], denominators: Sequence[float]) -> float:
    return statistics.median(a / b for a, b in zip(numerators, denominators, strict=True))
