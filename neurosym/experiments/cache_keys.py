"""Names for runs, stores and cells, which change with anything that decides them."""

import functools
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import attrs

from neurosym.data.digests import path_digest
from neurosym.engine.blueprint import Part
from neurosym.engine.library import read_library
from neurosym.language.loading import read_language
from neurosym.model.config import TrainConfig
from neurosym.model.experiment import Cell, ModelSource
from neurosym.model.loading import find_checkpoint
from neurosym.model.registries import Registries
from neurosym.support.conversion import plain
from neurosym.support.resources import find

_MODEL_SETTINGS = "teacher", "from"


class CacheKeys:
    """Each covers the settings, the files that they name, and the code of the plug-ins used."""

    def __init__(self, registries: Registries, callbacks: object) -> None:
        self._registries, self._callbacks = registries, callbacks
        self._path_digest = functools.cache(path_digest)

    def of_run(self, config: TrainConfig, start: Path | None) -> str:
        return self._key([self._model(config), start and start.name])

    def of_store(self, images: Path, encoder: Part) -> str:
        return self._key([images.resolve(), self._path_digest(images), plain(encoder)])

    def of_cell(self, cell: Cell, seed: int) -> str:
        models = [self._model(each) for each in (cell.model, cell.pretraining, cell.detector)]
        test = attrs.asdict(cell.test)
        return self._key([models, seed, test, self._files(test), cell.executor, cell.from_text])

    def _model(self, model: ModelSource | None) -> object:
        if not isinstance(model, TrainConfig):
            return model and find_checkpoint(model, self._registries).manifest
        # Without the defaults, so that a field that a later release adds changes nothing.
        usual, known = attrs.asdict(TrainConfig()), self._registries
        fields = {key: value for key, value in attrs.asdict(model).items() if value != usual[key]}
        fields.pop("workers", None)  # it decides nothing
        settings = {**model.supervision_settings, **model.parser_settings}
        others = (Path(str(settings[key])) for key in _MODEL_SETTINGS if key in settings)
        return [
            fields,
            self._files({**fields, "init_from": None}),
            plain(read_library(model.library, known.libraries)),
            plain(read_language(model.language, known.languages)),
            model.routine and self._path_digest(find(known.routines, model.routine)),
            [self._model(each) for each in (model.init_from, *others)],
            self._callbacks,
        ]

    def _files(self, fields: Mapping[str, object]) -> list[str]:
        """A setting is text even if it is a path, as a folder of glyphs is."""
        paths = [each for each in _leaves(fields) if isinstance(each, Path)]
        settings = _leaves([each for key, each in fields.items() if key.endswith("settings")])
        paths += [Path(each) for each in settings if isinstance(each, str) and os.path.exists(each)]  # noqa: PTH110
        return list(map(self._path_digest, paths))

    def _key(self, facts: object) -> str:
        names = (each for each in _leaves(facts) if isinstance(each, str))
        return digest([facts, list(map(self._path_digest, self._registries.code_behind(names)))])


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()[:12]


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(each)
    else:
        yield value
