"""Lark grammars that stand alone, and syntax errors in plain words."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import attrs
import lark
from lark.load_grammar import PackageResource, load_grammar, stdlib_loader

from neurosym.support.errors import NeurosymError, ProgramError, brief, printable
from neurosym.support.reading import read_text

MAX_ALTERNATIVES = 1000

_SPELT_OUT = 50  # Lark makes a longer repetition out of smaller rules
_EXCERPT_WIDTH = 100
_parsers: dict["Grammar", lark.Lark] = {}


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
        parser = _compile(text, read_import, origin=path)
        _parsers[grammar := cls(text=text, imports=imports)] = parser
        return grammar

    def parse(self, text: str) -> lark.ParseTree:
        if (parser := _parsers.get(self)) is None:
            stored = functools.partial(_stored_import, self.imports)
            parser = _parsers[self] = _compile(self.text, stored)
        try:
            return parser.parse(text)
        except lark.UnexpectedInput as error:
            raise _syntax_error(error, text, parser) from None


def excerpt(text: str, start: int, end: int) -> str:
    """The line of ``text`` that holds ``start``, with a marker under it as far as ``end``."""
    first = max(text.rfind("\n", 0, start) + 1, start - _EXCERPT_WIDTH // 2)
    line = text[first : first + _EXCERPT_WIDTH].partition("\n")[0].replace("\t", " ").rstrip()
    indent = len(printable(line[: start - first].ljust(start - first)))
    marker = "^" * max(1, len(printable(line[start - first : end - first])))
    return f"    {printable(line)}\n    {' ' * indent}{marker}"


def point_at(error: ProgramError, text: str, start: int, end: int) -> ProgramError:
    """Quote the text at fault, unless a narrower piece of it is quoted already."""
    if not error.excerpt:
        error.span, error.excerpt = (start, end), excerpt(text, start, end)
        if "\n" in text.strip():
            line = text.count("\n", 0, start) + 1
            error.places.insert(0, f"line {line}")
    return error


def _stored_import(imports: Mapping[str, str], name: str) -> str:
    if name not in imports:
        raise FileNotFoundError(name)
    return imports[name]


def _compile(text: str, read_import: Callable[[str], str], origin: Path | None = None) -> lark.Lark:
    def load(base: object, name: str) -> tuple[object, str]:
        """Were this to raise an `OSError`, Lark would go on to look in the working folder."""
        with suppress(OSError, UnicodeDecodeError):
            return name, read_import(name)
        with suppress(OSError):
            return stdlib_loader(base if isinstance(base, PackageResource) else None, name)
        raise lark.GrammarError(f"it imports {name}, which is neither with it nor one of Lark's")

    try:
        loaded, _ = load_grammar(text, "<string>", [load], False)  # type: ignore[no-untyped-call]
        _require_few_alternatives(loaded.rule_defs)
        return lark.Lark(loaded, parser="lalr", propagate_positions=True, maybe_placeholders=False)
    except (lark.LarkError, RecursionError) as error:
        raise NeurosymError(f"not a valid LALR grammar: {error}", at=origin) from None


def _require_few_alternatives(rules: Sequence[tuple[str, object, lark.ParseTree, object]]) -> None:
    """Lark spells out every choice of a rule's optional parts, and each of them doubles those."""
    counts = {str(name): _alternatives(tree) for name, _, tree, _ in rules}
    if sum(counts.values()) > MAX_ALTERNATIVES:
        raise lark.GrammarError(
            f"its rules have more than the limit of {MAX_ALTERNATIVES:,} alternatives; move some "
            f"optional parts of {max(counts, key=counts.__getitem__)} into rules of their own"
        )


def _alternatives(node: object) -> int:
    if not isinstance(node, lark.Tree):
        return 1
    counts = [_alternatives(child) for child in node.children]
    match node.data, node.children[1:]:
        case "expansions", _:
            return sum(counts)
        case ("maybe", _) | ("expr", ["?" | "*"]):
            return counts[0] + 1
        case "expr", ["~", *bounds]:
            most = min(int(str(bounds[-1])), _SPELT_OUT)
            least = min(int(str(bounds[0])), most)
            return sum(counts[0] ** times for times in range(least, most + 1))
    return math.prod(counts)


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
