"""The examples that a config trains and validates on."""

import hashlib
import logging
import random
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

import attrs

from neurosym.data.batching import Preprocess
from neurosym.data.digests import source_digests
from neurosym.data.examples import Example, Invalid, Sources
from neurosym.data.streams import Stream
from neurosym.data.visuals import image_id
from neurosym.model.config import TrainConfig
from neurosym.model.model import Model
from neurosym.model.preprocessing import Preprocessor
from neurosym.model.task import Task
from neurosym.support.errors import NeurosymError, RecordError, first_few, plural
from neurosym.support.progress import progress_bar

logger = logging.getLogger(__name__)


@attrs.frozen(kw_only=True)
class Files:
    """A user's examples, before they are checked. ``validation`` is None if none were given.

    ``digests`` are those of the training files, by what they hold.
    """

    train: Sequence[Example | Invalid]
    validation: Sequence[Example | Invalid] | None
    digests: Mapping[str, str]

    @property
    def examples(self) -> list[Example]:
        return [each for each in self.train if isinstance(each, Example)]


@attrs.frozen(kw_only=True)
class TrainingData:
    """``fingerprint`` and ``files`` tell whether a run's files have changed since it was started.

    ``images`` are the ids of those that a questions file has it train on.
    """

    stream: Stream
    validation: Sequence[Example]
    fingerprint: str | None = None
    files: Mapping[str, str] = {}
    images: frozenset[str] = frozenset()


def read_files(config: TrainConfig, preprocessor: Preprocessor, task: Task) -> Files | None:
    """The examples of the files that a config names, or None if it names none."""
    domain = preprocessor.domain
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
        train = train.from_download(domain.locate(config.data, "train"))
        validation = domain.locate(config.data, "val") if validation == Sources() else validation
        if validation.questions in train.more_questions:  # then a part is held out instead
            validation = Sources()
    if train == Sources():
        if validation != Sources() or config.validation_features:
            raise NeurosymError("validation files need training files; give --questions or --data")
        return None
    if config.curriculum:
        raise NeurosymError(
            "a curriculum is of generated examples; with files, give --no-curriculum"
        )

    def read(sources: Sources, needs: Collection[str]) -> list[Example | Invalid]:
        sources = sources if task.needs_programs else attrs.evolve(sources, programs="optional")
        with progress_bar() as bar:
            return list(bar.track(preprocessor.read(sources, needs), description="reading"))

    # A download may hold a part out for validation, whose features are then the training ones.
    given = validation != Sources() or (config.validation_features and not config.data)
    if given and not validation.questions and domain.needs_scenes:
        raise NeurosymError("validation files need their --validation-questions")
    examples = read(train, task.needs)
    digests = source_digests(preprocessor.modality.select(train, domain, task.needs))
    if validation == Sources():
        return Files(train=examples, validation=None, digests=digests)
    validation = attrs.evolve(
        validation,
        scenes=validation.scenes or config.scenes,
        images=validation.images or config.images,
        features=config.validation_features or config.features,
    )
    held_out = read(validation, {*task.needs} & {"inputs"})
    return Files(train=examples, validation=held_out, digests=digests)


def first_usable(records: Sequence[Example | Invalid], preprocess: Preprocess) -> Example:
    for record in records:
        if isinstance(record, Example):
            with suppress(RecordError):
                preprocess(record, None)
                return record
    return _usable(records, preprocess, needs=(), skip_invalid=False)[0]


def checked_data(files: Files, config: TrainConfig, task: Task, model: Model) -> TrainingData:
    """Preprocess each example once, so that none can fail hours into the run."""
    rng, preprocess = random.Random(config.seed), task.preprocessor(model)
    train = _usable(files.train, preprocess, task.needs, config.skip_invalid)
    if files.validation is None:
        train, validation = _hold_out(train, config, rng)
    else:
        if "inputs" in task.needs and task.needs_programs:
            preprocess = model.preprocessor
        validation = _usable(files.validation, preprocess, task.needs, config.skip_invalid)
    if len(validation) > config.validation_size:
        validation = rng.sample(validation, config.validation_size)
    logger.info(f"training on {plural(len(train), 'example')}, validating on {len(validation):,}")
    stream = task.stream(model, train, config.seed)
    return TrainingData(
        stream=stream,
        validation=validation,
        fingerprint=_fingerprint(train),
        files=files.digests,
        images=frozenset(filter(None, map(image_id, train))),
    )


def _fingerprint(examples: Iterable[Example]) -> str:
    digest = hashlib.sha256()
    for each in examples:
        digest.update(ascii((each.id, each.subject, each.answer, len(each.program or ()))).encode())
    return digest.hexdigest()


def _usable(
    records: Iterable[Example | Invalid],
    preprocess: Preprocess,
    needs: Collection[str],
    skip_invalid: bool,
) -> list[Example]:
    usable, errors = [], []
    with progress_bar() as bar:
        for record in bar.track(records, description="checking"):
            if isinstance(record, Invalid):
                errors.append(record.error)
                continue
            try:
                if record.answer is None and "answers" in needs:
                    raise RecordError("it has no answer", at=record.place)
                preprocess(record, None)
            except RecordError as error:
                errors.append(str(error))
            else:
                usable.append(record)
    if errors:
        count = f"{len(errors):,} of {plural(len(usable) + len(errors), 'record')}"
        listed = first_few(errors)
        if not usable or not skip_invalid:
            advice = "; fix them, or pass --skip-invalid" if usable else ""
            raise NeurosymError(f"{count} cannot be used{advice}\n{listed}")
        logger.info(f"skipping {count}:\n{listed}")
    return usable


def _hold_out(
    examples: list[Example], config: TrainConfig, rng: random.Random
) -> tuple[list[Example], list[Example]]:
    subjects = sorted({example.subject for example in examples})
    if not config.validation_fraction or len(subjects) == 1:
        logger.info("nothing is held out, so validation runs on training examples")
        return examples, examples
    count = max(1, int(len(subjects) * config.validation_fraction))
    held = set(rng.sample(subjects, count))
    return (
        [example for example in examples if example.subject not in held],
        [example for example in examples if example.subject in held],
    )
