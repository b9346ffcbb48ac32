"""MAREO and the similarity routine on ART, with 95 of the 100 glyphs held out."""

import math
from collections.abc import Mapping
from functools import partial

from neurosym.experiments.presets.svrt import PLAIN_ADAM
from neurosym.model.config import TrainConfig

_TILE_TOKENS = ["block 32 8 4", "block 64 3 2", "average 4", "conv 32 1"]

_COMPACT: Mapping[str, Mapping[str, object]] = {
    # Two tokens, normalised against each other, would keep nothing but signs.
    "sd": {"steps": 2000, "settings": {"norm_epsilon": 1.0}},
    "rmts": {"steps": 1500},
    "dist3": {"steps": 2500, "parameters": {"steps": 6}},
    # ID's rule is about places, which tokens learn from a padded convolution over the tiles.
    "id": {
        "steps": 2500,
        "parameters": {"steps": 6},
        "settings": {"stages": [*_TILE_TOKENS, "block 128", "conv 32 1"]},
    },
}
# Table S6 of Vaishnav and Serre (2022), by task and holdout: problems, passes and learning rate.
_PAPER = {
    "sd": {0: (18_810, 50, 1e-4), 50: (4900, 50, 5e-4), 85: (420, 100, 5e-4), 95: (40, 200, 1e-3)},
    "rmts": {
        0: (10_000, 50, 5e-5),
        50: (10_000, 50, 1e-4),
        85: (10_000, 50, 5e-4),
        95: (480, 300, 5e-4),
    },
    "dist3": {
        0: (10_000, 50, 5e-5),
        50: (10_000, 50, 1e-4),
        85: (10_000, 50, 5e-5),
        95: (360, 300, 5e-4),
    },
    "id": {
        0: (10_000, 50, 5e-5),
        50: (10_000, 50, 5e-5),
        85: (10_000, 50, 5e-4),
        95: (8640, 100, 5e-4),
    },
}
_SIMILARITY_STEPS = {"sd": 1000, "rmts": 800, "dist3": 300, "id": 300}


def art_task(task: str) -> TrainConfig:
    """What all of ART's models have in common."""
    return TrainConfig(
        language="routine",
        routine="mareo-choice",
        library="mareo-art",
        domain="art",
        task=task or "sd",
        domain_settings={"augment": "affine"},
        batch_size=16,
        learning_rate=2e-3,
        warmup=0.1,
        weight_decay=0.01,
        validate_every=5000,  # validation has only the training glyphs, so it cannot pick a best
        validation_size=200,
        threads=1,
        precision="auto",
    )


def mareo_art(task: str) -> TrainConfig:
    """A compact MAREO, with the training glyphs augmented."""
    return art_task(task).updated(_COMPACT.get(task or "sd", {}))


def mareo_art_paper(task: str, holdout: int = 95) -> TrainConfig:
    """The authors' sizes, with shifts alone, and their schedule for the nearest holdout."""
    schedules = _PAPER.get(task, _PAPER["sd"])
    problems, passes, rate = schedules[min(schedules, key=lambda each: abs(each - holdout))]
    return art_task(task).updated(
        {
            **PLAIN_ADAM,
            "library": "mareo",
            "parameters": {"steps": 6} if task in ("dist3", "id") else {},
            "domain_settings": {"augment": "none", "holdout": holdout},
            "steps": passes * math.ceil(problems / 32),
            "batch_size": 32,
            "learning_rate": rate,
            "validate_every": 500,
            "threads": None,
        }
    )


mareo_art_paper_0, mareo_art_paper_50, mareo_art_paper_85 = (
    partial(mareo_art_paper, holdout=each) for each in (0, 50, 85)
)


def similarity_art(task: str) -> TrainConfig:
    """``similarity.routine``, on the same stimuli as MAREO."""
    return art_task(task).updated(
        {
            "routine": "similarity",
            "settings": {"width": 64, "stages": ["block 64 12 2", "average 16", "conv 64 1"]},
            "domain_settings": {"splice": 0.5},
            "steps": _SIMILARITY_STEPS.get(task or "sd", 1),
            "learning_rate": 3e-3,
        }
    )
