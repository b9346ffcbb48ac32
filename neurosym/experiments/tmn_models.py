"""The rows of the TMN paper's tables. Each changes a config that all share."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import attrs

from neurosym.model.config import TrainConfig
from neurosym.support.conversion import Setting

Changes: TypeAlias = Mapping[str, object]


class Row(NamedTuple):
    """``recipes`` has further changes by what it trains on: a download's name, or ``generated``."""

    title: str
    changes: Changes
    recipes: Mapping[str, Changes] = {}


_STACK = {"structure": "stack"}
# Passes over texts of like length need less padding.
_WORDS = {"library": "transformer", "structure": "last", "text": "question", "accumulate": 4}
_PROGRAM = _WORDS | {"text": "program"}
_EVERY_STEP = {"supervision": "steps"}

_OWN_WORDS = {"settings": {"shared_words": ""}}
_PLAIN: Mapping[str, Changes] = {
    "CoGenT": {"learning_rate": 2e-5},
    "GQA": {"learning_rate": 1e-5, **_OWN_WORDS},
}
_THIRTY_PASSES = {"CLEVR": {"steps": 164_063}}
# As Bahdanau et al. (2020) train it.
_VECTOR = {"settings": {"width": 128, "shared_words": ""}, "learning_rate": 1e-4, "steps": 500_000}


def _patient(
    lessons: str, steps: int, learning_rate: float, **settings: Setting
) -> Mapping[str, Changes]:
    """For a row that needs more than a TMN does to learn the generated questions."""
    changes = {"steps": steps, "learning_rate": learning_rate, "settings": settings, "hold": 0.7}
    checks = {"validate_every": 1000, "validation_size": 500}
    return {"generated": {**changes, **checks, "domain_settings": {"lessons": lessons}}}


ROWS = {
    "transformer": Row(
        "Transformer", _WORDS, {**_PLAIN, **_THIRTY_PASSES, **_patient("thorough", 4500, 4e-3)}
    ),
    "transformer-pr": Row("Transformer w/ PR", _PROGRAM, {**_PLAIN, "generated": {"steps": 3500}}),
    "transformer-vl": Row(
        "Transformer w/ PR + VL",
        _PROGRAM | _STACK | {"library": "transformer-vl"},
        {**_PLAIN, **_patient("thorough", 7000, 4e-3)},
    ),
    "transformer-vl-st": Row(
        "Transformer w/ PR + VL + ST", _STACK | {"library": "transformer-vl-st"}
    ),
    "tmn-stack": Row("TMN-Stack", _STACK),
    "tmn-tree": Row("TMN-Tree", {"structure": "tree"}),
    "vector-nmn": Row(
        "Vector-NMN",
        {"library": "vector-nmn", "structure": "tree"},
        {
            **dict.fromkeys(("CLEVR", "CoGenT", "GQA"), _VECTOR),
            **_patient("gradual", 9000, 3e-3, width=128, kernel=1, init_scale=1.0),
        },
    ),
    "order": Row("order", {"library": "order"}, _patient("gradual", 8000, 2.5e-3, width=96)),
    "mmn": Row("MMN", {"library": "mmn", "structure": "tree"} | _EVERY_STEP, {"GQA": _OWN_WORDS}),
    "tmn-stack-steps": Row("TMN-Stack, every step", _STACK | _EVERY_STEP),
    "tmn-tree-steps": Row("TMN-Tree, every step", {"structure": "tree"} | _EVERY_STEP),
}
ROWS |= {
    f"{name}-{depth}": Row(
        f"{ROWS[name].title}, {depth} layers",
        {**ROWS[name].changes, "settings": {"depth": depth}},
        ROWS[name].recipes,
    )
    for name in ("transformer", "transformer-pr")
    for depth in (6, 3)
}


def row_config(name: str, shared: TrainConfig, data: str) -> tuple[str, TrainConfig]:
    """The title and config of a row, a library, or ``ROW=LIBRARY``."""
    row, _, library = name.partition("=")
    if library and row.casefold() in ROWS:
        return name, _configured(ROWS[row.casefold()], shared, data).updated({"library": library})
    if name.casefold() in ROWS:
        return ROWS[name.casefold()].title, _configured(ROWS[name.casefold()], shared, data)
    return name, shared.updated({"library": name})


def _configured(row: Row, shared: TrainConfig, data: str) -> TrainConfig:
    config = shared.updated(row.changes).updated(row.recipes.get(data, {}))
    if config.supervision == "steps":
        config = attrs.evolve(config, settings={"drift_penalty": 0.4} | config.settings)
    if config.text == "program" and config.data is None:  # as much, in two thirds of the tokens
        config = attrs.evolve(config, text="steps")
    return config
