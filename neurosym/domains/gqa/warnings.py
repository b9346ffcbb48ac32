"""Signs that a question is beyond GQA's language or was misread, or that a photograph is poor."""

import itertools
import re
from collections.abc import Iterator

from PIL import Image

from neurosym.data.surroundings import shows_bare_floor
from neurosym.domains.gqa.facts import common_words
from neurosym.domains.gqa.ontology import ontology
from neurosym.domains.gqa.spellings import spellings
from neurosym.language.english import singular
from neurosym.language.parsers import split_words
from neurosym.language.program import Program

_BEYOND = {
    "ask why": r"\b(why|how come|what for)\b",
    "count": (
        r"\b(how (many|much)|number of|(more|fewer|less) than|at least|exactly)\b|^count\b"
        r"|\b(there|see) (only )?(two|three|four|five|six|seven|eight|nine|ten|\d+)\b"
    ),
    "ask when": r"^when\b|\b(what|which) (time|day|year|month|season)\b",
    "read text": r"\b(says?|written|spell(ed|t)?)\b|\b(what|which) (words?|text|letters?)\b",
    "ask what might happen": r"\b(what if|would|will|happen(s|ed)?)\b",
    "describe an image": r"^(describe|caption|summari[sz]e)\b|\b(happening|going on)\b",
    "ask how a thing is done": r"^how (do|does|did|can|to)\b(?!.*\b(look|appear|seem|feel)\b)",
    "rank things": r"\b(most|least|(bigg|larg|small|tall|short|clos|near|f[au]rth|old)est)\b",
}
_FEWEST_PIXELS = 100
_NEGATION = re.compile(r"\b(not|no|none|without|\w+n t)\b")
_THREE_OPTIONS = re.compile(r"\w, \w+( \w+)?, or \w|\bor\b.*\bor\b")
# Questions use these without meaning a thing in the image.
_FILLERS = {
    "picture",
    "object",
    "thing",
    "this",
    "top",
    "front",
    "left",
    "right",
    "bottom",
    "behind",
}


def beyond_language(question: str) -> str | None:
    text = " ".join(split_words(question))
    if beyond := [what for what, pattern in _BEYOND.items() if re.search(pattern, text)]:
        return f"GQA's language cannot {beyond[0]}, so the program answers another question"
    return None


def question_warnings(question: str, program: Program) -> Iterator[str]:
    """A parser writes some program for any sentence."""
    words = split_words(question)
    if _NEGATION.search(" ".join(words)) and not _negates(program):
        yield "the program leaves out the question's negation, so it may answer the opposite"
    elif _THREE_OPTIONS.search(question) and program.steps[-1].operation.startswith("choose"):
        yield "GQA's language cannot choose among more than two options"
    elif lost := _left_out(words, program):
        yield f"the question may be misread: the program leaves out {', '.join(lost)}"


def image_warnings(image: Image.Image) -> Iterator[str]:
    if min(image.size) < _FEWEST_PIXELS:
        yield f"the image is only {image.width} x {image.height}, so things in it may be missed"
    elif shows_bare_floor(image):
        yield "the image looks like one of CLEVR's, and not a photograph; if so, use --model clevr"


def _negates(program: Program) -> bool:
    return any("not" in step.operation or "different" in step.operation for step in program.steps)


def _left_out(words: list[str], program: Program) -> list[str]:
    phrases = {
        spelling
        for step in program.steps
        for argument in step.arguments
        for type_name in ("Name", "Attribute")
        for spelling in spellings().of(type_name, str(argument))
    }
    said = {singular(word) for phrase in phrases for word in split_words(phrase)}
    said |= {word for before, word in itertools.pairwise(words) if before == "how"}  # "how wide"
    known = set(common_words()) - _FILLERS - ontology().kinds.keys() - ontology().categories.keys()
    return [word for word in dict.fromkeys(words) if singular(word) in known - said]
