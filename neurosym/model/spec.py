"""All of a model but its weights, as plain data."""

import attrs

from neurosym.data.text import Text
from neurosym.engine.blueprint import Blueprint, Part
from neurosym.language.language import LanguageSpec


@attrs.frozen(kw_only=True)
class ModelSpec:
    """What a checkpoint holds beside the weights.

    Attributes:
        routine: In the canonical form.
        parser_language: The parser's, if it came from a model of a larger or smaller language.
    """

    language: LanguageSpec
    domain: Part
    encoder: Part
    network: Blueprint
    routine: str | None
    parser: Part | None = None
    text: Text | None = None
    parser_language: LanguageSpec | None = None
