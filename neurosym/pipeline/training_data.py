"""The examples that a config trains and validates on."""

import hashlib
import random
from collections.abc import Iterable, Sequence

import attrs

from neurosym.data.batching import Prepare
from neurosym.data.domain import Domain, locate
from neurosym.data.examples import Example, Invalid, Sources, Supervision
from neurosym.data.streams import Shuffled, Stream
from neurosym.language.language import Language
from neurosym.nn.encoders import Encoder
from neurosym.pipeline.config import TrainConfig
from neurosym.pipeline.sources import sources_for
from neurosym.support.errors import NeurosymError, RecordError, first_few, plural
from neurosym.support.progress import log, progress_bar


@attrs.frozen(kw_only=True)
class Files:
    """A user's examples, before they are checked. ``validation`` is None if none were given."""

    train: Sequence[Example | Invalid]
    validation: Sequence[Example | Invalid] | None


@attrs.frozen(kw_only=True)
class TrainingData:
    """``fingerprint`` tells whether a run's files have changed since it was started."""

    stream: Stream
    validation: Sequence[Example]
    fingerprint: str | None = None


def generated_data(config: TrainConfig, domain: Domain, language: Language) -> TrainingData:
    if config.curriculum:
        stream = domain.curriculum(language, config.seed, config.steps)
    else:
        stream = domain.stream(language, config.seed)
    validation = domain.generate(language, "validation", config.seed, config.validation_size)
    return TrainingData(stream=stream, validation=validation)


def read_files(
    config: TrainConfig, domain: Domain, language: Language, encoder: Encoder
) -> Files | None:
    """The examples of the files that a config names, or None if it names none."""
    train = Sources(
        questions=config.questions,
        scenes=config.scenes,
        images=config.images,
        features=config.features,
    )
    validation = Sources(
        questions=config.validation_questions,
        scenes=config.validation_scenes,
        images=config.validation_images,
    )
    if config.data is not None:
        train = locate(domain, config.data, "train", train)
        validation = domain.locate(config.data, "val") if validation == Sources() else validation
    if train == Sources():
        if validation != Sources() or config.validation_features:
            raise NeurosymError("validation files need training files; give --questions or --data")
        return None
    if config.curriculum:
        raise NeurosymError(
            "a curriculum is of generated examples; with files, give --no-curriculum"
        )

    def read(sources: Sources, supervision: Supervision) -> list[Example | Invalid]:
        used = sources_for(sources, domain, encoder, supervision)
        with progress_bar() as bar:
            return list(bar.track(domain.read(used, language), description="reading"))

    if (
        (validation != Sources() or config.validation_features)
        and not validation.questions
        and domain.needs_scenes
    ):
        raise NeurosymError("validation files need their --validation-questions")
    examples = read(train, config.supervision)
    if validation == Sources():
        return Files(train=examples, validation=None)
    validation = attrs.evolve(
        validation,
        scenes=validation.scenes or config.scenes,
        images=validation.images or config.images,
        features=config.validation_features or config.features,
    )
    scored_by: Supervision = "programs" if config.supervision == "programs" else "answer"
    return Files(train=examples, validation=read(validation, scored_by))


def checked_data(
    files: Files, config: TrainConfig, prepare: Prepare, prepare_validation: Prepare
) -> TrainingData:
    """Prepare each example once, so that none can fail hours into the run."""
    rng = random.Random(config.seed)
    train = _usable(files.train, prepare, config)
    if files.validation is None:
        train, validation = _hold_out(train, config, rng)
    else:
        validation = _usable(files.validation, prepare_validation, config)
    if len(validation) > config.validation_size:
        validation = rng.sample(validation, config.validation_size)
    log(f"training on {plural(len(train), 'example')}, validating on {len(validation):,}")
    stream = Shuffled(train, config.seed)
    return TrainingData(stream=stream, validation=validation, fingerprint=_fingerprint(train))


def _fingerprint(examples: Iterable[Example]) -> str:
    digest = hashlib.sha256()
    for each in examples:
        digest.update(ascii((each.id, each.subject, each.answer, len(each.program or ()))).encode())
    return digest.hexdigest()


def _usable(
    records: Iterable[Example | Invalid], prepare: Prepare, config: TrainConfig
) -> list[Example]:
    usable, errors = [], []
    with progress_bar() as bar:
        for record in bar.track(records, description="checking"):
            if isinstance(record, Invalid):
                errors.append(record.error)
                continue
            try:
                if record.answer is None and config.supervision != "programs":
                    raise RecordError("it has no answer", at=record.place)
                prepare(record, None)
            except RecordError as error:
                errors.append(str(error))
            else:
                usable.append(record)
    if errors:
        count = f"{len(errors):,} of {plural(len(usable) + len(errors), 'record')}"
        listed = first_few(errors)
        if not usable or not config.skip_invalid:
            advice = "; fix them, or pass --skip-invalid" if usable else ""
            raise NeurosymError(f"{count} cannot be used{advice}\n{listed}")
        log(f"skipping {count}:\n{listed}")
    return usable


def _hold_out(
    examples: list[Example], config: TrainConfig, rng: random.Random
) -> tuple[list[Example], list[Example]]:
    subjects = sorted({example.subject for example in examples})
    if not config.validation_fraction or len(subjects) == 1:
        log("nothing is held out, so validation runs on training examples")
        return examples, examples
    count = max(1, int(len(subjects) * config.validation_fraction))
    held = set(rng.sample(subjects, count))
    return (
        [example for example in examples if example.subject not in held],
        [example for example in examples if example.subject in held],
    )
