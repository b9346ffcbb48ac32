"""How often a model names an object's shape and its colour, on CoGenT's two sets of pairs.

    python tools/cogent_pairs.py MODEL SCENES.json IMAGES

The model has a detector, or is one of ``clevr-concepts``. An object that it misses counts as wrong.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import torch

import neurosym as ns

A_CUBES = {"gray", "blue", "brown", "yellow"}


def condition(color: str, shape: str) -> str:
    if shape == "sphere":
        return "spheres"
    return "A's pairs" if (color in A_CUBES) == (shape == "cube") else "B's pairs"


def named(model: ns.Model, batch: ns.EncodedBatch, kind: str, token: int) -> str:
    """What the model says of one token: the detector itself, or else the step ``query_KIND``."""
    if model.detects:
        return str(getattr(batch.scenes[0].objects[token], kind))  # type: ignore[attr-defined]
    program = model.language.parse(f"query_{kind}(unique(scene()))")
    objects = model.network.trace(batch.inputs, [program])[0].steps[1].output
    only = torch.full_like(torch.as_tensor(objects[0]), -1e4).index_fill(
        0, torch.tensor(token), 0.0
    )
    chosen = type(objects)(only, *objects[1:])
    logits = model.network.trace(batch.inputs, [program], replace={1: chosen})[0].steps[-1].output
    return model.network.vocabulary.answers[int(torch.as_tensor(logits).argmax())]


@torch.no_grad()
def main(source: str, scenes: str, images: str) -> None:
    model, right, seen = ns.load(source, device="cpu"), Counter[tuple[str, str]](), Counter[str]()
    for record in json.loads(Path(scenes).read_text())["scenes"]:
        image, program = Path(images) / record["image_filename"], model.language.parse("scene()")
        example = ns.Example(
            id="", program=program, scene=model.domain.read_scene(record), image=image
        )
        batch = model.encode([example])
        for true, tokens in zip(record["objects"], batch.tokens_by_object(0), strict=True):
            seen[pairs := condition(true["color"], true["shape"])] += 1
            for kind in ("shape", "color") if tokens else ():
                right[pairs, kind] += named(model, batch, kind, min(tokens)) == true[kind]
    for pairs, count in sorted(seen.items()):
        shape, color = (right[pairs, kind] / count for kind in ("shape", "color"))
        print(f"{pairs}: {count} objects, shape {shape:.1%}, colour {color:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
