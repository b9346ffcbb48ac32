"""Language files: ``NAME.toml``, and ``NAME.lark`` beside it."""

from functools import partial
from pathlib import Path

import attrs

from neurosym.language.grammar import Grammar
from neurosym.language.language import LanguageSpec, canonical_grammar
from neurosym.language.signatures import Schema, Signature, Type
from neurosym.support.conversion import convert
from neurosym.support.errors import NeurosymError
from neurosym.support.extends import read_extending
from neurosym.support.registry import Registry
from neurosym.support.resources import find


@attrs.frozen(kw_only=True)
class _LanguageFile:
    name: str | None = None
    grammar: Path | None = None
    domain: str | None = None
    lowering: str | None = None
    types: dict[str, Type] = attrs.field(factory=dict)
    operations: dict[str, Signature] = attrs.field(factory=dict)


def read_language(source: str | Path, known: Registry[Path]) -> LanguageSpec:
    """Read the language with this name, or with this ``.toml`` or ``.lark`` file."""
    path = find(known, source)
    signatures = path.with_suffix(".toml") if path.suffix == ".lark" else path
    spec = read_extending(signatures, partial(find, known), _merged)
    if not spec.schema.operations:
        raise NeurosymError("the language has no [operations]", at=path)
    return spec


def _merged(path: Path, table: dict[str, object], parent: LanguageSpec | None) -> LanguageSpec:
    file, parent = convert(table, _LanguageFile), parent or _blank()
    schema = Schema(
        name=file.name or path.stem,
        types=parent.schema.types | file.types,
        operations=parent.schema.operations | file.operations,
    )
    syntax = path.parent / file.grammar if file.grammar else path.with_suffix(".lark")
    return LanguageSpec(
        schema=schema,
        grammar=Grammar.read(syntax) if file.grammar or syntax.exists() else parent.grammar,
        domain=file.domain or parent.domain,
        lowering=file.lowering or parent.lowering,
    )


def _blank() -> LanguageSpec:
    schema = Schema(name="", types={}, operations={})
    return LanguageSpec(
        schema=schema, grammar=canonical_grammar(), domain="plain", lowering="aliases"
    )
