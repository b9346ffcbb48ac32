"""The training loop."""

import logging
import math
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial

import torch
from torch import Tensor

from neurosym.data.examples import Example
from neurosym.data.metrics import Tally
from neurosym.engine.devices import allow_backward
from neurosym.model.callback import Callback, RunState
from neurosym.model.devices import cpu_threads
from neurosym.model.task import Task
from neurosym.support.chunks import chunks
from neurosym.support.errors import Interrupted, NeurosymError
from neurosym.support.heap import settled_heap
from neurosym.support.progress import progress_bar
from neurosym.support.signals import Request, deferred_signals
from neurosym.training.batches import Batches
from neurosym.training.distributed import DistributedContext
from neurosym.training.freezing import start_training
from neurosym.training.run import Run
from neurosym.training.trainer import Trainer

logger = logging.getLogger(__name__)


class Loop:
    """Trains from a run's last checkpoint, if it has one. Checkpoints hold the ``description``."""

    def __init__(
        self,
        state: RunState,
        callbacks: Sequence[Callback],
        task: Task,
        description: Mapping[str, object],
        trainer: Trainer,
        batches: Batches,
        validation: Sequence[Example],
        run: Run,
        processes: DistributedContext,
    ) -> None:
        self._state, self._callbacks = state, callbacks if processes.is_main else ()
        self._parts, self._description = dict(state.model.named_children()), description
        self._trainer, self._batches, self._recipe = trainer, batches, batches.recipe
        self._validation, self._run, self._processes = validation, run, processes
        self._score = partial(task.validate, state.model)
        self._recent: list[Tensor] = []
        self._started = self._saved_at = time.perf_counter()
        self._waited = 0.0

    def fit(self) -> None:
        self._restore()
        with ExitStack() as stack:
            stack.enter_context(cpu_threads(self._recipe.threads))
            stack.enter_context(settled_heap())
            request = stack.enter_context(deferred_signals())
            self._run.begin()
            for callback in self._callbacks:
                callback.on_start(self._state)
                stack.callback(callback.on_end, self._state)
            step, stopped = self._run.step, self._stopped()
            if stopped and not self._run.pointers.last:
                self._save(step)
            if self._run.score_pending and (stopped or (step and self._validates(step))):
                self._validate(step, request)
            if not self._stopped():
                self._train(request)
            if self._stopped():
                logger.info(f"stopped by a callback at step {self._run.step}")

    def _train(self, request: Request) -> None:
        recipe, first = self._recipe, self._run.step
        self._start_training()
        loading = self._batches.load(first, pinned=self._processes.device.type == "cuda")
        with closing(loading), progress_bar() as bar:
            task = bar.add_task("training", total=recipe.steps, completed=first)
            for step in range(first + 1, recipe.steps + 1):
                asked = time.perf_counter()
                batches = next(loading)
                self._waited += time.perf_counter() - asked
                self._recent.append(self._trainer.train_step(batches, step - 1))
                bar.advance(task)

                self._state.step = step
                overdue = time.perf_counter() - self._saved_at >= 60 * recipe.save_minutes
                signalled, overdue_anywhere = self._processes.all_reduce(request.number, overdue)
                saving = signalled or overdue_anywhere or self._validates(step)
                if not (saving or step % recipe.log_every == 0):
                    continue
                bar.update(task, description=(summary := self._log(step)))
                if saving or self._stopped():
                    self._save(step)
                if signalled:
                    raise self._interruption(request)
                if self._validates(step) or self._stopped():
                    accuracy = self._validate(step, request)
                    progress = f"step {step}/{recipe.steps}"
                    logger.info(f"{progress}: {summary}, on validation {accuracy:.1%}")
                if self._stopped():
                    return
                self._start_training()  # validation or a callback may have left it

    def _start_training(self) -> None:
        start_training(self._trainer.parts)
        allow_backward(self._state.model)

    def _stopped(self) -> bool:
        return any(self._processes.all_reduce(self._state.stopping))

    def _validates(self, step: int) -> bool:
        return step % self._recipe.validate_every == 0 or step == self._recipe.steps

    def _restore(self) -> None:
        if self._run.pointers.last:
            checkpoint = self._run.last_checkpoint()
            for name, part in self._parts.items():
                checkpoint.restore(name, part)
            self._trainer.optimizer.restore(checkpoint.tensors("optimizer"))
        self._processes.barrier()  # nothing is written until every process has read

    def _log(self, step: int) -> str:
        loss, accuracy = self._processes.all_reduce(*torch.stack(self._recent).mean(0).tolist())
        self._recent.clear()
        if not math.isfinite(loss):
            raise self._divergence(f"the loss is {loss} by step {step}")
        metrics = {
            "loss": loss,
            "accuracy": accuracy,
            "learning_rate": self._recipe.rate_at(step - 1),
            "seconds": time.perf_counter() - self._started,
            "seconds_waiting": self._waited,
        }
        self._run.log(step, **metrics)
        for callback in self._callbacks:
            callback.on_log(self._state, metrics)
        return f"loss {loss:.4f}, accuracy {accuracy:.1%}"

    def _save(self, step: int) -> None:
        weights = self._trainer.parts.parameters()
        if not torch.stack([each.isfinite().all() for each in weights]).all():
            raise self._divergence(f"a weight is not finite after step {step}")
        optimizer = {"optimizer": self._trainer.optimizer.tensors()}
        self._run.save(step, self._description, {**self._parts, **optimizer})
        self._saved_at = time.perf_counter()
        for callback in self._callbacks:
            callback.on_save(self._state, self._run.last_checkpoint().folder)

    def _validate(self, step: int, request: Request) -> float:
        """It comes after the save, so that a signal need not wait for it."""
        self._processes.broadcast_buffers(self._trainer.parts)
        correct = total = 0
        for examples in chunks(self._processes.shard(self._validation), self._batches.pass_size):
            if request.number:
                break
            tally = self._score(examples)
            correct, total = correct + tally.correct, total + tally.total
        stopping, *counts = self._processes.all_reduce(request.number, correct, total)
        if stopping:
            raise self._interruption(request)
        accuracy = Tally(*map(round, counts)).accuracy
        self._run.score(step, accuracy)
        for callback in self._callbacks:
            callback.on_validation(self._state, accuracy)
        return accuracy

    def _interruption(self, request: Request) -> Interrupted:
        logger.info(f"interrupted, and saved at step {self._run.step}")
        self._processes.barrier()  # torchrun kills the rest once one process has ended
        return Interrupted(request.number or signal.SIGTERM)

    def _divergence(self, cause: str) -> NeurosymError:
        kept = (
            f"the checkpoint of step {self._run.step} is kept"
            if self._run.step
            else "nothing was saved"
        )
        advice = "check the model, or try a lower learning rate"
        return NeurosymError(f"{cause}, and {kept}; {advice}", at=self._run.folder)
