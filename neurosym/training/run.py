"""A run's folder: its metrics, its checkpoints, and ``run.json``, which points at two of them."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

import attrs
from torch import Tensor, nn

from neurosym.model.checkpoint import Checkpoint, write_checkpoint
from neurosym.model.run_folder import POINTERS, Pointers, Saved, read_pointers
from neurosym.support.writing import DRAFTS, replacing_file, write_errors, write_json


class Run:
    """A save writes a new folder and then renames one file, so a crash leaves the old state.

    Of the processes that share a run, one ``writes``, and the others only keep count.
    """

    def __init__(self, folder: Path, *, writes: bool = True) -> None:
        self.folder, self._writes = folder, writes
        self.pointers = read_pointers(folder) if self.exists else Pointers()
        self._metrics = folder / "metrics.jsonl"

    @property
    def exists(self) -> bool:
        return (self.folder / POINTERS).is_file()

    @property
    def step(self) -> int:
        return self.pointers.last.step if self.pointers.last else 0

    @property
    def score_pending(self) -> bool:
        return self.pointers.last is not None and self.pointers.last.validation_accuracy is None

    def last_checkpoint(self) -> Checkpoint:
        return Checkpoint.open(Saved(step=self.step).folder(self.folder))

    def begin(self) -> None:
        """Create the folder, or drop what an interrupted run wrote after its last save."""
        self._point(self.pointers)
        if not self._writes:
            return
        lines = self._metrics.read_text().splitlines(True) if self._metrics.exists() else []
        with replacing_file(self._metrics) as file:
            file.writelines(line for line in lines if line.endswith("}\n") and self._stands(line))

    def log(self, step: int, **metrics: float) -> None:
        if self._writes:
            with write_errors(self._metrics), self._metrics.open("a") as file:
                file.write(json.dumps({"step": step, **metrics}) + "\n")

    def save(
        self,
        step: int,
        description: Mapping[str, object],
        parts: Mapping[str, nn.Module | Mapping[str, Tensor]],
    ) -> None:
        saved = Saved(step=step)
        if self._writes:
            write_checkpoint(saved.folder(self.folder), {"step": step, **description}, parts)
        self._point(Pointers(best=self.pointers.best, last=saved))

    def score(self, step: int, accuracy: float) -> None:
        """Record the last checkpoint's validation accuracy."""
        self.log(step, validation_accuracy=accuracy)
        best, saved = self.pointers.best, Saved(step=step, validation_accuracy=accuracy)
        beaten = best is None or accuracy >= (best.validation_accuracy or 0)
        self._point(Pointers(best=saved if beaten else best, last=saved))

    def _point(self, pointers: Pointers) -> None:
        if self._writes:
            write_json(self.folder / POINTERS, attrs.asdict(pointers))
        self.pointers = pointers
        if self._writes:
            self._prune()

    def _stands(self, line: str) -> bool:
        metrics = json.loads(line)
        unscored = "validation_accuracy" in metrics and self.score_pending
        return bool(metrics["step"] <= self.step - unscored)

    def _prune(self) -> None:
        kept = {
            each.folder(self.folder) for each in (self.pointers.best, self.pointers.last) if each
        }
        for pattern in ("step-" + "[0-9]" * 7, DRAFTS):
            for path in set((self.folder / "checkpoints").glob(pattern)) - kept:
                shutil.rmtree(path, ignore_errors=True)
        for path in self.folder.glob(DRAFTS):
            path.unlink()
