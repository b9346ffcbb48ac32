"""What generated questions may speak of."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class World(NamedTuple):
    """Names are singular. A word that is listed more often is drawn more often.

    Attributes:
        categories: Those that each name belongs to. It may have none.
        alike: For each name, those that a question might ask after in its place.
        attributes: The values of each kind.
        kinds: The kind of each such value.
        facts: The values of each kind for the whole scene.
        relations: Those that are plausible between a subject's name and an object's.
    """

    categories: Mapping[str, Sequence[str]]
    alike: Mapping[str, Sequence[str]]
    attributes: Mapping[str, Sequence[str]]
    kinds: Mapping[str, str]
    facts: Mapping[str, Sequence[str]]
    relations: Mapping[tuple[str, str], Sequence[str]]
