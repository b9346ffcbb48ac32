"""The benchmark's sizes and batches."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple, cast

import torch
from torch import Tensor

from neurosym.domains.clevr.domain import Clevr
from neurosym.domains.clevr.scene import ATTRIBUTES, Scene
from neurosym.engine.inputs import Inputs, SharedInputs
from neurosym.engine.network import Network
from neurosym.language.language import Language
from neurosym.language.program import Program


class Workload(NamedTuple):
    """``tokens`` counts the head token.

    With several ``questions`` an image, that has only as many tokens as its scene has objects.
    The engine first runs ``warm_up`` other batches, as a job has done after its first seconds.
    """

    width: int
    heads: int
    tokens: int
    batch: int
    repeats: int = 5
    questions: int = 1
    warm_up: int = 0


WORKLOADS: Mapping[str, Workload] = {
    "objects": Workload(width=64, heads=4, tokens=11, batch=128, warm_up=20),
    "scenes": Workload(width=64, heads=4, tokens=11, batch=128, questions=10, warm_up=20),
    "small": Workload(width=256, heads=4, tokens=37, batch=64, warm_up=10),
    "regions": Workload(width=768, heads=12, tokens=37, batch=32, repeats=3, warm_up=2),
    "paper": Workload(width=768, heads=12, tokens=151, batch=16, repeats=3),
}


class Questions(NamedTuple):
    inputs: Inputs
    programs: Sequence[Program]
    answers: Tensor


def generated(size: Workload, network: Network, seed: int, device: torch.device) -> Questions:
    """CLEVR's programs, with random features and answers."""
    domain = Clevr(questions_per_scene=size.questions)
    examples = domain.generate(network.language, "test", seed, size.batch)
    programs = [cast(Program, each.program) for each in examples]
    objects = {each.subject: len(cast(Scene, each.scene).objects) for each in examples}
    features = torch.randn(len(objects), size.tokens - 1, size.width).to(device)
    answers = torch.randint(len(network.vocabulary.answers), (size.batch,)).to(device)
    if size.questions == 1:
        return Questions(features, programs, answers)
    mask = torch.arange(size.tokens - 1) < torch.tensor(list(objects.values()))[:, None]
    images = [list(objects).index(each.subject) for each in examples]
    inputs = SharedInputs({"features": features, "mask": mask.to(device)}, images)
    return Questions(inputs, programs, answers)


def chains(batch: Questions, language: Language, length: int, rng: Random) -> Questions:
    """The same batch, with programs of that many steps."""
    programs = []
    for _ in batch.programs:
        builder = language.builder()
        objects = builder.call("scene")
        for attribute in rng.choices(list(ATTRIBUTES), k=length - 2):
            value = rng.choice(ATTRIBUTES[attribute])
            objects = builder.call(f"filter_{attribute}", objects, arguments=[value])
        builder.call("count", objects)
        programs.append(builder.build())
    return batch._replace(programs=programs)
