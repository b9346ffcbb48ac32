"""From a config to a model with fresh weights."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import attrs
import torch

from neurosym.data.batching import Preprocessor, collate
from neurosym.data.domain import Domain
from neurosym.data.examples import Example
from neurosym.data.features.store import FeatureStore
from neurosym.data.modality import Modality
from neurosym.engine.blueprint import Part
from neurosym.engine.library import read_library
from neurosym.engine.network import Inputs, Network
from neurosym.engine.vocabulary import Vocabulary
from neurosym.language.language import Language
from neurosym.language.parsers import split_words
from neurosym.language.program import Program
from neurosym.model.composer import compose
from neurosym.model.config import TrainConfig
from neurosym.model.model import Model
from neurosym.model.parts import ModelSpec
from neurosym.model.registries import Registries, load_language
from neurosym.nn.encoders import Encoder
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
        self._routine = self._read_routine()

    def preprocessor(self, examples: Sequence[Example], known: Vocabulary) -> Preprocessor:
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
        return Preprocessor(
            domain=self.domain,
            language=self.language,
            vocabulary=known.extended(
                schema, words=sorted(words), answers=[*self.domain.answers, *sorted(answers)]
            ),
            modality=Modality.of(self.encoder),
            routine=self._routine,
            text=self._config.text,
        )

    @torch.no_grad()
    def build(self, preprocessor: Preprocessor, sample: Example) -> Model:
        """``sample`` shows how large the features are, and gives lazy layers their shapes."""
        config = self._config
        batch = collate([preprocessor(sample)])
        encoded = batch.encoded(self.encoder.eval())
        settings = dict(config.settings)
        if "features" in encoded and self._stem_takes("features"):
            settings["features"] = encoded["features"].shape[-1]
        network = compose(
            self.language,
            config.library,
            structure=config.structure,
            vocabulary=preprocessor.vocabulary,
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
        path = find(self._registries.routines, self._config.routine)
        text = read_text(path)
        with located(path):
            parameters = convert(self._config.parameters, dict[str, int])
            decided = self.domain.routine_parameters()
            if clash := decided.keys() & parameters.keys():
                raise NeurosymError(f"the data decides the parameter {min(clash)}; do not set it")
            return self.language.parse(text, {**decided, **parameters})


def with_new_parser(
    model: Model,
    settings: Mapping[str, Setting],
    examples: Sequence[Example],
    registries: Registries,
) -> Model:
    steps = {step for each in examples if each.program for step in each.program.steps}
    seen: dict[str, Setting] = {
        "words": sorted({word for each in examples for word in split_words(each.question or "")}),
        "arguments": sorted({str(argument) for step in steps for argument in step.arguments}),
    }
    parser, part = make_part(registries.parsers, "sequence", {**seen, **settings}, model.language)
    spec = attrs.evolve(model.spec, parser=part)
    return Model(spec, model.domain, model.encoder, model.network, parser)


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
