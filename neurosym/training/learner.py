"""One step of training: the passes over its batches, shared gradients, and the update."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from neurosym.data.batching import Batch
from neurosym.nn.measured import Measured
from neurosym.training.freezing import Frozen
from neurosym.training.optimizer import Optimizer
from neurosym.training.recipe import Recipe
from neurosym.training.team import Team


class Learner:
    """``objective`` holds the parts to train, and turns a batch into a `Measured`."""

    def __init__(self, objective: nn.Module, recipe: Recipe, frozen: Frozen, team: Team) -> None:
        self.objective = objective
        self.optimizer = Optimizer(objective, recipe, frozen, team.device)
        self._recipe, self._team = recipe, team
        self._anchored = _Anchored(objective).to(team.device)
        self._shared = None
        if team.size > 1:  # each batch leaves some modules unused
            self._shared = DistributedDataParallel(self._anchored, find_unused_parameters=True)

    def learn(self, batches: Sequence[Batch], step: int) -> Tensor:
        """Returns this process's part of the step's mean loss and accuracy."""
        recipe, team = self._recipe, self._team
        # So that a resumed run has the same dropout.
        torch.manual_seed(
            int(np.random.SeedSequence([recipe.seed, step, team.rank]).generate_state(1)[0])
        )
        self.optimizer.clear()
        totals = []
        for batch in batches:
            part = len(batch.programs) / recipe.batch_size
            last = batch is batches[-1]
            with self._shared.no_sync() if self._shared and not last else nullcontext():
                with autocast(team.device, recipe.precision):
                    measured: Measured = (self._shared or self._anchored)(batch.to(team.device))
                self.optimizer.backward(measured.loss * (part * team.size))  # DDP takes the mean
            totals.append(part * torch.stack(measured).detach())
        self.optimizer.descend(step)
        return torch.stack(totals).sum(0)


def autocast(device: torch.device, precision: str) -> torch.autocast:
    half = torch.float16 if precision == "float16" else torch.bfloat16
    return torch.autocast(device.type, half, enabled=precision != "float32")


class _Anchored(nn.Module):
    """Gives every loss a backward pass, which the other processes wait for, even if this batch
    ran on frozen modules alone."""

    def __init__(self, objective: nn.Module) -> None:
        super().__init__()
        self.objective = objective
        self.anchor = nn.Parameter(torch.zeros(()))

    def forward(self, batch: Batch) -> Measured:
        loss, accuracy = self.objective(batch)
        return Measured(loss.float() + 0 * self.anchor, accuracy)
