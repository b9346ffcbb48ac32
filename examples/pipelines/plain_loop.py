"""Train a Network in a plain PyTorch loop, with a Dataset and a collate function of one's own.

python examples/pipelines/plain_loop.py [--steps 300]
"""

from collections.abc import Sequence
from random import Random
from statistics import fmean
from typing import NamedTuple

import torch
import torch.nn.functional as F
import tyro
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader, Dataset

import neurosym as ns

COLORS, SHAPES = ("red", "green", "blue"), ("cube", "sphere", "cylinder")
FEATURES = len(COLORS) + len(SHAPES)
BATCH_SIZE = 32


class Question(NamedTuple):
    objects: Tensor  # (token, feature)
    program: ns.Program
    answer: int


class Batch(NamedTuple):
    inputs: dict[str, Tensor]
    programs: list[ns.Program]
    answers: Tensor


class Questions(Dataset[Question]):
    """Questions about a few objects. A detector's features could take the one-hot ones' place."""

    def __init__(self, network: ns.Network, split: str, count: int) -> None:
        self.language, self.answer_ids = network.language, network.vocabulary.answer_ids
        self.split, self.count = split, count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Question:
        rng = Random(f"{self.split} {index}")
        objects = [(rng.choice(COLORS), rng.choice(SHAPES)) for _ in range(rng.randint(2, 5))]
        color, shape = rng.choice(COLORS), rng.choice(SHAPES)
        if rng.random() < 0.5:
            text = f"count(filter_color[{color}](scene()))"
            answer = str(sum(color in each for each in objects))
        else:
            text = f"exist(filter_shape[{shape}](filter_color[{color}](scene())))"
            answer = "yes" if (color, shape) in objects else "no"
        features = torch.tensor([[float(w in each) for w in COLORS + SHAPES] for each in objects])
        return Question(features, self.language.parse(text), self.answer_ids[answer])


def collate(questions: Sequence[Question]) -> Batch:
    """Pads the objects. Programs need no padding: they stay a list, of any mix of shapes."""
    objects = [each.objects for each in questions]
    present = [torch.ones(len(each), dtype=torch.bool) for each in objects]
    return Batch(
        inputs={"features": pad_sequence(objects, True), "mask": pad_sequence(present, True)},
        programs=[each.program for each in questions],
        answers=torch.tensor([each.answer for each in questions]),
    )


@torch.no_grad()
def accuracy(network: ns.Network, questions: Questions) -> float:
    network.eval()
    right = 0
    for inputs, programs, answers in DataLoader(questions, 256, collate_fn=collate):
        right += (network(inputs, programs).argmax(1) == answers).sum().item()
    return right / len(questions)


def main(*, steps: int = 300) -> None:
    """Print the loss as it falls, and the accuracy on new questions.

    Args:
        steps: Optimiser steps.
    """
    torch.manual_seed(0)
    network = ns.compose(ns.load_language("clevr"), "individual", features=FEATURES, width=32)
    optimizer = torch.optim.AdamW(network.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
    questions = Questions(network, "train", steps * BATCH_SIZE)

    losses = []
    for step, batch in enumerate(DataLoader(questions, BATCH_SIZE, collate_fn=collate), 1):
        loss = F.cross_entropy(network(batch.inputs, batch.programs), batch.answers)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % max(1, steps // 5) == 0:
            print(f"step {step}: loss {fmean(losses):.3f}")
            losses.clear()
    print(f"test accuracy: {accuracy(network, Questions(network, 'test', 500)):.1%}")


if __name__ == "__main__":
    tyro.cli(main)
