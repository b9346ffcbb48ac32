"""Signs that a CLEVR question was misread, or that an image lacks what one may ask about."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from PIL import Image

from neurosym.data.surroundings import shows_bare_floor
from neurosym.domains.clevr.scene import ATTRIBUTES, DIRECTIONS
from neurosym.language.parsers import split_words
from neurosym.language.program import Program
from neurosym.language.signatures import Schema

_YES_OR_NO = {"is", "are", "does", "do"}
_MISREAD = "the question may be misread: the program"
_BEYOND = {
    "shadows or lighting": r"\b(shadow(s|ed)?|lights|lighting|lit|(bright|dark|light)e(r|st))\b",
    "reflections": r"\b(reflect(s|ed|ing|ions?)?|mirror(s|ed)?)\b",
    "what might happen": (
        r"^(what )?if\b|\bif .*\b(would|will|were|could|be)\b|\b(would|will) .*\bif\b"
        r"|\b(happens?|roll(s|ed)?|stack(ed)?|fall|swap(ped|s)?|remov(e|ed|ing)|push(ed)?|moved?)\b"
    ),
    "reasons or times": r"^(why|when|who|how come)\b",
    "where a thing is": r"^where\b",
    "rows or lines": r"\b(rows?|lined?|lines|aligned|diagonal(ly)?)\b",
    "weights or measures": r"\b(weigh(s|t)?|heav(y|ier|iest)|volume|inches|percent|how far)\b",
    "the {} of a series": r"\b(second|third|fourth|fifth|2nd|3rd)\b",
    "multiples": r"\b(double|triple|(twice|half|times) as)\b",
    "numbers over ten": r"\b(eleven|twelve|\w+teen|twenty|dozen|hundred|(?!10\b)\d{2,})\b",
    "the floor or the background": r"\b(is|of|as) the (floor|ground|background|wall|table)\b",
    "an object's parts": r"\b(sides|edges?|corners?|faces)\b",
    "the colour {}": r"\b(orange|pink|black|white|beige|magenta|maroon|transparent|striped)\b",
    "{} things": r"\b(wood(en)?|glass|stone|paper|medium)\b",
    "the shape {}": r"\b(cone|pyramid|triangle|torus|ring|prism|star|hexagon|oval|donut)(?=s?\b)",
}
_ATTRIBUTE_ASKED = rf"\b(?:same|its|the(?= \w+ of .* same\b)) ({'|'.join(ATTRIBUTES)})\b"
_NEGATION = r"\b((?<!or )not|none|neither|\w+n t(?! it$))\b"
_NEGATING = {"not", "exclude", "rarest", "occurring", "count_distinct"}
_ANYTHING = r"thing|object|item|shape|stuff"
_ASKING = {"what", "how", "which", "or"}


def beyond_language(question: str) -> str | None:
    text = " ".join(split_words(question))
    found = {what: re.search(pattern, text) for what, pattern in _BEYOND.items()}
    if beyond := [what.format(match[0]) for what, match in found.items() if match]:
        return f"the model cannot speak of {' or '.join(beyond)}, so this answers another question"
    return None


def question_warnings(
    question: str, program: Program, schema: Schema, synonyms: Mapping[str, Sequence[str]] = {}
) -> Iterator[str]:
    """A parser writes some program for any sentence, so these are worth a look."""
    words = split_words(question)
    answers = schema.types[program.result_type].values or ["yes"]
    used = {str(argument) for step in program.steps for argument in step.arguments}
    used |= {*answers} if "or" in words else set()  # "is it red or blue?" asks for its colour
    text = " ".join(words)
    operations = {step.operation for step in program.steps}
    if re.search(_NEGATION, text) and not operations & _NEGATING:
        yield f"{_MISREAD} leaves out its negation"
    elif operations == {"scene", "exist"} and not re.search(_ANYTHING, text):
        yield f"{_MISREAD} asks only whether there is anything"
    elif lost := _left_out(text, used, synonyms) + _attributes_left_out(text, program):
        yield f"{_MISREAD} leaves out {', '.join(dict.fromkeys(lost))}"
    elif len(program) > 2 * len(words) + 2:
        yield f"{_MISREAD} is far longer than it"
    elif _YES_OR_NO & set(words[:1]) and not _ASKING & set(words) and "yes" not in answers:
        yield f"{_MISREAD} does not answer yes or no"


def _left_out(text: str, used: set[str], synonyms: Mapping[str, Sequence[str]]) -> list[str]:
    """The words for an attribute or a direction, of which the program has no meaning."""
    values = (value for own in (*ATTRIBUTES.values(), DIRECTIONS) for value in own)
    names = {value: {value, *synonyms.get(value, ())} for value in values}
    longest_first = sorted(set[str]().union(*names.values()), key=len, reverse=True)
    said = re.findall(rf"\b(?<!non )({'|'.join(longest_first)})s?\b", text)
    return [word for word in said if not any(word in names.get(value, ()) for value in used)]


def _attributes_left_out(text: str, program: Program) -> list[str]:
    """Those that the question compares or asks for, and that the program at most filters by."""
    steps = [each for each in program.steps if not each.operation.startswith("filter_")]
    used = {part for step in steps for part in split_words(step.label)}
    asked = re.findall(_ATTRIBUTE_ASKED, text.replace("colour", "color"))
    return [] if "all" in used else [each for each in asked if each not in used]


def image_warnings(image: Image.Image) -> Iterator[str]:
    if np.ptp(np.asarray(image.resize((64, 64))), axis=2).max() < 2:
        yield "the image is grey, so its objects' colours and materials cannot be told"
    if not shows_bare_floor(image):
        yield (
            "the image is not of CLEVR's world, of objects on a bare grey floor; "
            "crop a screenshot to the scene, and for a photograph use --model gqa"
        )
