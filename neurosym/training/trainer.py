"""One step of training: the passes over its batches, shared gradients, and the update."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from neurosym.data.batching import Batch
from neurosym.engine.network import collected_penalties
from neurosym.model.config import Recipe
from neurosym.model.emulation import emulation
from neurosym.model.model import Model
from neurosym.model.precision import autocast
from neurosym.model.task import Task
from neurosym.nn.loss import LossOutput
from neurosym.support.errors import NeurosymError, brief
from neurosym.training.distributed import DistributedContext
from neurosym.training.freezing import Frozen
from neurosym.training.optimizer import Optimizer


class Objective(nn.Module):
    """Calling it gives a task's loss, with the modules' penalties.

    ``parts`` are those of the model that the task trains.
    """

    def __init__(self, task: Task, model: Model) -> None:
        super().__init__()
        self.parts = nn.ModuleDict({name: model.get_submodule(name) for name in task.trains})
        self._loss = partial(task.loss, model)
        # Other processes wait for a backward pass, even if this batch ran on frozen modules alone.
        self._anchor = nn.Parameter(torch.zeros((), device=model.device))

    def forward(self, batch: Batch) -> LossOutput:
        with collected_penalties() as penalties:
            output = self._loss(batch)
        if not isinstance(output, LossOutput):
            raise NeurosymError(f"a task's loss must be a LossOutput, found {brief(output)}")
        loss, accuracy = output.loss, torch.as_tensor(output.accuracy, device=self._anchor.device)
        if penalties:
            loss = loss + torch.stack(penalties).sum() / len(batch.programs)
        return LossOutput(loss.float() + 0 * self._anchor, accuracy.float())


class Trainer:
    def __init__(
        self, objective: Objective, recipe: Recipe, frozen: Frozen, processes: DistributedContext
    ) -> None:
        self.parts = objective.parts
        self.optimizer = Optimizer(objective.parts, recipe, frozen, processes.device)
        self._objective, self._recipe, self._processes = objective, recipe, processes
        self._shared = None
        if processes.world_size > 1:  # each batch leaves some modules unused
            self._shared = DistributedDataParallel(objective, find_unused_parameters=True)

    def train_step(self, batches: Sequence[Batch], step: int) -> Tensor:
        """Returns this process's part of the step's mean loss and accuracy."""
        recipe, processes = self._recipe, self._processes
        # So that a resumed run has the same dropout.
        seeds = np.random.SeedSequence([recipe.seed, step, processes.rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        self.optimizer.zero_grad()
        totals, objective = [], self._shared or self._objective
        for batch in batches:
            part = len(batch.programs) / recipe.batch_size
            last = batch is batches[-1]
            with self._shared.no_sync() if self._shared and not last else nullcontext():
                with autocast(processes.device, recipe.precision):
                    output: LossOutput = objective(batch.to(processes.device))
                with emulation(processes.device, recipe.precision):
                    # DDP takes the mean of the processes' gradients.
                    self.optimizer.backward(output.loss * (part * processes.world_size))
            totals.append(part * torch.stack(output).detach())
        self.optimizer.step(step)
        return torch.stack(totals).sum(0)
