"""Train a Network on a Hugging Face vision model's features. Needs the examples extra.

    python examples/pipelines/hugging_face_features.py [--backbone microsoft/resnet-50]

It renders a few CLEVR images and fits their questions. That is far too few to generalise from, so
it shows instead that the answers come from the features: with the wrong images they get worse.
"""

from statistics import fmean

import torch
import torch.nn.functional as F
import tyro
from einops import rearrange
from PIL import Image
from torch import Tensor
from transformers import AutoImageProcessor, AutoModel

import neurosym as ns

HEIGHT, WIDTH = 140, 210  # CLEVR's proportions, in whole patches of DINOv2
GRID = 4, 6


@torch.no_grad()
def extract(backbone: str, images: list[Image.Image]) -> Tensor:
    """``(image, row, column, feature)``, from a CNN or a vision Transformer."""
    processor = AutoImageProcessor.from_pretrained(backbone)
    model = AutoModel.from_pretrained(backbone).eval()
    grids = []
    for image in images:
        # The processor's own resizing would crop away the objects at the sides.
        resized = image.resize((WIDTH, HEIGHT))
        pixels = processor(resized, do_resize=False, do_center_crop=False, return_tensors="pt")
        maps = model(**pixels).last_hidden_state
        if maps.ndim == 3:  # a Transformer's patches, which follow its class token
            rows, columns = HEIGHT // model.config.patch_size, WIDTH // model.config.patch_size
            maps = maps[:, -rows * columns :].mT.unflatten(-1, (rows, columns))
        grids.append(F.adaptive_avg_pool2d(maps, GRID))
    features = rearrange(torch.cat(grids), "image feature row column -> image row column feature")
    return features - features.mean(0)  # takes away the backdrop, which all the images share


def main(*, backbone: str = "facebook/dinov2-small", images: int = 24, steps: int = 150) -> None:
    """Print the loss as it falls, and how well the network has fitted the questions.

    Args:
        backbone: A model's name on the Hugging Face Hub, or its folder.
        images: Images to render, each with ten questions.
        steps: Optimiser steps.
    """
    torch.manual_seed(0)
    clevr, domain = ns.load_language("clevr"), ns.Registries().domains["clevr"](images=True)
    examples = domain.generate(clevr, "train", seed=0, count=10 * images)
    subjects = {each.subject: each for each in examples}
    pictures = [each.open_image() for each in subjects.values()]
    features = extract(backbone, pictures)  # once, since the backbone stays frozen
    print(f"features (image, row, column, feature): {tuple(features.shape)}")

    network = ns.compose(clevr, "clevr-semantic", features=features.shape[-1], width=32, heads=2)
    shown = torch.tensor([list(subjects).index(each.subject) for each in examples])
    programs = [each.program for each in examples if each.program]
    answers = torch.tensor([network.vocabulary.answer_ids[e.answer] for e in examples if e.answer])

    optimizer, losses = torch.optim.AdamW(network.parameters(), lr=3e-3), []
    for step in range(1, steps + 1):
        rows = torch.randperm(len(examples))[:24]
        logits = network(features[shown[rows]], [programs[row] for row in rows])
        loss = F.cross_entropy(logits, answers[rows])
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.item())
        if step % max(1, steps // 5) == 0:
            print(f"step {step}: loss {fmean(losses):.3f}")
            losses.clear()

    with torch.no_grad():
        for name, seen in {"right": features, "wrong": features.roll(1, dims=0)}.items():
            correct = network.eval()(seen[shown], programs).argmax(1) == answers
            print(f"training accuracy with the {name} images: {correct.float().mean():.1%}")


if __name__ == "__main__":
    tyro.cli(main)
