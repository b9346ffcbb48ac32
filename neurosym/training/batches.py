"""Each step's batch, prepared ahead of time."""

import itertools
import signal
from collections.abc import Generator

import attrs
import numpy as np
from torch.utils.data import DataLoader, Dataset

from neurosym.data.batching import Batch, Preprocess, collate
from neurosym.data.streams import Stream
from neurosym.model.config import Recipe
from neurosym.support.errors import NeurosymError
from neurosym.support.signals import STOPPING


@attrs.frozen
class Batches:
    """One process's part of each step's examples, which follow from the seed and the step alone.

    That part comes as one batch for each of the recipe's ``accumulate`` passes.
    """

    stream: Stream
    preprocess: Preprocess
    recipe: Recipe
    rank: int = 0
    processes: int = 1

    def __attrs_post_init__(self) -> None:
        if self.recipe.batch_size < (parts := self.processes * self.recipe.accumulate):
            cause = f"a batch of {self.recipe.batch_size} cannot be cut into {parts} parts"
            raise NeurosymError(f"{cause}, one for each process and accumulated pass")

    @property
    def pass_size(self) -> int:
        return self.recipe.batch_size // (self.processes * self.recipe.accumulate)

    def __getitem__(self, step: int) -> list[Batch]:
        size, passes = self.recipe.batch_size, self.recipe.accumulate
        parts = range(self.rank * passes, (self.rank + 1) * passes + 1)
        cuts = [part * size // (self.processes * passes) for part in parts]
        rng = np.random.default_rng([self.recipe.seed, step, self.rank])
        examples = self.stream(step, size)
        return [
            collate([self.preprocess(each, rng) for each in part], [each.subject for each in part])
            for part in (examples[start:end] for start, end in itertools.pairwise(cuts))
        ]

    def load(self, first: int, *, pinned: bool) -> Generator[list[Batch], None, None]:
        """From that step to the last. Close it, so that its workers stop."""
        for batches in DataLoader(
            _ErrorsAsValues(self),
            sampler=range(first, self.recipe.steps),
            batch_size=None,
            collate_fn=_unchanged,
            num_workers=self.recipe.workers,
            worker_init_fn=_ignore_signals,
            pin_memory=pinned,
        ):
            if isinstance(batches, NeurosymError):
                raise batches
            yield batches


@attrs.frozen
class _ErrorsAsValues(Dataset[list[Batch] | NeurosymError]):
    """An error that a worker raises would come back with its traceback for a message."""

    batches: Batches

    def __getitem__(self, step: int) -> list[Batch] | NeurosymError:
        try:
            return self.batches[step]
        except NeurosymError as error:
            return error


def _unchanged(batch: object) -> object:
    return batch


def _ignore_signals(worker: int) -> None:
    """They reach the whole process group, and a worker's death would keep the run from saving."""
    for number in STOPPING:
        signal.signal(number, signal.SIG_IGN)
