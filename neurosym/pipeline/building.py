"""From a config to a model with fresh weights."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import attrs
import torch

from neurosym.data.batching import Preparer, collate
from neurosym.data.domain import Domain
from neurosym.data.examples import Example
from neurosym.data.features.store import FeatureStore
from neurosym.engine.blueprint import Part
from neurosym.engine.library import read_library
from neurosym.engine.network import Inputs, Network
from neurosym.engine.vocabulary import Vocabulary
from neurosym.language.language import Language
from neurosym.language.parsers import split_words
from neurosym.language.program import Program
from neurosym.nn.encoders import Detector, Encoder
from neurosym.pipeline.composer import compose
from neurosym.pipeline.config import TrainConfig
from neurosym.pipeline.model import Model, ModelSpec
from neurosym.pipeline.registries import Registries, load_language
from neurosym.support.conversion import Setting, convert
from neurosym.support.errors import NeurosymError, located
from neurosym.support.reading import read_text
from neurosym.support.registry import Registry
from neurosym.support.resources import find
from neurosym.support.settings import construct, declared_settings, resolve_settings

T = TypeVar("T")


class ModelBuilder:
    """Makes first the parts that reading the data needs, and then, given the data, the rest."""

    def __init__(self, config: TrainConfig, registries: Registries) -> None:
        self._config = config
        self._registries = registries
        self.language: Language = load_language(config.language, registries=registries)
        if (
            config.task is not None
            and config.domain_settings.get("task", config.task) != config.task
        ):
            raise NeurosymError("give the task with --task, not among the domain's settings")
        task = {} if config.task is None else {"task": config.task}
        self.domain: Domain
        self.domain, self._domain_part = make_part(
            registries.domains,
            config.domain or self.language.spec.domain,
            config.domain_settings | task,
        )
        encoder, settings = config.encoder, config.encoder_settings
        if config.features:
            encoder, settings = "features", {"provenance": FeatureStore(config.features).provenance}
        self.encoder: Encoder
        self.encoder, self._encoder_part = make_part(registries.encoders, encoder, settings)
        if config.supervision == "objects" and not isinstance(self.encoder, Detector):
            raise NeurosymError("supervision by objects trains a detector; give --encoder detector")
        self._routine = self._read_routine()

    def preparer(self, examples: Sequence[Example], known: Vocabulary) -> Preparer:
        """Its vocabulary is ``known``, then the language's entries, then those of the examples."""
        schema = self.language.schema
        programs = {example.program or self._routine for example in examples} - {None}
        steps = {step for program in programs if program for step in program.steps}
        words = {each for step in steps for each in step.arguments if isinstance(each, str)}
        if self._config.text == "question":
            words.update(*(split_words(example.question or "") for example in examples))
        elif self._config.text:
            words.update(schema.operations)
        answers = {
            example.answer
            for example in examples
            if example.answer is not None
            and (program := example.program or self._routine)
            and not schema.types[program.result_type].values
        }
        return Preparer(
            domain=self.domain,
            schema=schema,
            vocabulary=known.extended(
                schema, words=sorted(words), answers=[*self.domain.answers, *sorted(answers)]
            ),
            image_size=self.encoder.image_size,
            detects=isinstance(self.encoder, Detector),
            stored=self.encoder.provenance is not None,
            routine=self._routine,
            text=self._config.text,
            supervision=self._config.supervision,
        )

    @torch.no_grad()
    def build(self, prepare: Preparer, sample: Example) -> Model:
        """``sample`` shows how large the features are, and gives lazy layers their shapes."""
        config = self._config
        batch = collate([attrs.evolve(prepare, supervision=None)(sample)])
        encoded = batch.encoded(self.encoder.eval())
        settings = dict(config.settings)
        if "features" in encoded and self._stem_takes("features"):
            settings["features"] = encoded["features"].shape[-1]
        network = compose(
            self.language,
            config.library,
            structure=config.structure,
            vocabulary=prepare.vocabulary,
            operations={step.operation for step in self._routine.steps} if self._routine else None,
            registries=self._registries,
            **settings,
        )
        with located(sample.place):
            _rehearse(network, encoded, batch.programs)
        spec = ModelSpec(
            language=self.language.spec,
            domain=self._domain_part,
            encoder=self._encoder_part,
            network=network.blueprint,
            routine=None if self._routine is None else str(self._routine),
            text=config.text,
        )
        return Model(spec, self.domain, self.encoder, network)

    def _stem_takes(self, setting: str) -> bool:
        stem = read_library(self._config.library, self._registries.libraries).stem
        return stem is not None and setting in declared_settings(self._registries.kinds[stem])

    def _read_routine(self) -> Program | None:
        if self._config.routine is None:
            return None
        path = find(self._config.routine, self._registries.routines)
        text = read_text(path)
        with located(path):
            parameters = convert(self._config.parameters, dict[str, int])
            decided = self.domain.routine_parameters()
            if clash := decided.keys() & parameters.keys():
                raise NeurosymError(f"the data decides the parameter {min(clash)}; do not set it")
            return self.language.parse(text, {**decided, **parameters})


def _rehearse(network: Network, inputs: Inputs, programs: Sequence[Program]) -> None:
    """Types say nothing of sizes, so a well-typed routine or a setting may still not fit."""
    try:
        network.eval()(inputs, programs)
    except (RuntimeError, IndexError, TypeError, AssertionError) as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = [each for each in frames if "torch" not in Path(each.filename).parts][-1]
        notes = "".join(f"\n{note}" for note in getattr(error, "__notes__", ()))
        place = f"{frame.filename}, line {frame.lineno}"
        raise NeurosymError(f"the model cannot run: {error}{notes} ({place})") from error


def make_part(
    registry: Registry[Callable[..., T]], name: str, settings: Mapping[str, Setting], *args: object
) -> tuple[T, Part]:
    constructor = registry[name]
    with located(f"{registry.noun} {name}"):
        made = construct(constructor, settings, *args)
    return made, Part(kind=name, settings=resolve_settings(constructor, settings))
