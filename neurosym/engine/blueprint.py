"""A library applied to a language: every module of a network, with all its settings."""

from collections.abc import Collection, Mapping

import attrs

from neurosym.engine.library import Entry, Library
from neurosym.engine.module import ModuleKind
from neurosym.engine.vocabulary import Vocabulary
from neurosym.language.signatures import Schema
from neurosym.support.conversion import Setting
from neurosym.support.errors import NeurosymError, ProgramError, located
from neurosym.support.registry import Registry
from neurosym.support.settings import declared_settings, require_known, resolve_settings


@attrs.frozen(kw_only=True)
class Part:
    """A registered kind and its settings, defaults included, so that a stored one cannot drift."""

    kind: str
    settings: dict[str, Setting] = attrs.field(factory=dict, hash=False)
    operations: tuple[str, ...] = ()


@attrs.frozen(kw_only=True)
class Blueprint:
    """Plain data from which a `Network` is built, and which a checkpoint holds.

    Where several modules serve one operation, they take turns by step position.
    """

    structure: str
    vocabulary: Vocabulary
    stem: Part | None
    modules: dict[str, Part] = attrs.field(hash=False)
    readouts: dict[str, Part] = attrs.field(hash=False)


def draft_blueprint(
    schema: Schema,
    library: Library,
    *,
    structure: str,
    vocabulary: Vocabulary,
    settings: Mapping[str, Setting],
    operations: Collection[str],
    kinds: Registry[ModuleKind],
) -> Blueprint:
    """Give each of ``operations`` a module.

    A module's own settings come first, then ``settings``, then the library's, then its defaults.
    """
    entries = _assign(schema, library, operations)

    def part(role: str, entry: Entry) -> Part:
        with located(role):
            name = entry.kind or library.kind
            if name is None:
                raise NeurosymError("it names no kind, and the library has no default kind")
            require_known(entry.settings, declared_settings(kinds[name]))
            offered = {**library.settings, **settings, **entry.settings}
            resolved = resolve_settings(kinds[name], offered)
        return Part(kind=name, settings=resolved, operations=entry.operations or ())

    known = known_settings(library, kinds)
    require_known(settings, known)
    require_known(library.settings, known)

    wanted = {schema.types[schema.operations[name].output].readout for name in operations}
    return Blueprint(
        structure=structure,
        vocabulary=vocabulary,
        stem=part("stem", Entry(kind=library.stem)) if library.stem else None,
        modules={name: part(f"module {name}", entry) for name, entry in entries.items()},
        readouts={
            name: part(f"read-out {name}", Entry(kind=kind))
            for name, kind in library.readouts.items()
            if name in wanted
        },
    )


def known_settings(library: Library, kinds: Registry[ModuleKind]) -> set[str]:
    named = [library.kind, library.stem, *library.readouts.values()]
    named += [entry.kind for entry in library.modules.values()]
    return {setting for name in named if name for setting in declared_settings(kinds[name])}


def _assign(schema: Schema, library: Library, operations: Collection[str]) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for name, served in library.served().items():
        try:
            declared = [schema.operation(spelling) for spelling in served]
        except ProgramError as error:
            raise NeurosymError(error.cause, at=f"module {name}") from None
        if needed := tuple(each for each in declared if each in operations):
            entries[name] = attrs.evolve(library.modules[name], operations=needed)

    listed = {each for entry in entries.values() for each in entry.operations or ()}
    unlisted = tuple(each for each in operations if each not in listed)
    if unlisted and library.unlisted == "refuse":
        raise NeurosymError(
            f'no module serves {", ".join(unlisted)}; list them, or set unlisted = "separate"'
        )
    if unlisted and library.unlisted == "cycle":
        added = {f"turn{index}": Entry(operations=unlisted) for index in range(library.cycle)}
    else:
        added = {name: Entry(operations=(name,)) for name in unlisted}
    if clash := entries.keys() & added.keys():
        raise NeurosymError(f"the name {min(clash)} is needed for unlisted operations; rename it")
    return entries | added
