"""Train a Network under Lightning, and reload it. Needs the examples extra.

python examples/pipelines/with_lightning.py --out runs/lightning [--steps 200]
"""

from pathlib import Path

import lightning
import torch
import torch.nn.functional as F
import tyro
from plain_loop import BATCH_SIZE, FEATURES, Batch, Questions, collate
from torch import Tensor
from torch.utils.data import DataLoader

import neurosym as ns


class Reasoner(lightning.LightningModule):
    """Takes names rather than a network, so that a checkpoint holds plain data only."""

    def __init__(self, language: str, library: str, width: int) -> None:
        super().__init__()
        self.save_hyperparameters()
        self.network = ns.compose(
            ns.load_language(language), library, features=FEATURES, width=width
        )

    def forward(self, batch: Batch) -> Tensor:
        """Lightning has moved the batch's tensors to the device, and left its programs alone."""
        logits: Tensor = self.network(batch.inputs, batch.programs)
        return logits

    def training_step(self, batch: Batch) -> Tensor:
        return F.cross_entropy(self(batch), batch.answers)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=3e-3)


def main(*, out: Path, steps: int = 200, workers: int = 1) -> None:
    """Train, save, load, and compare the two models on new questions.

    Args:
        out: A folder for the checkpoint.
        steps: Optimiser steps.
        workers: Processes that make batches.
    """
    lightning.seed_everything(0)
    model = Reasoner("clevr", "individual", width=32)
    loader = DataLoader(
        Questions(model.network, "train", steps * BATCH_SIZE),
        BATCH_SIZE,
        collate_fn=collate,
        num_workers=workers,
        # As on macOS and Windows: the language is pickled to the workers, and the programs back.
        multiprocessing_context="spawn" if workers else None,
    )
    trainer = lightning.Trainer(max_epochs=1, devices=1, logger=False, enable_checkpointing=False)
    trainer.fit(model, loader)
    checkpoint = out / "reasoner.ckpt"
    trainer.save_checkpoint(checkpoint)

    reloaded = Reasoner.load_from_checkpoint(checkpoint, map_location="cpu", weights_only=True)
    questions = Questions(model.network, "test", 500)
    test = collate([questions[index] for index in range(len(questions))])
    with torch.no_grad():
        before, after = model.cpu().eval()(test), reloaded.eval()(test)
    print(f"test accuracy: {(after.argmax(1) == test.answers).float().mean():.1%}")
    print(f"the same logits after reloading: {torch.equal(before, after)}")


if __name__ == "__main__":  # a spawned worker imports this file, and must not train too
    tyro.cli(main)
