"""From a parse tree to steps, for any grammar that names its rules with the fixed aliases."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import attrs
import lark

from neurosym.language.builder import MAX_DEPTH, MAX_STEPS, ProgramBuilder, too_many_steps
from neurosym.language.grammar import point_at
from neurosym.language.program import Argument, Ref
from neurosym.support.errors import ProgramError, brief, suggestion

ALIASES = frozenset({"call", "argument", "let", "ref", "field", "repeat", "parameter"})
_PHRASES_A_NODE = 20


@attrs.frozen(kw_only=True)
class Parsed:
    """What a lowering is given: a program's text, its parse tree, and its parameters' values."""

    text: str
    tree: lark.ParseTree
    parameters: Mapping[str, int]
    _open: list[lark.ParseTree] = attrs.field(factory=list, init=False)

    @contextmanager
    def inside(self, node: lark.ParseTree) -> Iterator[None]:
        """Lower a node in this block. It limits nesting, and an error quotes the node's text."""
        if len(self._open) > MAX_DEPTH:
            raise _too_deep()
        self._open.append(node)
        try:
            yield
        except ProgramError as error:
            raise point_at(error, self.text, *_span(node)) from None
        finally:
            self._open.pop()


Lowering: TypeAlias = Callable[[Parsed, ProgramBuilder], None]
"""Adds a parsed program's steps to a builder."""


def lower_aliases(parsed: Parsed, builder: ProgramBuilder) -> None:
    """The default `Lowering`."""
    _AliasLowering(parsed, builder).run()


@attrs.frozen
class _Phrase:
    """An aliased rule, with the rules that have no alias dissolved into it."""

    alias: str
    words: list[str]
    parts: list["_Phrase"]
    span: tuple[int, int]

    def word(self, index: int = 0) -> str:
        if index >= len(self.words):
            raise ProgramError(f"the grammar's {self.alias} rule keeps too few named tokens")
        return self.words[index]


class _AliasLowering:
    def __init__(self, parsed: Parsed, builder: ProgramBuilder) -> None:
        self._parsed = parsed
        self._builder = builder
        self._values: dict[str, Ref] = {}
        self._numbers: dict[str, int] = {}
        self._last_step: Ref | None = None

    def run(self) -> None:
        root = lark.Tree[lark.Token]("program", [self._parsed.tree])
        statements = self._phrase(root, depth=0).parts
        self._bind_parameters(statements)
        nodes, phrases = self._unrolled_size(statements)
        if nodes > MAX_STEPS or phrases > _PHRASES_A_NODE * MAX_STEPS:
            raise too_many_steps()
        if self._run_block(statements) != self._last_step:
            with self._blaming(statements[-1]):
                raise ProgramError("a program must end with the call that gives its answer")

    def _phrase(self, tree: lark.ParseTree, depth: int) -> _Phrase:
        phrase = _Phrase(str(tree.data), [], [], _span(tree))
        if depth > MAX_DEPTH and phrase.alias not in ("argument", "ref"):
            raise _too_deep()
        pending = tree.children[::-1]
        while pending:
            child = pending.pop()
            if not isinstance(child, lark.Tree):
                phrase.words.append(_unquoted(child))
            elif child.data in ALIASES:
                phrase.parts.append(self._phrase(child, depth + 1))
            else:
                pending.extend(reversed(child.children))
        return phrase

    def _bind_parameters(self, statements: Sequence[_Phrase]) -> None:
        given = self._parsed.parameters
        for phrase in statements:
            if phrase.alias == "parameter":
                with self._blaming(phrase):
                    name = phrase.word()
                    self._numbers[name] = self._number(str(given.get(name, phrase.word(1))))
        for name in given:
            if name not in self._numbers:
                hint = suggestion(name, self._numbers)
                raise ProgramError(f"the program has no parameter {name}{hint}")

    def _unrolled_size(self, phrases: Sequence[_Phrase]) -> tuple[int, int]:
        """The most steps that they make, and the most phrases that run, which also take time."""
        outer, steps, run = self._numbers, 0, 0
        for phrase in phrases:
            passes = 1
            if repeats := phrase.alias == "repeat":
                with self._blaming(phrase):
                    passes = self._number(phrase.word())
                self._numbers = outer | dict.fromkeys(phrase.words[1:], max(passes - 1, 0))
            inner_steps, inner_run = self._unrolled_size(phrase.parts)
            self._numbers = outer
            steps += passes * max(inner_steps, repeats) + (phrase.alias == "call")
            run += passes * inner_run + 1
        return steps, run

    def _run_block(self, statements: Sequence[_Phrase]) -> Ref | None:
        result = None
        for statement in statements:
            if statement.alias == "repeat":
                result = self._repeat(statement)
            elif statement.alias != "parameter":
                result = self._evaluate(statement)
        return result

    def _repeat(self, phrase: _Phrase) -> Ref | None:
        outer, result = self._numbers, None
        for index in range(self._number(phrase.word())):
            self._numbers = outer | dict.fromkeys(phrase.words[1:], index)
            result = self._run_block(phrase.parts)
        self._numbers = outer
        return result

    def _evaluate(self, phrase: _Phrase) -> Ref:
        inputs = [self._evaluate(part) for part in phrase.parts if part.alias != "argument"]
        with self._blaming(phrase):
            match phrase.alias, inputs:
                case "call", _:
                    return self._call(phrase, inputs)
                case "let", [value]:
                    self._values[phrase.word()] = value
                    return value
                case "field", [record]:
                    return self._builder.field(record, phrase.word())
                case "ref", []:
                    return self._lookup(phrase.word())
            raise ProgramError(f"the grammar's {phrase.alias} rule does not give a value here")

    def _call(self, phrase: _Phrase, inputs: Sequence[Ref]) -> Ref:
        schema = self._builder.schema
        operation = schema.operation(phrase.word())
        words = [" ".join(part.words) for part in phrase.parts if part.alias == "argument"]
        arguments: list[Argument] = list(words)
        types = schema.operations[operation].arguments
        for slot, (word, type_name) in enumerate(zip(words, types, strict=False)):
            if schema.types[type_name].literal == "integer":
                arguments[slot] = self._number(word)
        self._last_step = self._builder.call(operation, *inputs, arguments=arguments)
        return self._last_step

    def _lookup(self, name: str) -> Ref:
        if name in self._values:
            return self._values[name]
        hint = suggestion(name, self._values)
        if name in self._builder.schema.operations:
            hint = f"; to call the operation, write {name}()"
        raise ProgramError(f"{name} is read before any step defines it{hint}")

    def _number(self, word: str) -> int:
        if word in self._numbers:
            return self._numbers[word]
        if word.isdecimal() and len(word) < 100:
            return int(word)
        hint = suggestion(word, self._numbers)
        raise ProgramError(f"expected a count from 0 or a parameter, found {brief(word)}{hint}")

    @contextmanager
    def _blaming(self, phrase: _Phrase) -> Iterator[None]:
        try:
            yield
        except ProgramError as error:
            raise point_at(error, self._parsed.text, *phrase.span) from None


def _span(tree: lark.ParseTree) -> tuple[int, int]:
    return (0, 0) if tree.meta.empty else (tree.meta.start_pos, tree.meta.end_pos)


def _too_deep() -> ProgramError:
    return ProgramError(f"the program is nested deeper than the limit of {MAX_DEPTH}")


def _unquoted(token: str) -> str:
    if not token.startswith('"'):
        return str(token)
    try:
        return str(json.loads(token))
    except ValueError:
        raise ProgramError(f"{brief(str(token))} is not a valid quoted string") from None
