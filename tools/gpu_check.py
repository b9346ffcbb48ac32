"""Try everything that a GPU could get wrong, and write the manual's page of its figures.

    python tools/gpu_check.py --device cuda

Every stage runs, even after one has failed. On the CPU it is a rehearsal, at a tiny size.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import attrs
import torch
import tyro

import neurosym as ns
from neurosym.experiments.benchmark import Benchmark
from neurosym.experiments.workloads import WORKLOADS, Workload
from neurosym.model.config import Precision
from neurosym.model.devices import choose_device

ROOT = Path(__file__).parents[1]
PRECISIONS: tuple[Precision, ...] = "float32", "bfloat16"
COLUMNS = {
    "precision": "{precision}",
    "training, times as fast": "{train_speedup:.2f}",
    "inference": "{infer_speedup:.2f}",
    "seconds a training step": "{train_seconds:.3f}",
    "`gemm_fraction`": "{gemm_fraction:.2f}",
    "peak memory, MB": "{peak_memory_mb:,.0f}",
}


@attrs.frozen
class Check:
    """Each stage raises if it fails, and otherwise gives its part of the page."""

    device: torch.device

    @property
    def rehearsing(self) -> bool:
        return self.device.type == "cpu"

    def comparison(self) -> str:
        tests = [sys.executable, "-m", "pytest", "-q", "-m", "gpu", f"--gpu={self.device}", "tests"]
        subprocess.run(tests, cwd=ROOT, check=True)
        return "The tests marked `gpu`, which compare every family of model with the CPU, passed."

    def training(self) -> str:
        sentences = []
        for preset, task in ("clevr-demo", None), ("mareo-svrt", "2"):
            changes = {"precision": "bfloat16", "steps": 300, "log_every": 20, "workers": 0}
            if self.rehearsing:
                changes |= {"steps": 24, "log_every": 8, "batch_size": 8, "validation_size": 8}
                changes |= {"domain_settings": {"samples": 8} if task else {}}
            with tempfile.TemporaryDirectory() as run:
                ns.train(
                    ns.load_config(preset, task=task).updated(changes), run, device=self.device
                )
                lines = map(json.loads, Path(run, "metrics.jsonl").read_text().splitlines())
                first, *_, last = (each["loss"] for each in lines if "loss" in each)
            sentences.append(f"The loss of `{preset}` went from {first:.2f} to {last:.2f}.")
            if last > 0.8 * first:
                raise RuntimeError(f"it did not learn: {sentences[-1]}")
        return (
            f"Two presets trained for {changes['steps']} steps in bfloat16. {' '.join(sentences)}"
        )

    def benchmark(self) -> str:
        lines = [["workload", *COLUMNS], ["---", "---", *["---:"] * (len(COLUMNS) - 1)]]
        for name, size in WORKLOADS.items():
            for precision in PRECISIONS:
                figures = self._benchmark(precision).measure(self._sized(size))
                if precision == "float32" and float(figures["largest_difference"]) > 1e-3:
                    raise RuntimeError(f"the executors differ on {name}: {figures}")
                lines.append(
                    [f"`{name}`", *(each.format_map(figures) for each in COLUMNS.values())]
                )
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def twenty_epochs(self) -> str:
        paper = ns.load_config("clevr-paper")
        size = self._sized(WORKLOADS["paper"]._replace(batch=paper.batch_size))
        hours = self._benchmark("bfloat16").step_seconds(size) * paper.steps / 3600
        return (
            f"The TMN paper's 20 epochs on CLEVR, at a batch of {size.batch} and a width of "
            f"{size.width}, would take {hours:.1f} hours in bfloat16, without the loading of data."
        )

    def _benchmark(self, precision: Precision) -> Benchmark:
        return Benchmark(device=self.device, precision=precision)

    def _sized(self, size: Workload) -> Workload:
        tiny = size._replace(width=24, batch=2, repeats=1, warm_up=1)
        return tiny if self.rehearsing else size._replace(repeats=3)


def main(device: str = "cuda") -> int:
    os.environ["HF_HUB_OFFLINE"] = "1"
    check, parts, failed = Check(choose_device(device)), [], []
    stages: list[Callable[[], str]] = [check.comparison, check.training, check.benchmark]
    for stage in (*stages, check.twenty_epochs):
        started = time.perf_counter()
        try:
            parts.append(stage())
        except Exception:
            traceback.print_exc()
            failed.append(stage.__name__)
        print(f"{stage.__name__}: {time.perf_counter() - started:.0f} s", file=sys.stderr)

    name = torch.cuda.get_device_name(check.device) if check.device.type == "cuda" else device
    method = (
        f"`make gpu-check` wrote this page, on {name} with torch {torch.__version__} and seed 0."
    )
    page = "\n\n".join(["# Results on a GPU", method, *parts]) + "\n"
    print(page)
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    elif not check.rehearsing:
        (ROOT / "docs/results/gpu.md").write_text(page)
    return bool(failed)


if __name__ == "__main__":
    try:
        sys.exit(tyro.cli(main))
    except ns.NeurosymError as error:
        sys.exit(f"error: {error}")
