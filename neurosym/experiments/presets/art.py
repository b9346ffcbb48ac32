"""MAREO, its baselines and the similarity routine on ART, with 95 of the 100 glyphs held out."""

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
_TRANSFORMER_STEPS = {"sd": 1000, "rmts": 2500, "dist3": 1500, "id": 2500}
_RELATION_NETWORK_STEPS = {"sd": 1000, "rmts": 1500, "dist3": 3000, "id": 4000}
_PAIRED = "sd", "rmts"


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


def esbn_art(task: str) -> TrainConfig:
    """The baselines of Webb et al. (2021) get the glyphs one by one."""
    in_pairs = {"norm_window": 2, "norm_epsilon": 1.0}  # the epsilon that MAREO gets on a pair
    return art_task(task).updated(
        {
            "routine": "esbn",
            "steps": mareo_art(task).steps,
            "settings": in_pairs if task in _PAIRED else {},
            "domain_settings": {"view": "objects"},
        }
    )


def transformer_art(task: str) -> TrainConfig:
    """Beyond pairs, each glyph starts by attending to its copies, and so can read their places."""
    on_pairs = {"sequence_heads": 2}
    on_rows = {"width": 128, "sequence_heads": 4, "mimetic_init": 4.0, "norm_gains": [0.3]}
    return _slow_learner(task, channels=64).updated(
        {
            "routine": "transformer",
            "steps": _TRANSFORMER_STEPS.get(task, 1),
            "domain_settings": {} if task in _PAIRED else {"splice": 0.0},
            "settings": {"feed_forward": 256, **(on_pairs if task in _PAIRED else on_rows)},
        }
    )


def relation_network_art(task: str) -> TrainConfig:
    """With an index of one number, as the papers have it, it stalls near 50 on dist3."""
    return _slow_learner(task, channels=32).updated(
        {
            "routine": "relation-network-objects",
            "steps": _RELATION_NETWORK_STEPS.get(task, 1),
            "settings": {"width": 8, "layer_width": 256, "norm_gains": [0.5], "one_hot": True},
            "domain_settings": {"splice": 0.0} if task == "id" else {},
            "batch_size": 64,
            "learning_rate": 4e-3,
        }
    )


def _slow_learner(task: str, channels: int) -> TrainConfig:
    """What takes these two off chance: SOAP, and an encoder that ignores shifts from the start."""
    stages = [f"block {channels} 12 4", "average 8"]
    return esbn_art(task).updated(
        {
            "settings": {"object_stages": stages, "norm_bias": 0.0},
            "optimizer": "soap",
            "batch_size": 32,
            "learning_rate": 3e-3,
            "warmup": 0.05,
            "hold": 0.7,
        }
    )
