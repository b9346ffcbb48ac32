"""A language: a syntax, and the schema that its programs are checked against."""

import functools
import re
from collections.abc import Iterable, Mapping

import attrs
import lark

from neurosym.language.builder import MAX_DEPTH, MAX_STEPS, ProgramBuilder
from neurosym.language.grammar import Grammar
from neurosym.language.lowering import Lowering, Parsed, lower_aliases
from neurosym.language.program import Program
from neurosym.language.signatures import Schema
from neurosym.language.tokens import add_tokens, looks_like_tokens
from neurosym.support.errors import ProgramError, brief
from neurosym.support.reading import read_text
from neurosym.support.resources import data_folder

# These refuse at once what would take long even to parse.
MAX_CHARACTERS, MAX_WORDS = 100 * MAX_STEPS, 8 * MAX_STEPS

_CANONICAL_START = re.compile(r"\s*s0 = ")


@attrs.frozen(kw_only=True)
class LanguageSpec:
    """A language as plain data, with what it extends merged in. This is what checkpoints hold."""

    schema: Schema
    grammar: Grammar
    domain: str
    lowering: str


@attrs.frozen(repr=False)
class Language:
    """Parses text into checked programs. Get one from `load_language`."""

    spec: LanguageSpec
    _lowering: Lowering

    @property
    def name(self) -> str:
        return self.schema.name

    @property
    def schema(self) -> Schema:
        return self.spec.schema

    def parse(self, text: str, parameters: Mapping[str, int] | None = None) -> Program:
        """Read a program in this language's syntax, in the canonical form, or as flat tokens.

        Args:
            text: The program.
            parameters: Values to use in place of the defaults that the program declares.

        Raises:
            ProgramError: It is malformed, ill-typed or over a limit.
        """
        if not text.strip():
            raise ProgramError("the program is empty")
        if len(text) > MAX_CHARACTERS or len(re.findall(r"\w+", text)) > MAX_WORDS:
            raise ProgramError(
                f"the program is over the limit of {MAX_CHARACTERS:,} characters or "
                f"{MAX_WORDS:,} words; "
                f"it may have {MAX_STEPS:,} nodes, nested {MAX_DEPTH} deep"
            )
        builder = self.builder()
        lowering: Lowering = lower_aliases
        try:
            if (tree := _canonical_tree(text)) is None:
                tree, lowering = self.spec.grammar.parse(text), self._lowering
        except ProgramError:
            if not looks_like_tokens(text, self.schema):
                raise
            add_tokens(text.split(), builder)
            return builder.build()
        lowering(Parsed(text=text, tree=tree, parameters=parameters or {}), builder)
        return builder.build()

    def parse_all(self, texts: Iterable[str | Program]) -> list[Program | ProgramError]:
        """A program or an error for each text, for predictors whose output may be malformed.

        It raises for none of them. A `Program` among them is checked against this language.
        """
        results: list[Program | ProgramError] = []
        for text in texts:
            try:
                if not isinstance(text, str | Program):
                    raise ProgramError(f"expected a program's text, found {brief(text)}")
                results.append(self.parse(text) if isinstance(text, str) else self._checked(text))
            except ProgramError as error:
                results.append(error.with_traceback(None))
        return results

    def builder(self) -> ProgramBuilder:
        """Start a program that is put together in Python."""
        return ProgramBuilder(self.schema)

    def _checked(self, program: Program) -> Program:
        builder = self.builder()
        for step in program.steps:
            builder.call(step.operation, *step.inputs, arguments=step.arguments)
        return builder.build()

    def __repr__(self) -> str:
        return f"<Language {self.name}>"


@functools.cache
def canonical_grammar() -> Grammar:
    """Most commands never use it, so it is compiled only when it first parses."""
    return Grammar(text=read_text(data_folder("grammars") / "canonical.lark"))


def _canonical_tree(text: str) -> lark.ParseTree | None:
    if not _CANONICAL_START.match(text):
        return None
    try:
        return canonical_grammar().parse(text)
    except ProgramError:
        return None
