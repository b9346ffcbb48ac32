"""From a language and a library to a network."""

from collections.abc import Collection
from pathlib import Path

from neurosym.engine.blueprint import draft_blueprint
from neurosym.engine.library import read_library
from neurosym.engine.network import Network
from neurosym.engine.vocabulary import Vocabulary
from neurosym.language.language import Language
from neurosym.model.registries import Registries
from neurosym.support.conversion import Setting
from neurosym.support.errors import located


def compose(
    language: Language,
    library: str | Path = "individual",
    *,
    structure: str = "tree",
    vocabulary: Vocabulary | None = None,
    operations: Collection[str] | None = None,
    registries: Registries | None = None,
    **settings: Setting,
) -> Network:
    """Build a network, with fresh weights, that runs the language's programs.

    Args:
        language: The language.
        library: A registered library's name, or a library file.
        structure: ``"tree"``, ``"stack"`` or another registered structure.
        vocabulary: Words and answers to know, before those that the language declares.
        operations: Build modules for these operations only. By default, for all.
        registries: Where names are looked up.
        settings: For every module kind that takes them, such as ``width=128``. A TMN needs
            ``features``, the size of its input tokens.
    """
    registries = registries or Registries()
    schema = language.schema
    wanted = schema.operations if operations is None else set(map(schema.operation, operations))
    definition = read_library(library, registries.libraries)
    with located(f"library {library}"):
        blueprint = draft_blueprint(
            schema,
            definition,
            structure=structure,
            vocabulary=(vocabulary or Vocabulary()).extended(schema),
            settings=settings,
            operations=[name for name in schema.operations if name in wanted],
            kinds=registries.kinds,
        )
    return Network(language, blueprint, registries.kinds, registries.structures)
