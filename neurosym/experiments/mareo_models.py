"""The rows of the MAREO paper's tables: the tables' own, or else a preset, or else a routine."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeAlias

from neurosym.experiments.presets.art import (
    esbn_art,
    mareo_art,
    mareo_art_paper,
    relation_network_art,
    similarity_art,
    transformer_art,
)
from neurosym.experiments.presets.svrt import (
    attention_resnet50,
    mareo_svrt,
    mareo_svrt_large,
    mareo_svrt_paper,
    resnet50,
    similarity_svrt,
)
from neurosym.model.config import TrainConfig
from neurosym.model.experiment import Selection
from neurosym.support.errors import NeurosymError

_Row: TypeAlias = Callable[[str, int], TrainConfig]
"""From a task, and SVRT's number of images or ART's holdout."""


def svrt_model(selection: Selection, name: str, task: str, samples: int) -> TrainConfig:
    if name in _SVRT_ROWS:
        return _SVRT_ROWS[name](task, samples)
    return _preset_or_routine(selection, name, task, mareo_svrt(task))


def art_model(selection: Selection, name: str, task: str, holdout: int) -> TrainConfig:
    if name in _ART_ROWS:
        return _ART_ROWS[name](task, holdout)
    return _preset_or_routine(selection, name, task, mareo_art(task))


def _preset_or_routine(
    selection: Selection, name: str, task: str, usual: TrainConfig
) -> TrainConfig:
    config = selection.preset(name, task) or usual.updated({"routine": name})
    if config.domain != usual.domain:
        cause = f"its domain is {config.domain}, and the table's is {usual.domain}"
        raise NeurosymError(cause, at=name)
    return config


def _changed(preset: Callable[[str], TrainConfig], **changes: object) -> _Row:
    return lambda task, _: preset(task).updated(changes)


# MAREO's large bias would swamp dot products, and many tasks have only two objects.
_on_shapes = partial(
    _changed,
    mareo_svrt,
    settings={"norm_bias": 0.0, "norm_gains": [1.0], "norm_epsilon": 1.0},
    domain_settings={"view": "objects"},
)
_SVRT_ROWS: Mapping[str, _Row] = {
    **dict.fromkeys(("mareo-paper", "mareo-svrt-paper"), mareo_svrt_paper),
    **dict.fromkeys(("resnet50", "resnet50-svrt"), resnet50),
    **dict.fromkeys(("attn-resnet50", "attn-resnet50-svrt"), attention_resnet50),
    "mareo-large": _changed(mareo_svrt_large),
    "similarity-no-polar": _changed(similarity_svrt, settings={"view": "square"}),
    "similarity-no-components": _changed(similarity_svrt, settings={"grouping": "nearness"}),
    "esbn": _on_shapes(routine="esbn"),
    "transformer": _on_shapes(routine="transformer"),
    "relation-network": _changed(
        mareo_svrt, routine="relation-network", library="relation-network-svrt"
    ),
}
_ART_ROWS: Mapping[str, _Row] = {
    **dict.fromkeys(("mareo-paper", "mareo-art-paper"), mareo_art_paper),
    "mareo": _changed(mareo_art),
    "similarity": _changed(similarity_art),
    "esbn": _changed(esbn_art),
    "transformer": _changed(transformer_art),
    "relation-network": _changed(relation_network_art),
}
