"""All of a model but its weights, as plain data."""

import attrs

from neurosym.data.text import Text
from neurosym.engine.blueprint import Blueprint, Part
from neurosym.language.language import LanguageSpec


@attrs.frozen(kw_only=True)
class ModelSpec:
    """What a checkpoint holds beside the weights. ``routine`` is in the canonical form."""

    language: LanguageSpec
    domain: Part
    encoder: Part
    network: Blueprint
    routine: str | None
    parser: Part | None = None
    text: Text | None = None
