"""From a config to a model and its data, which are made together since each needs the other."""

import attrs

from neurosym.data.examples import Example
from neurosym.engine.vocabulary import Vocabulary
from neurosym.model.building import ModelBuilder, with_new_parser
from neurosym.model.config import TrainConfig
from neurosym.model.model import Model
from neurosym.model.registries import Registries
from neurosym.model.task import Task
from neurosym.support.errors import NeurosymError
from neurosym.training.data import TrainingData, checked_data, first_usable, read_files

_WORD_SAMPLE = 500


def set_up(
    config: TrainConfig, task: Task, initial: Model | None, registries: Registries
) -> tuple[Model, TrainingData]:
    """``initial`` is the model of ``init_from``."""
    if keeps_network(task):
        if initial is None:
            raise NeurosymError("a parser is trained for a model; name that with --init-from")
        if config.settings or config.encoder_settings:
            cause = "the rest of the model stays as it is; did you mean --parser-settings?"
            raise NeurosymError(cause)
        files = read_files(config, initial.preprocessor, task.needs)
        if files is None:
            raise NeurosymError("a parser learns from questions with programs; give --questions")
        examples = [each for each in files.train if isinstance(each, Example)]
        model = with_new_parser(initial, config.parser_settings, examples, registries)
        return model, checked_data(files, config, task, model)

    builder = ModelBuilder(config, registries)
    domain, language = builder.domain, builder.language
    known = initial.network.vocabulary if initial else Vocabulary()
    if files := read_files(config, builder.preprocessor([], known), task.needs):
        examples = [each for each in files.train if isinstance(each, Example)]
        preprocessor = builder.preprocessor(examples, known)
        model = builder.build(preprocessor, first_usable(files.train, preprocessor))
        data = checked_data(files, config, task, model)
    else:
        seed, steps = config.seed, config.steps
        stream = domain.curriculum(language, seed, steps) if config.curriculum else None
        validation = domain.generate(language, "validation", seed, config.validation_size)
        data = TrainingData(stream=stream or domain.stream(language, seed), validation=validation)
        words, answers = domain.generated_vocabulary()
        known = known.extended(language.schema, words=words, answers=answers)
        examples = [*data.stream(0, config.batch_size), *data.validation]
        if config.text == "question":  # a first lesson and a small validation set lack some words
            examples += domain.generate(language, "train", config.seed, _WORD_SAMPLE)
        model = builder.build(builder.preprocessor(examples, known), data.validation[0])
    if initial and initial.spec.parser and initial.language.schema == language.schema:
        model.spec = attrs.evolve(model.spec, parser=initial.spec.parser)
        model.parser = initial.parser
    return model, data


def keeps_network(task: Task) -> bool:
    return set(task.trains) == {"parser"}
