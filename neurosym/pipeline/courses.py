"""What a config sets out to teach: a network, a detector or a question parser."""

from collections.abc import Sequence

import attrs
import numpy as np
from torch import nn

from neurosym.data.batching import Prepare, Prepared
from neurosym.data.examples import Example
from neurosym.data.metrics import Tally
from neurosym.data.streams import Stream
from neurosym.engine.vocabulary import Vocabulary
from neurosym.language.parsers import split_words
from neurosym.language.program import Program
from neurosym.nn.encoders import Detector
from neurosym.nn.parser import SequenceParser
from neurosym.pipeline.building import ModelBuilder, make_part
from neurosym.pipeline.config import TrainConfig
from neurosym.pipeline.model import Executor, Model
from neurosym.pipeline.registries import Registries
from neurosym.pipeline.training_data import checked_data, generated_data, read_files
from neurosym.support.errors import NeurosymError, RecordError, located
from neurosym.training.loop import Validation
from neurosym.training.objective import DetectorObjective, NetworkObjective, ParserObjective

_WORDY_SAMPLE = 500


@attrs.frozen(kw_only=True)
class Course:
    """A model, the objective over its parts that learn, its data, and a measure of accuracy."""

    model: Model
    objective: nn.Module
    stream: Stream
    prepare: Prepare
    validation: Validation
    fingerprint: str | None


def answering_course(config: TrainConfig, registries: Registries, donor: Model | None) -> Course:
    """For a network, or for a detector, which is validated through the symbolic executor."""
    known = donor.network.vocabulary if donor else Vocabulary()
    builder = ModelBuilder(config, registries)
    if files := read_files(config, builder.domain, builder.language, builder.encoder):
        prepare = builder.preparer([e for e in files.train if isinstance(e, Example)], known)
        data = checked_data(files, config, prepare, attrs.evolve(prepare, supervision=None))
    else:
        data = generated_data(config, builder.domain, builder.language)
        words, answers = builder.domain.generated_vocabulary()
        known = known.extended(builder.language.schema, words=words, answers=answers)
        sample = [*data.stream(0, config.batch_size), *data.validation]
        if config.text == "question":  # a first lesson and a small validation set lack some words
            sample += builder.domain.generate(builder.language, "train", config.seed, _WORDY_SAMPLE)
        prepare = builder.preparer(sample, known)
    model = builder.build(prepare, sample=data.validation[0])
    if donor and donor.spec.parser and donor.language.schema == model.language.schema:
        model.spec, model.parser = attrs.evolve(model.spec, parser=donor.spec.parser), donor.parser

    objective: nn.Module = NetworkObjective(model.encoder, model.network)
    executor: Executor = "neural"
    if config.supervision == "objects" and isinstance(model.encoder, Detector):
        objective, executor = DetectorObjective(model.encoder), "symbolic"

    def score(examples: Sequence[Example]) -> Tally:
        return model.evaluate(examples, executor=executor, batch_size=len(examples)).overall

    return Course(
        model=model,
        objective=objective,
        stream=data.stream,
        prepare=prepare,
        validation=Validation(data.validation, score),
        fingerprint=data.fingerprint,
    )


def parsing_course(config: TrainConfig, registries: Registries, donor: Model | None) -> Course:
    """Gives the donor a new parser. Its encoder and network stay as they are."""
    if donor is None:
        raise NeurosymError("a parser is trained for a model; name that with --init-from")
    if config.settings or config.encoder_settings:
        raise NeurosymError("the rest of the model stays as it is; did you mean --parser-settings?")
    files = read_files(config, donor.domain, donor.language, donor.encoder)
    if files is None:
        raise NeurosymError("a parser learns from questions with programs; give --questions")
    vocabulary = _parser_vocabulary([each for each in files.train if isinstance(each, Example)])
    settings = vocabulary | config.parser_settings
    parser, part = make_part(registries.parsers, "sequence", settings, donor.language)
    assert isinstance(parser, SequenceParser)
    model = Model(
        attrs.evolve(donor.spec, parser=part), donor.domain, donor.encoder, donor.network, parser
    )
    prepare = _Transcriber(parser)
    data = checked_data(files, config, prepare, prepare)

    def score(examples: Sequence[Example]) -> Tally:
        right, parsed = 0, parser.eval().parse([example.question or "" for example in examples])
        for example, (program, _) in zip(examples, parsed, strict=True):
            if example.program and isinstance(program, Program):
                right += parser.choice_ids(program) == parser.choice_ids(example.program)
        return Tally(right, len(examples))

    objective = ParserObjective(parser)
    return Course(
        model=model,
        objective=objective,
        stream=data.stream,
        prepare=prepare,
        validation=Validation(data.validation, score),
        fingerprint=data.fingerprint,
    )


def _parser_vocabulary(examples: Sequence[Example]) -> dict[str, list[str]]:
    steps = {step for each in examples if each.program for step in each.program.steps}
    return {
        "words": sorted({word for each in examples for word in split_words(each.question or "")}),
        "arguments": sorted({str(argument) for step in steps for argument in step.arguments}),
    }


@attrs.frozen
class _Transcriber:
    parser: SequenceParser

    def __call__(self, example: Example, rng: np.random.Generator | None) -> Prepared:
        with located(example.place):
            if example.question is None or example.program is None:
                raise RecordError("a parser needs both its text and its program")
            words = np.array(self.parser.word_ids(example.question))
            turns = np.array(self.parser.choice_ids(example.program))
        return Prepared({"words": words}, example.program, {"turns": turns}, {})
