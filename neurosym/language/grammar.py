"""Lark grammars that stand alone, and syntax errors in plain words."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path

import attrs
import lark

from neurosym.support.errors import NeurosymError, ProgramError, brief
from neurosym.support.reading import read_text

_EXCERPT_WIDTH = 100


@attrs.frozen(kw_only=True, cache_hash=True)
class Grammar:
    """A grammar's text with that of the files it imports, so that a checkpoint can hold it."""

    text: str
    imports: dict[str, str] = attrs.field(factory=dict, hash=False)

    @classmethod
    def read(cls, path: Path) -> "Grammar":
        imports: dict[str, str] = {}

        def read_import(name: str) -> str:
            imports[name] = (path.parent / name).read_text(encoding="utf-8-sig")
            return imports[name]

        text = read_text(path)
        _compile(text, read_import, origin=path)
        return cls(text=text, imports=imports)

    def parse(self, text: str) -> lark.ParseTree:
        parser = _parser(self)
        try:
            return parser.parse(text)
        except lark.UnexpectedInput as error:
            raise _syntax_error(error, text, parser) from None


def excerpt(text: str, start: int, end: int) -> str:
    """The line of ``text`` that holds ``start``, with a marker under it as far as ``end``."""
    first = max(text.rfind("\n", 0, start) + 1, start - _EXCERPT_WIDTH // 2)
    line = text[first : first + _EXCERPT_WIDTH].partition("\n")[0].replace("\t", " ").rstrip()
    marker = "^" * max(1, min(end - first, len(line)) - (start - first))
    return f"    {line}\n    {' ' * (start - first)}{marker}"


def point_at(error: ProgramError, text: str, start: int, end: int) -> ProgramError:
    """Quote the text at fault, unless a narrower piece of it is quoted already."""
    if not error.excerpt:
        error.span, error.excerpt = (start, end), excerpt(text, start, end)
        if "\n" in text.strip():
            line = text.count("\n", 0, start) + 1
            error.places.insert(0, f"line {line}")
    return error


@functools.cache
def _parser(grammar: Grammar) -> lark.Lark:
    return _compile(grammar.text, functools.partial(_stored_import, grammar.imports))


def _stored_import(imports: Mapping[str, str], name: str) -> str:
    if name not in imports:
        raise FileNotFoundError(name)  # Lark then tries its own grammars, such as `common`
    return imports[name]


def _compile(text: str, read_import: Callable[[str], str], origin: Path | None = None) -> lark.Lark:
    try:
        return lark.Lark(
            text,
            parser="lalr",
            propagate_positions=True,
            maybe_placeholders=False,
            import_paths=[lambda _, name: (name, read_import(name))],
        )
    except (lark.LarkError, OSError) as error:
        raise NeurosymError(f"not a valid LALR grammar: {error}", at=origin) from None


def _syntax_error(error: lark.UnexpectedInput, text: str, parser: lark.Lark) -> ProgramError:
    if isinstance(error, lark.UnexpectedToken):
        ended = error.token.type == "$END"
        start = len(text.rstrip()) if ended else error.token.start_pos or 0
        found = "" if ended else str(error.token)
    else:
        start = error.pos_in_stream or 0
        found = text[start : start + 1]
    # The error's own list is that of an LALR state, which also serves other places.
    expected = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
    names = " or ".join(sorted(_terminal_name(parser, name) for name in expected))
    cause = f"expected {names}, found {brief(found) if found else 'the end of the program'}"
    return point_at(ProgramError(cause), text, start, start + len(found))


def _terminal_name(parser: lark.Lark, name: str) -> str:
    if name == "$END":
        return "the end of the program"
    pattern = parser.get_terminal(name).pattern
    return repr(pattern.value) if pattern.type == "str" else name.strip("_").lower()
