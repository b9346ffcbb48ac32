"""The unit of an experiment: train one model, and score it on one test set, at most once."""

import hashlib
import json
import re
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

import attrs

from neurosym.data.examples import Example, Invalid
from neurosym.data.images import list_images
from neurosym.pipeline.config import TrainConfig
from neurosym.pipeline.loading import load
from neurosym.pipeline.model import Model
from neurosym.pipeline.registries import Registries
from neurosym.pipeline.trainer import train
from neurosym.support.conversion import Setting, convert, plain
from neurosym.support.errors import NeurosymError, located
from neurosym.support.progress import log
from neurosym.support.reading import read_versioned
from neurosym.support.settings import construct
from neurosym.support.writing import write_json
from neurosym.training.run import Run

FORMAT_VERSION = 1


@attrs.frozen(kw_only=True)
class Test:
    """A test set: generated, with ``changes`` to the domain's settings, or else ``images``."""

    size: int
    changes: Mapping[str, Setting] = attrs.field(factory=dict, hash=False)
    images: Path | None = None
    even_only: bool = False


@attrs.frozen(kw_only=True)
class Cell:
    """Its model is trained by ``config``, from the weights that ``pretraining`` ends with."""

    row: str
    column: str
    config: TrainConfig
    test: Test
    pretraining: TrainConfig | None = None


@attrs.frozen(kw_only=True)
class Result:
    """``seconds`` is the time to train and test; a model that is already trained takes less."""

    format_version: int = FORMAT_VERSION
    accuracy: float
    examples: int
    seed: int
    seconds: float
    run: str


@attrs.frozen
class Workbench:
    """A folder of runs and results, which cells and tables share. Both are named by content."""

    folder: Path
    device: str | None
    registries: Registries

    def measure(self, cell: Cell) -> Result:
        identity = _identity(cell.config), cell.pretraining and _identity(cell.pretraining)
        images = (
            [_contents(each) for each in list_images(cell.test.images)] if cell.test.images else []
        )
        path = self.folder / "cells" / f"{_digest([identity, plain(cell.test), *images])}.json"
        if path.exists():
            data = read_versioned(path, FORMAT_VERSION)
            with located(path):
                return convert(data, Result)

        log(f"{cell.row}, {cell.column}, seed {cell.config.seed}")
        started = time.perf_counter()
        start = self._trained(cell.pretraining) if cell.pretraining else None
        run = self._trained(cell.config, start)
        model = load(run, device=self.device, registries=self.registries)
        part = model.spec.domain
        settings = {**part.settings, **cell.test.changes}
        model.domain = construct(self.registries.domains[part.kind], settings)
        scores = model.evaluate(_test_examples(model, cell))
        if scores.errors:
            raise NeurosymError(scores.errors[0])
        result = Result(
            accuracy=scores.accuracy,
            examples=scores.overall.total,
            seed=cell.config.seed,
            seconds=round(time.perf_counter() - started, 1),
            run=run.name,
        )
        write_json(path, plain(result))
        return result

    def _trained(self, config: TrainConfig, start: Path | None = None) -> Path:
        words = Path(config.routine or config.library).stem, config.task or ""
        label = re.sub(r"[^\w-]+", "_", "-".join(words))
        run = self.folder / "runs" / f"{label}-{_digest([_identity(config), start and start.name])}"
        if (state := Run(run)).step < config.steps or state.score_pending:
            config = attrs.evolve(config, init_from=start)
            train(config, run, resume=True, device=self.device, registries=self.registries)
        return run


def _test_examples(model: Model, cell: Cell) -> Iterable[Example | Invalid]:
    if cell.test.images is None:
        return model.domain.generate(model.language, "test", cell.config.seed, cell.test.size)
    examples = model.read(images=cell.test.images)
    if not cell.test.even_only:
        return examples
    return (each for each in examples if re.search(r"[02468]\.\w+$", each.id))


def _identity(config: TrainConfig) -> dict[str, object]:
    """The fields that differ from the defaults, and the text of a user's routine or library."""
    usual = attrs.asdict(TrainConfig())
    fields = {name: value for name, value in attrs.asdict(config).items() if value != usual[name]}
    files = [Path(name) for name in (config.routine, config.library) if name]
    return fields | {str(path): _contents(path) for path in files if path.is_file()}


def _contents(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()[:12]
