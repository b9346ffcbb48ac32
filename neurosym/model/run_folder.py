"""Which checkpoints a run's folder holds: ``run.json`` points at its best and its last."""

from pathlib import Path

import attrs

from neurosym.model.checkpoint import MANIFEST, Checkpoint
from neurosym.support.conversion import convert
from neurosym.support.errors import NeurosymError, located
from neurosym.support.reading import read_versioned

FORMAT_VERSION = 1
POINTERS = "run.json"


@attrs.frozen(kw_only=True)
class Saved:
    step: int
    validation_accuracy: float | None = None

    def folder(self, run: Path) -> Path:
        return run / "checkpoints" / f"step-{self.step:07d}"


@attrs.frozen(kw_only=True)
class Pointers:
    format_version: int = FORMAT_VERSION
    best: Saved | None = None
    last: Saved | None = None


def read_pointers(run: Path) -> Pointers:
    data = read_versioned(run / POINTERS, FORMAT_VERSION)
    with located(run / POINTERS):
        return convert(data, Pointers)


def holds_model(folder: Path) -> bool:
    return (folder / MANIFEST).exists() or (folder / POINTERS).exists()


def open_checkpoint(path: Path) -> Checkpoint:
    """A checkpoint, or the best one of a run, which before any validation is its last."""
    if (path / MANIFEST).exists():
        return Checkpoint.open(path)
    if not holds_model(path):
        found = f"it holds neither {POINTERS} nor {MANIFEST}" if path.is_dir() else "no such folder"
        raise NeurosymError(f"expected a run or a checkpoint: {found}", at=path)
    pointers = read_pointers(path)
    if (saved := pointers.best or pointers.last) is None:
        raise NeurosymError("this run has not saved a checkpoint yet", at=path)
    return Checkpoint.open(saved.folder(path))
