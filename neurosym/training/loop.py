"""The training loop."""

import gc
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import attrs
import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

from neurosym.data.batching import Batch, Prepare, collate
from neurosym.data.streams import Stream
from neurosym.support.errors import NeurosymError
from neurosym.support.progress import log, progress_bar
from neurosym.training.freezing import Frozen, start_training
from neurosym.training.optimizer import Optimizer
from neurosym.training.recipe import Recipe
from neurosym.training.run import Run, Saved


@attrs.frozen
class Batches:
    """The batch of each step, which follows from the seed and the step alone."""

    stream: Stream
    prepare: Prepare
    recipe: Recipe

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.recipe.seed, step])
        examples = self.stream(step, self.recipe.batch_size)
        return collate([self.prepare(example, rng) for example in examples])


def fit(
    model: nn.Module,
    objective: nn.Module,
    batches: Batches,
    *,
    validate: Callable[[], float],
    frozen: Frozen,
    run: Run,
    description: Mapping[str, object],
    device: torch.device,
) -> None:
    """Train from the run's last checkpoint, if it has one, to the recipe's last step.

    Args:
        model: What to save. Its children are the checkpoint's parts.
        objective: Holds the parts to train, and turns a batch into a `Measured`.
        batches: On what, and by which recipe.
        validate: Gives the accuracy by which the best checkpoint is chosen.
        frozen: What must not change.
        run: Where metrics and checkpoints go.
        description: What each checkpoint says about its model.
        device: Where the objective is.
    """
    recipe = batches.recipe
    parts = dict(model.named_children())
    optimizer = Optimizer(objective, recipe, frozen)
    if run.pointers.last:
        checkpoint = run.checkpoint(run.pointers.last)
        for name, part in parts.items():
            checkpoint.restore(name, part)
        optimizer.restore(checkpoint.tensors("optimizer"))
    run.begin()

    started = time.perf_counter()
    recent: list[torch.Tensor] = []
    start_training(objective)
    with _threads(recipe.threads), _settled_heap(), progress_bar() as bar:
        task = bar.add_task("training", total=recipe.steps, completed=run.step)
        for step, batch in enumerate(_load(batches, run.step, device), run.step + 1):
            torch.manual_seed(recipe.seed << 32 | step)  # so a resumed run has the same dropout
            with torch.autocast(device.type, torch.bfloat16, recipe.precision == "bfloat16"):
                measured = objective(batch.to(device))
            optimizer.descend(measured.loss, step - 1)
            recent.append(torch.stack(measured).detach())
            bar.advance(task)

            validating = step % recipe.validate_every == 0 or step == recipe.steps
            if validating or step % recipe.log_every == 0:
                loss, accuracy = torch.stack(recent).mean(0).tolist()
                recent.clear()
                if not math.isfinite(loss):
                    cause = f"the loss is {loss} by step {step}"
                    advice = "check the model, or try a lower learning rate"
                    raise NeurosymError(f"{cause}; {advice}", at=run.folder)
                rate, seconds = recipe.rate_at(step - 1), time.perf_counter() - started
                run.log(step, loss=loss, accuracy=accuracy, learning_rate=rate, seconds=seconds)
                bar.update(task, description=f"loss {loss:.3f}, accuracy {accuracy:.1%}")
            if validating:
                score = validate()
                start_training(objective)
                run.log(step, validation_accuracy=score)
                log(f"step {step}/{recipe.steps}: loss {loss:.4f}, validation accuracy {score:.1%}")
                tensors = {name: part.state_dict() for name, part in parts.items()}
                tensors["optimizer"] = optimizer.tensors()
                run.save(Saved(step=step, validation_accuracy=score), description, tensors)


def _load(batches: Batches, first: int, device: torch.device) -> Iterator[Batch]:
    for batch in DataLoader(
        _ErrorsAsValues(batches),
        sampler=range(first, batches.recipe.steps),
        batch_size=None,
        collate_fn=_unchanged,
        num_workers=batches.recipe.workers,
        pin_memory=device.type == "cuda",
    ):
        if isinstance(batch, NeurosymError):
            raise batch
        yield batch


@attrs.frozen
class _ErrorsAsValues(Dataset[Batch | NeurosymError]):
    """An error that a worker raises would come back with its traceback for a message."""

    batches: Batches

    def __getitem__(self, step: int) -> Batch | NeurosymError:
        try:
            return self.batches[step]
        except NeurosymError as error:
            return error


def _unchanged(batch: object) -> object:
    return batch


@contextmanager
def _threads(count: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _settled_heap() -> Iterator[None]:
    """Planning makes many small objects, so the collector runs often; spare it torch's own."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
