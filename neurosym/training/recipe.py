"""How to train, apart from what and on which data."""

from typing import Literal, TypeAlias

import attrs

from neurosym.data.examples import Supervision
from neurosym.support.bounds import within

Precision: TypeAlias = Literal["float32", "bfloat16", "float16"]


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
        supervision: The network learns from each answer alone, or from the symbolic value of all
            steps as well. With objects only the detector learns, and with programs only the parser.
        freeze: Shell patterns for weights that stay as they are, such as 'encoder.*'; or
            'inherited', for all that init_from gave.
        seed: Decides the first weights, the data, its order and dropout.
        validate_every: Steps between validations. Each one saves a checkpoint.
        log_every: Steps between lines of training metrics.
        save_minutes: The longest time between checkpoints.
        precision: With bfloat16 or float16, the forward pass runs under autocast.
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
    supervision: Supervision = "answer"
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
