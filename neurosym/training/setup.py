"""From a config to a model and its data, which are made together since each needs the other."""

from collections.abc import Sequence
from functools import partial

import attrs

from neurosym.data.domain import FixedImages
from neurosym.data.examples import Example
from neurosym.data.images import ImageSource
from neurosym.data.modality import NEEDS
from neurosym.engine.vocabulary import Vocabulary
from neurosym.model.building import ModelBuilder, add_new_parser
from neurosym.model.checkpoint import PARTS
from neurosym.model.config import TrainConfig
from neurosym.model.loading import load
from neurosym.model.model import Model
from neurosym.model.registries import Registries
from neurosym.model.task import Task
from neurosym.support.errors import NeurosymError, suggestion
from neurosym.training.data import Files, TrainingData, checked_data, first_usable, read_files
from neurosym.training.stored_features import Storing

_WORD_SAMPLE = 500


def set_up(
    config: TrainConfig, task: Task, initial: Model | None, registries: Registries, store: Storing
) -> tuple[Model, TrainingData]:
    """``initial`` is the model of ``init_from``."""
    for declared, known in ((task.trains, PARTS), (task.needs, NEEDS)):
        for name in set(declared).difference(known):
            cause = f"it names {name!r}{suggestion(name, known)}"
            raise NeurosymError(cause, at=f"task {config.supervision}")
    if keeps_network(task):
        model, source = _kept_model(config, task, initial)
    else:
        model, source = _new_model(config, task, initial, registries, store)
    if "parser" in task.trains:
        examples = source.examples if isinstance(source, Files) else _sample(config, model, source)
        words = task.more_words(model, examples, config.seed)
        add_new_parser(model, config.parser_settings, examples, registries, words)
    else:
        if lender := config.parser_settings.get("from"):
            initial = load(str(lender), device="cpu", registries=registries)
        if not (initial and _borrow_parser(model, initial)) and lender:
            raise NeurosymError(f"it has no parser for {model.language.name}", at=str(lender))
    return model, checked_data(source, config, task, model) if isinstance(source, Files) else source


def keeps_network(task: Task) -> bool:
    return set(task.trains) == {"parser"}


def _borrow_parser(model: Model, lender: Model) -> bool:
    """It will do if the languages are akin. Its programs are checked as they come."""
    language = lender.spec.parser_language or lender.spec.language
    theirs, ours = language.schema.operations, model.language.schema.operations
    agreed = {theirs[name] == ours[name] for name in theirs.keys() & ours.keys()}
    if not lender.spec.parser or agreed != {True}:
        return False
    other = None if language.schema == model.language.schema else language
    model.spec = attrs.evolve(model.spec, parser=lender.spec.parser, parser_language=other)
    model.parser = lender.parser
    return True


def _kept_model(
    config: TrainConfig, task: Task, initial: Model | None
) -> tuple[Model, Files | TrainingData]:
    if initial is None:
        raise NeurosymError("a parser is trained for a model; name that with --init-from")
    if config.settings or config.encoder_settings:
        raise NeurosymError("the rest of the model stays as it is; did you mean --parser-settings?")
    if (files := read_files(config, initial.preprocessor, task)) is None:
        raise NeurosymError("a parser learns from a file of questions; give --questions")
    return initial, files


def _new_model(
    config: TrainConfig, task: Task, initial: Model | None, registries: Registries, store: Storing
) -> tuple[Model, Files | TrainingData]:
    builder = ModelBuilder(config, registries)
    known = initial.network.vocabulary if initial else Vocabulary()
    encoder = builder.encoder, builder.encoder_part
    fixed = _fixed_images(builder) if builder.encoder.frozen else ()
    # A store of a domain's fixed images is no file to train on, but a place that runs can share.
    named = attrs.evolve(config, features=None) if fixed and not config.questions else config
    if files := read_files(named, builder.preprocessor([], known), task):
        if builder.encoder.frozen:
            files = store.files(files, *encoder)
        preprocessor = builder.preprocessor(files.examples, known)
        sample = first_usable(files.train, partial(preprocessor, needs={"answers"} & {*task.needs}))
        return builder.build(preprocessor, sample), files

    domain, language, seed = builder.domain, builder.language, config.seed
    lessons = domain.curriculum(language, seed, config.steps) if config.curriculum else None
    stream = lessons or domain.stream(language, seed)
    data = TrainingData(
        stream=store.stream(stream, fixed, *encoder) if fixed else stream,
        validation=domain.generate(language, "validation", seed, config.validation_size),
    )
    words, answers = domain.generated_vocabulary()
    known = known.extended(language.schema, words=words, answers=answers)
    examples = [*data.stream(0, config.batch_size), *data.validation]
    if config.text == "question":
        examples = _sample(config, builder, data)
    return builder.build(builder.preprocessor(examples, known), data.validation[0]), data


def _fixed_images(builder: ModelBuilder) -> Sequence[ImageSource]:
    return builder.domain.training_images() if isinstance(builder.domain, FixedImages) else ()


def _sample(config: TrainConfig, world: Model | ModelBuilder, data: TrainingData) -> list[Example]:
    """Enough generated questions to show every word, which a first batch may well not."""
    more = world.domain.generate(world.language, "train", config.seed, _WORD_SAMPLE)
    return [*data.stream(0, config.batch_size), *data.validation, *more]
