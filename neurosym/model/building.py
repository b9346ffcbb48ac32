"""From a config to a model with fresh weights."""

import logging
import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import attrs
import torch
from torch import nn

from neurosym.data.batching import collate
from neurosym.data.domain import Domain, WordFacts
from neurosym.data.examples import Example
from neurosym.data.features.store import FeatureStore
from neurosym.data.modality import Modality
from neurosym.engine.blueprint import Part, known_settings
from neurosym.engine.inputs import Inputs
from neurosym.engine.library import read_library
from neurosym.engine.network import Network
from neurosym.engine.vocabulary import Vocabulary
from neurosym.language.language import Language
from neurosym.language.parsers import split_words
from neurosym.language.program import Program
from neurosym.language.signatures import CLASS_READOUT
from neurosym.model.composer import compose
from neurosym.model.config import TrainConfig
from neurosym.model.model import Model
from neurosym.model.preprocessing import Preprocessor
from neurosym.model.readout import Readouts
from neurosym.model.registries import Registries, load_language
from neurosym.model.spec import ModelSpec
from neurosym.nn.encoders import Encoder
from neurosym.nn.trainable_parser import TrainableParser
from neurosym.support.conversion import Setting, convert, fold
from neurosym.support.errors import NeurosymError, located
from neurosym.support.reading import read_text
from neurosym.support.registry import Registry
from neurosym.support.resources import find
from neurosym.support.settings import construct, declared_settings, resolve_settings

logger = logging.getLogger(__name__)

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
        if config.features and not getattr(registries.encoders[encoder], "frozen", False):
            encoder, settings = "features", {"provenance": FeatureStore(config.features).provenance}
        self.encoder: Encoder
        self.encoder, self.encoder_part = make_part(registries.encoders, encoder, settings)
        self._library = read_library(config.library, registries.libraries)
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
        if self._config.text and isinstance(self.domain, WordFacts):
            words.update(self.domain.answers)  # a text's other words are all read as unknown
        answers = {
            example.answer
            for example in examples
            if example.answer is not None
            and (program := example.program or self._routine)
            and not (declared := schema.types[program.result_type]).values
            and declared.readout == CLASS_READOUT
        }
        vocabulary = known.extended(
            schema, words=sorted(words), answers=[*self.domain.answers, *sorted(answers)]
        )
        return Preprocessor(
            domain=self.domain,
            language=self.language,
            vocabulary=vocabulary,
            readouts=Readouts(schema, vocabulary, self._registries.readouts),
            answerable=frozenset(self._library.readouts),
            modality=Modality.of(self.encoder, self.encoder_part),
            routine=self._routine,
            text=self._config.text,
        )

    @torch.no_grad()
    def build(self, preprocessor: Preprocessor, sample: Example) -> Model:
        """``sample`` shows how large the features are, and gives lazy layers their shapes."""
        config = self._config
        batch = collate([preprocessor(sample)])
        encoded = batch.encoded(self.encoder.eval())
        settings = self._library_settings()
        if "features" in encoded and self._stem_takes("features"):
            settings["features"] = encoded["features"].shape[-1]
        if isinstance(self.domain, WordFacts) and self._stem_takes("facts"):
            settings.setdefault("facts", self.domain.word_facts())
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
            encoder=self.encoder_part,
            network=network.blueprint,
            routine=None if self._routine is None else str(self._routine),
            text=config.text,
        )
        readouts, executors = preprocessor.readouts, self._registries.executors
        for name in sorted(network.blueprint.readouts.keys() - readouts.by_name.keys()):
            logger.warning(f"no read-out named {name!r} is registered, so its steps have no loss")
        return Model(spec, self.domain, self.encoder, network, readouts, executors)

    def _library_settings(self) -> dict[str, Setting]:
        """A preset's settings are for its own library, so those of other kinds are dropped."""
        config, kinds = self._config, self._registries.kinds
        known = known_settings(self._library, kinds)
        foreign = [
            name
            for name in config.settings
            if fold(name) not in known
            and any(fold(name) in declared_settings(kinds[kind]) for kind in kinds)
        ]
        if foreign:
            left_out = ", ".join(foreign)
            logger.warning(
                f"the library {config.library} does not take, and so ignores: {left_out}"
            )
        return {name: value for name, value in config.settings.items() if name not in foreign}

    def _stem_takes(self, setting: str) -> bool:
        stem = self._library.stem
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


def add_new_parser(
    model: Model,
    settings: Mapping[str, Setting],
    examples: Sequence[Example],
    registries: Registries,
    more_words: Collection[str] = (),
) -> None:
    """The setting ``kind`` names it. It is offered what the examples have of words and the like."""
    programs = {each.program for each in examples if each.program}
    steps = {step for program in programs for step in program.steps}
    words = {word for each in examples for word in split_words(each.question or "")}
    seen: dict[str, Setting] = {
        "words": sorted(words.union(more_words)),
        "arguments": sorted({str(argument) for step in steps for argument in step.arguments}),
        "results": sorted({program.result_type for program in programs}),
    }
    given = dict(settings)
    kind = str(given.pop("kind", "sequence"))
    declared = declared_settings(registries.parsers[kind])
    offered = {name: value for name, value in seen.items() if name in declared}
    parser, part = make_part(registries.parsers, kind, offered | given, model.language)
    if not (isinstance(parser, nn.Module) and isinstance(parser, TrainableParser)):
        cause = f"the parser {kind} cannot learn; that takes an nn.Module with encode and loss"
        raise NeurosymError(cause)
    model.spec, model.parser = attrs.evolve(model.spec, parser=part, parser_language=None), parser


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
