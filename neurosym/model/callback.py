"""Callbacks: code of one's own that follows a training run, and may stop it."""

from collections.abc import Mapping
from pathlib import Path

import attrs

from neurosym.model.config import TrainConfig
from neurosym.model.model import Model


@attrs.define(kw_only=True, eq=False)
class RunState:
    """What a callback is told of its run.

    Attributes:
        folder: The run's.
        config: The run's.
        model: The model as it is now.
        step: How many steps are done, counting those before the run was resumed.
        stopping: Whether a callback has called `stop`.
    """

    folder: Path
    config: TrainConfig
    model: Model
    step: int
    stopping: bool = False

    def stop(self) -> None:
        """End the run at this step. It is saved and validated, and ``resume`` would go on."""
        self.stopping = True


class Callback:
    """Override the events that you need. Of several processes, only the first has callbacks."""

    def on_start(self, run: RunState) -> None:
        """Before the first step, of a resumed run too."""

    def on_log(self, run: RunState, metrics: Mapping[str, float]) -> None:
        """With each line of metrics: ``loss``, ``accuracy``, ``learning_rate`` and times."""

    def on_save(self, run: RunState, checkpoint: Path) -> None:
        """With a new checkpoint's folder, which is deleted once it is neither best nor last."""

    def on_validation(self, run: RunState, accuracy: float) -> None:
        """With the score of the checkpoint that was just saved."""

    def on_end(self, run: RunState) -> None:
        """However the run ends, by an error too."""
