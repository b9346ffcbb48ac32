"""A callback that writes a run's metrics for TensorBoard."""

from collections.abc import Mapping

from neurosym.model.callback import Callback, RunState
from neurosym.support.extras import import_extra


class TensorBoard(Callback):
    """Writes a run's metrics into its folder, for ``tensorboard --logdir RUN``."""

    def __init__(self) -> None:
        self._tensorboard = import_extra("torch.utils.tensorboard", "tensorboard")

    def on_start(self, run: RunState) -> None:
        # An interrupted run may have logged steps after its last save, which are now done again.
        self._writer = self._tensorboard.SummaryWriter(
            run.folder / "tensorboard", purge_step=run.step + 1
        )

    def on_log(self, run: RunState, metrics: Mapping[str, float]) -> None:
        for name, value in metrics.items():
            self._writer.add_scalar(f"train/{name}", value, run.step)

    def on_validation(self, run: RunState, accuracy: float) -> None:
        self._writer.add_scalar("validation/accuracy", accuracy, run.step)

    def on_end(self, run: RunState) -> None:
        self._writer.close()
