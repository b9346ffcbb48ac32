"""MAREO and the similarity routine on ART, with 95 of the 100 glyphs held out."""

from collections.abc import Mapping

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
# Table S6 of Vaishnav and Serre (2022): passes x problems / batch size, and the learning rate.
_PAPER: Mapping[str, Mapping[str, object]] = {
    "sd": {"steps": 400, "learning_rate": 1e-3},
    "rmts": {"steps": 4500},
    "dist3": {"steps": 3600, "parameters": {"steps": 6}},
    "id": {"steps": 27_000, "parameters": {"steps": 6}},
}
_SIMILARITY_STEPS = {"sd": 1000, "rmts": 800, "dist3": 300, "id": 300}


def _art(task: str) -> TrainConfig:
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
    )


def mareo_art(task: str) -> TrainConfig:
    """A compact MAREO, with the training glyphs augmented."""
    return _art(task).updated(_COMPACT.get(task or "sd", {}))


def mareo_art_paper(task: str) -> TrainConfig:
    """The authors' sizes and schedules, with shifts alone."""
    paper = {
        "library": "mareo",
        "domain_settings": {"augment": "none"},
        "batch_size": 32,
        "learning_rate": 5e-4,
        "weight_decay": 0.0,
        "validate_every": 500,
        "threads": None,
    }
    return _art(task).updated(paper).updated(_PAPER.get(task or "sd", {}))


def similarity_art(task: str) -> TrainConfig:
    """``similarity.routine``, on the same stimuli as MAREO."""
    return _art(task).updated(
        {
            "routine": "similarity",
            "settings": {"width": 64, "stages": ["block 64 12 2", "average 16", "conv 64 1"]},
            "domain_settings": {"splice": 0.5},
            "steps": _SIMILARITY_STEPS.get(task or "sd", 1),
            "learning_rate": 3e-3,
        }
    )


def art_model(name: str, task: str) -> TrainConfig:
    """A baseline by name, or else the routine of that name or file at MAREO's compact sizes."""
    match name:
        case "mareo":
            return mareo_art(task)
        case "mareo-paper":
            return mareo_art_paper(task)
        case "similarity":
            return similarity_art(task)
        case "esbn" | "transformer" | "relation-network":
            return _on_objects(f"{name}-objects" if name == "relation-network" else name, task)
    return mareo_art(task).updated({"routine": name})


def _on_objects(routine: str, task: str) -> TrainConfig:
    """The baselines of Webb et al. (2021) get the glyphs one by one, and MAREO's steps."""
    in_pairs = {"norm_window": 2, "norm_epsilon": 1.0}  # the epsilon that MAREO gets on a pair
    return _art(task).updated(
        {
            "routine": routine,
            "steps": mareo_art(task).steps,
            "settings": in_pairs if task in ("sd", "rmts") else {},
            "domain_settings": {"view": "objects"},
        }
    )
