"""A folder of runs and scores, named by their content so that none is made twice."""

import functools
import logging
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import attrs

from neurosym.data.examples import Example, Invalid
from neurosym.data.features.building import build_store
from neurosym.data.images import list_images
from neurosym.data.metrics import Scores
from neurosym.engine.blueprint import Part
from neurosym.experiments.cache_keys import CacheKeys, digest
from neurosym.extraction.image_features import EncodedImages, Encoding
from neurosym.model.building import make_part
from neurosym.model.config import TrainConfig
from neurosym.model.devices import choose_device
from neurosym.model.experiment import Cell, ModelSource, TableFlags
from neurosym.model.loading import load
from neurosym.model.model import Model
from neurosym.model.registries import Registries, make_callbacks
from neurosym.nn.encoders import Encoder
from neurosym.support.conversion import Setting, convert, plain
from neurosym.support.errors import NeurosymError, first_few, located
from neurosym.support.locking import IN_USE, locked
from neurosym.support.reading import read_versioned
from neurosym.support.settings import construct, declared_settings
from neurosym.support.writing import write_json
from neurosym.training.run import Run
from neurosym.training.train import train

logger = logging.getLogger(__name__)
FORMAT_VERSION = 1
LOCKS = ".locks"
_DONE = "done"  # marks a run as finished, even if a callback stopped it early


@attrs.frozen(kw_only=True)
class Result:
    """``seconds`` is the time to train and test; a model that is already trained takes less."""

    format_version: int = FORMAT_VERSION
    accuracy: float
    by_type: dict[str, float]
    examples: int
    seed: int
    seconds: float
    run: str


@attrs.frozen
class RunCache:
    """Each run gets its own callbacks. They may stop it, so they are part of its name."""

    folder: Path
    device: str | None
    registries: Registries
    callbacks: Sequence[str] = ()
    callback_settings: Mapping[str, Setting] = attrs.field(factory=dict)

    @functools.cached_property
    def _keys(self) -> CacheKeys:
        return CacheKeys(self.registries, (self.callbacks, self.callback_settings))

    def claimed(self, table: str, flags: TableFlags) -> AbstractContextManager[None]:
        """Commands may share the folder, unless they ask for the very same cells."""
        lock = self.folder / LOCKS / digest([table, plain(flags), self.callbacks])
        return locked(self.folder, refusal=IN_USE, lock=lock)

    def measure(self, cell: Cell, seed: int, progress: str) -> Result:
        """``seed`` draws a generated test set."""
        path = self.folder / "cells" / f"{self._keys.of_cell(cell, seed)}.json"
        if path.exists():
            data = read_versioned(path, FORMAT_VERSION)
            with located(path):
                return convert(data, Result)

        logger.info(f"{progress}: {cell.row}, {cell.column}, seed {seed}")
        started = time.perf_counter()
        run = self._run_of(cell)
        scores = self._score(self._load(run), cell, seed)
        if scores.errors and not (cell.errors_are_wrong and scores.overall.correct):
            raise NeurosymError(scores.errors[0], at=cell.row)
        if scores.errors:
            logger.warning(f"these count as wrong:\n{first_few(scores.errors)}")
        result = Result(
            accuracy=scores.accuracy,
            by_type={name: tally.accuracy for name, tally in scores.by_type.items()},
            examples=scores.overall.total,
            seed=seed,
            seconds=round(time.perf_counter() - started, 1),
            run=run.name,
        )
        write_json(path, plain(result))
        return result

    def model_of(self, cell: Cell) -> Model:
        return self._load(self._run_of(cell))

    def _run_of(self, cell: Cell) -> Path:
        start = self._trained(cell.pretraining) if cell.pretraining else None
        return self._trained(cell.model, start)

    def _score(self, model: Model, cell: Cell, seed: int) -> Scores:
        if cell.detector and model.preprocessor.modality.kind != "images":
            model.encoder = self._load(self._trained(cell.detector)).encoder
        domain = self.registries.domains[model.spec.domain.kind]
        settings = {**model.spec.domain.settings, **cell.test.changes}
        if "images" in declared_settings(domain):
            settings["images"] = model.preprocessor.modality.kind == "images"
        model.domain = construct(domain, settings)
        return model.evaluate(self._examples(model, cell, seed), executor=cell.executor)

    def _examples(self, model: Model, cell: Cell, seed: int) -> Iterable[Example | Invalid]:
        test = cell.test
        if (files := test.files) is None:
            return model.domain.generate(model.language, "test", seed, test.size)
        features = files.features
        if files.images and not features and cell.executor == "neural":
            features = self._stored(files.images, model.encoder, model.spec.encoder)
        examples = model.read(
            files.questions,
            scenes=files.scenes,
            images=files.images,
            features=features,
            from_text=cell.from_text,
            executor=cell.executor,
        )
        if not test.even_only:
            return examples
        return (each for each in examples if re.search(r"[02468]\.\w+$", each.id))

    def _on_stored_features(self, config: TrainConfig) -> TrainConfig:
        if config.images is None or config.features:
            return config
        encoder, part = make_part(self.registries.encoders, config.encoder, config.encoder_settings)
        if encoder.frozen:
            encoder.fetch_weights()
        return attrs.evolve(config, features=self._stored(config.images, encoder, part))

    def _stored(self, images: Path, encoder: Encoder, part: Part) -> Path | None:
        """A frozen encoder runs once over a folder, for all the runs and the tests."""
        if not encoder.frozen:
            return None
        store = self.folder / "features" / self._keys.of_store(images, part)
        with locked(store, lock=self.folder / LOCKS / store.name):
            encoding = Encoding(encoder, part, choose_device(self.device), "auto", batch_size=1)
            build_store(EncodedImages(images, list_images(images), encoding), store)
        return store

    def _load(self, run: Path) -> Model:
        return load(run, device=self.device, registries=self.registries)

    def _trained(self, model: ModelSource, start: Path | None = None) -> Path:
        if isinstance(model, Path):
            return model
        words = Path(model.routine or model.library).stem, model.task or ""
        label = re.sub(r"[^\w-]+", "_", "-".join(filter(None, words)))
        name = f"{label}-{self._keys.of_run(model, start)}"
        run = self.folder / "runs" / name
        # A command beside this one may need the same run.
        with locked(run, lock=self.folder / LOCKS / name):
            state, done = Run(run), run / _DONE
            if (state.step < model.steps or state.score_pending) and not done.exists():
                train(
                    attrs.evolve(
                        self._on_stored_features(model), init_from=start or model.init_from
                    ),
                    run,
                    resume=True,
                    device=self.device,
                    registries=self.registries,
                    callbacks=make_callbacks(
                        self.registries, self.callbacks, self.callback_settings
                    ),
                )
                done.touch()
        return run
