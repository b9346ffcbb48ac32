"""A run's folder: its metrics, its checkpoints, and ``run.json``, which points at two of them."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

import attrs
from torch import Tensor

from neurosym.support.conversion import convert
from neurosym.support.errors import NeurosymError, located
from neurosym.support.reading import read_versioned
from neurosym.support.writing import replacing_file, write_errors, write_json
from neurosym.training.checkpoint import MANIFEST, Checkpoint, write_checkpoint

FORMAT_VERSION = 1
POINTERS = "run.json"


@attrs.frozen(kw_only=True)
class Saved:
    step: int
    validation_accuracy: float


@attrs.frozen(kw_only=True)
class Pointers:
    format_version: int = FORMAT_VERSION
    best: Saved | None = None
    last: Saved | None = None


class Run:
    """A save writes a new folder and then renames one file, so a crash leaves the old state."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pointers = Pointers()
        self._metrics = folder / "metrics.jsonl"
        if self.exists:
            data = read_versioned(folder / POINTERS, FORMAT_VERSION)
            with located(folder / POINTERS):
                self.pointers = convert(data, Pointers)

    @property
    def exists(self) -> bool:
        return (self.folder / POINTERS).is_file()

    @property
    def step(self) -> int:
        return self.pointers.last.step if self.pointers.last else 0

    def checkpoint(self, saved: Saved | None) -> Checkpoint:
        if saved is None:
            raise NeurosymError("this run has not saved a checkpoint yet", at=self.folder)
        return Checkpoint.open(self._path(saved))

    def begin(self) -> None:
        """Create the folder, or drop what an interrupted run wrote after its last save."""
        write_json(self.folder / POINTERS, attrs.asdict(self.pointers))
        self._prune()
        lines = self._metrics.read_text().splitlines(True) if self._metrics.exists() else []
        with replacing_file(self._metrics) as file:
            whole = (line for line in lines if line.endswith("}\n"))
            file.writelines(line for line in whole if json.loads(line)["step"] <= self.step)

    def log(self, step: int, **metrics: float) -> None:
        with write_errors(self._metrics), self._metrics.open("a") as file:
            file.write(json.dumps({"step": step, **metrics}) + "\n")

    def save(
        self,
        saved: Saved,
        description: Mapping[str, object],
        parts: Mapping[str, Mapping[str, Tensor]],
    ) -> None:
        write_checkpoint(self._path(saved), {**attrs.asdict(saved), **description}, parts)
        best = self.pointers.best
        if best is None or saved.validation_accuracy >= best.validation_accuracy:
            best = saved
        self.pointers = Pointers(best=best, last=saved)
        write_json(self.folder / POINTERS, attrs.asdict(self.pointers))
        self._prune()

    def _path(self, saved: Saved) -> Path:
        return self.folder / "checkpoints" / f"step-{saved.step:07d}"

    def _prune(self) -> None:
        kept = {self._path(each) for each in (self.pointers.best, self.pointers.last) if each}
        for pattern in ("step-" + "[0-9]" * 7, ".step-*.partial"):
            for path in set((self.folder / "checkpoints").glob(pattern)) - kept:
                shutil.rmtree(path, ignore_errors=True)


def holds_model(folder: Path) -> bool:
    return (folder / MANIFEST).exists() or (folder / POINTERS).exists()


def open_checkpoint(path: Path) -> Checkpoint:
    """A checkpoint, or the best one of a run."""
    if (path / MANIFEST).exists():
        return Checkpoint.open(path)
    if (run := Run(path)).exists:
        return run.checkpoint(run.pointers.best)
    found = f"it holds neither {POINTERS} nor {MANIFEST}" if path.is_dir() else "no such folder"
    raise NeurosymError(f"expected a run or a checkpoint: {found}", at=path)
