"""Everything that decides a training run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeAlias

import attrs

from neurosym.data.text import Text
from neurosym.support.bounds import within
from neurosym.support.conversion import Setting, convert, fold

Precision: TypeAlias = Literal["auto", "float32", "bfloat16", "float16"]

_TABLE_OWNERS = {
    "settings": None,
    "encoder_settings": "encoder",
    "domain_settings": "domain",
    "parser_settings": None,
    "supervision_settings": "supervision",
    "parameters": None,
}


def _lower_case(name: str) -> str:
    return name.casefold()


@attrs.frozen(kw_only=True)
class Recipe:
    """An optimiser, with a learning rate that rises, holds and falls linearly.

    Attributes:
        steps: Optimiser steps in all.
        batch_size: Examples in a step, however many processes share them.
        optimizer: With soap, SOAP updates linear and convolutional layers, and AdamW the rest.
        learning_rate: The peak rate.
        warmup: The fraction of the steps over which the rate rises.
        hold: The fraction of the steps after which it begins to fall, if not straight away.
        weight_decay: Decoupled decay, of matrices only.
        beta2: The decay of the optimiser's second moments.
        clip: The largest gradient norm, or 0 for no limit.
        supervision: The task, which is the way of learning. The network learns from each answer,
            or from all steps too. With objects a detector learns, and with programs a parser.
        freeze: Shell patterns for weights that stay as they are, such as 'encoder.*'; or
            'inherited', for all that init_from gave.
        seed: Decides the first weights, the data, its order and dropout.
        validate_every: Steps between validations. Each one saves a checkpoint.
        log_every: Steps between lines of training metrics.
        save_minutes: The longest time between checkpoints.
        precision: With bfloat16 or float16, the forward pass runs under autocast. Presets and
            config files have auto: bfloat16 if the device has it and the model is wide enough.
        accumulate: Passes over parts of the batch that make up a step. More need less memory.
        recompute: Save memory by running each module call again in the backward pass.
        workers: Processes that prepare batches; with 0, the training process does.
        threads: CPU threads for torch. None leaves its default.
    """

    steps: int = attrs.field(default=1000, validator=within(1))
    batch_size: int = attrs.field(default=64, validator=within(1))
    optimizer: Literal["adamw", "soap"] = "adamw"
    learning_rate: float = attrs.field(default=1e-3, validator=within(0))
    warmup: float = attrs.field(default=0.05, validator=within(0, 1))
    hold: float = attrs.field(default=0.0, validator=within(0, 1))
    weight_decay: float = attrs.field(default=0.0, validator=within(0))
    beta2: float = attrs.field(default=0.999, validator=within(0, 1))
    clip: float = attrs.field(default=1.0, validator=within(0))
    supervision: str = attrs.field(default="answer", converter=_lower_case)
    freeze: tuple[str, ...] = ()
    seed: int = attrs.field(default=0, validator=within(0, 2**31))
    validate_every: int = attrs.field(default=500, validator=within(1))
    log_every: int = attrs.field(default=50, validator=within(1))
    save_minutes: float = attrs.field(default=5.0, validator=within(0))
    precision: Precision = "float32"
    accumulate: int = attrs.field(default=1, validator=within(1))
    recompute: bool = False
    workers: int = attrs.field(default=0, validator=within(0))
    threads: int | None = attrs.field(default=None, validator=within(1))

    def rate_at(self, step: int) -> float:
        """The learning rate of a step, counted from 0."""
        rising = self.warmup * self.steps
        if step + 1 <= rising:
            return self.learning_rate * (step + 1) / rising
        falling = max(1.0, self.steps - max(rising, self.hold * self.steps))
        return self.learning_rate * min(1.0, (self.steps - step) / falling)


@attrs.frozen(kw_only=True)
class TrainConfig(Recipe):
    """A model, its data and a `Recipe`. Without data files, the domain generates the data.

    Attributes:
        language: A language's name or file.
        library: A module library's name or file.
        structure: tree, stack or another registered structure.
        text: For the plain Transformers, what they read: the question's words, the program's,
            or a token for each of its steps.
        settings: For the library's module kinds, such as width=128.
        encoder: none (the domain's own inputs, such as object tokens), detector, cnn or timm.
        encoder_settings: For the encoder, such as backbone=resnet18.a1_in1k.
        parser_settings: For a question parser that learns. kind=NAME picks a registered one.
            Where none learns, from=MODEL takes that model's as it is.
        supervision_settings: For the task that supervision names.
        routine: A routine's name or file: the one program that every example runs.
        parameters: For the routine, such as steps=6.
        init_from: A model whose weights to start from, wherever they fit.
        domain: A domain's name. None means the language's own.
        task: Which of the domain's tasks to generate, such as cogent-a.
        domain_settings: For the domain, such as questions_per_scene=4.
        curriculum: Generate easy examples first, and the usual ones later.
        data: A dataset in its own download layout, with its train and val splits.
        questions: A questions file to train on.
        scenes: The scenes that they ask about.
        images: A folder of the images that they ask about.
        features: A feature store of those images. It takes the place of the encoder.
        validation_questions: Questions to validate on, in place of a held-out part.
        validation_scenes: Their scenes, if not the training ones.
        validation_images: Their images, if not the training ones.
        validation_features: Their feature store, if not the training one.
        validation_fraction: The part of the files' scenes to hold out. With 0, validation runs
            on the training examples.
        validation_size: The most examples to validate on.
        skip_invalid: Leave out records that cannot run, rather than refuse to train.
    """

    language: str = "clevr"
    library: str = "individual"
    structure: str = "tree"
    text: Text | None = None
    settings: dict[str, Setting] = attrs.field(factory=dict, hash=False)
    encoder: str = "none"
    encoder_settings: dict[str, Setting] = attrs.field(factory=dict, hash=False)
    parser_settings: dict[str, Setting] = attrs.field(factory=dict, hash=False)
    supervision_settings: dict[str, Setting] = attrs.field(factory=dict, hash=False)
    routine: str | None = None
    parameters: dict[str, Setting] = attrs.field(factory=dict, hash=False)
    init_from: Path | None = None

    domain: str | None = None
    task: str | None = None
    domain_settings: dict[str, Setting] = attrs.field(factory=dict, hash=False)
    curriculum: bool = False
    data: Path | None = None
    questions: Path | None = None
    scenes: Path | None = None
    images: Path | None = None
    features: Path | None = None
    validation_questions: Path | None = None
    validation_scenes: Path | None = None
    validation_images: Path | None = None
    validation_features: Path | None = None
    validation_fraction: float = attrs.field(default=0.1, validator=within(0, 1))
    validation_size: int = attrs.field(default=2000, validator=within(1))
    skip_invalid: bool = False

    def updated(self, changes: Mapping[str, object]) -> "TrainConfig":
        """A copy with some fields changed, read as a config file's values are.

        A table of settings is merged into the old one, unless the encoder, domain or task that it
        is for is replaced too. An empty string removes a setting.
        """
        changes = {fold(key): value for key, value in changes.items()}
        fields = attrs.asdict(self) | changes
        for table, owner in _TABLE_OWNERS.items():
            replaced = owner and fold(fields[owner]) != fold(getattr(self, owner))
            if isinstance(given := changes.get(table, {}), Mapping):
                old = {} if replaced else getattr(self, table)
                merged = old | {fold(key): value for key, value in given.items()}
                fields[table] = {key: value for key, value in merged.items() if value != ""}
        return convert(fields, TrainConfig)
