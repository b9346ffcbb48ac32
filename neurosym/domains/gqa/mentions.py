"""Whether a program says what its question says: no word more, and no word less."""

import functools
import re
from collections.abc import Sequence

from neurosym.data.terms import Term
from neurosym.domains.gqa.ontology import ontology
from neurosym.domains.gqa.spellings import spellings
from neurosym.language.english import singular
from neurosym.language.signatures import Schema
from neurosym.support.errors import ProgramError, brief

_PICTURE = r"(the|this|that) (picture|photo|photograph|image|scene)\b"
# Their prepositions and adjectives are neither relations nor attributes. Group 1 is a position.
_FRAMES = re.compile(
    rf"\b(?:[io]n the (left|right|top|bottom|middle|center)\b(?: side| part)?"
    rf"(?: of {_PICTURE}|(?! of| side| part))|(in|of) {_PICTURE}|[io]n (which|what) (side|part)"
    r"|(kind|type|sort|piece|item|article|name)s? of\b"
    r"|(color|size|shape|material|length|height|pattern)s? of\b"
    r"|(?<=behind) of|(?<=beside) of|(?<=inside) of|(?<=beneath) of|made (out )?of|^how \w+"
    r"|of (the same|different|what|which)|(in|is) common( to)?|(?<=different) in|(?<=same) in"
    r"|do you (think|see)|(appears?|seems?) to|used to make|makes up|look like|taken( in| at)?)"
)
_FILLERS = """a an the this that these those it there any some other both either all and or not no
is are was be do does have has could look appear seem what which who where how called doing shown
pictured located made same different than as from picture photo photograph image scene side part
name type kind color size shape material pattern length height width gender species weather place
room item visible observable presented showing maybe today two tone"""


def says(question: str, phrase: str) -> bool:
    """Whether the question has the phrase, in any number or tense."""
    return _stems(phrase) in _stems(question)


def place_of(question: str, name: str) -> int:
    """A key that sorts names as the question has them."""
    return max(_stems(question).find(_stems(each)) for each in spellings().of("Name", name))


def as_asked(terms: Sequence[Term], question: str, schema: Schema) -> list[Term]:
    """The terms, with the question's category in place of a name that it does not give.

    Raises:
        ProgramError: The question has a word that no term accounts for, or the reverse.
    """
    arguments = [
        (type_name, word)
        for term in terms
        for type_name, word in zip(
            schema.operations[term.operation].arguments, term.arguments, strict=True
        )
        if type_name != "Kind"
    ]
    rest, unsaid = _strike(arguments, question)
    implied = _implied(question)
    if terms[-1].operation in ("and", "or"):  # "a red cup or plate"
        implied |= {each for each in arguments if arguments.count(each) > unsaid.count(each)}
    unsaid = [each for each in unsaid if each not in implied]

    renamed = {}
    if len(unsaid) == 1 and unsaid[0][0] == "Name" and arguments.count(unsaid[0]) == 1:
        general = [each for each in _categories() if _stems(each) in rest]
        if general:
            renamed[unsaid.pop()[1]] = general[0]
            rest = rest.replace(_stems(general[0]), " ", 1)
    if unsaid:
        raise ProgramError(f"the form has {brief(unsaid[0][1])}, which the question does not say")
    if extra := [stem for stem in rest.split() if f" {stem} " not in _stems(_FILLERS)]:
        words = {_stem(word): word for word in _words(question)}
        left_out = " ".join(words.get(stem, stem) for stem in extra)
        raise ProgramError(f"the form leaves out the question's {brief(left_out)}")
    if says(question, "not") != any(term.operation == "filter_not" for term in terms):
        raise ProgramError("only one of the form and the question has a 'not'")
    return [
        term._replace(arguments=tuple(renamed.get(word, word) for word in term.arguments))
        for term in terms
    ]


def _strike(arguments: list[tuple[str, str]], question: str) -> tuple[str, list[tuple[str, str]]]:
    """Take each argument out of the question once, long phrases first. Returns what is left."""
    text = re.sub(r"^((?:which|what) (?:side|part) .*) [io]n$", r"\1", " ".join(_words(question)))
    rest = _stems(_FRAMES.sub(r" \1 ", text))
    unsaid = list(arguments)
    phrases = [(_stems(phrase), each) for each in arguments for phrase in spellings().of(*each)]
    for phrase, argument in sorted(phrases, key=lambda pair: -len(pair[0])):
        if argument in unsaid and phrase in rest:
            rest = rest.replace(phrase, " ", 1)
            unsaid.remove(argument)
    return rest, unsaid


def _implied(question: str) -> set[tuple[str, str]]:
    implied = {("Name", "scene"), ("Name", "this")}
    words = _words(question)
    if "her" in words:
        implied.add(("Relation", "of"))
    if "who" in words[:1] + words[-1:]:
        implied.add(("Name", "person"))
    if "where" in words:
        implied |= {("Name", "place"), *(("Relation", each) for each in ("in", "on"))}
    return implied


@functools.cache
def _categories() -> list[str]:
    names = {*ontology().categories, "thing", "object"} - {"he", "she"}
    return sorted(names, key=lambda name: (-len(name), name))


@functools.lru_cache(maxsize=2**8)
def _words(text: str) -> tuple[str, ...]:
    text = re.sub(r"\b(what|who|where|that|it)'s", r"\1 is", text.casefold().replace("n't", " not"))
    return tuple(re.findall(r"\w+", re.sub(r"'s\b|(?<=s)'|(?<=\bhis)\b", " of", text)))


@functools.lru_cache(maxsize=2**14)
def _stems(text: str) -> str:
    return f" {' '.join(map(_stem, _words(text)))} "


@functools.lru_cache(maxsize=2**14)
def _stem(word: str) -> str:
    """The same for "ride", "rides" and "riding". It need not be a word."""
    if len(word := singular(word).replace("lying", "lie")) < 4:
        return word.replace("use", "us")
    return re.sub(r"(?<=..)(ing|e)$", "", re.sub(r"([bgmnpt])\1ing$", r"\1", word))
