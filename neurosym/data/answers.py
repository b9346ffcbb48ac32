"""One spelling for each answer."""

from collections.abc import Collection, Set

from neurosym.language.signatures import CLASS_READOUT, Type
from neurosym.support.conversion import to_int

_SYNONYMS = {"true": "yes", "false": "no", "yes": "true", "no": "false"}


def spell(value: object, known: Collection[str] = ()) -> str:
    """A file's answer or an executor's value as text, in the spelling of ``known`` if it is there.

    So ``True``, ``"Yes "`` and ``"true"`` are all "yes", and ``3``, ``3.0`` and ``"3"`` are "3".
    A set is its members in rising order, with spaces between.
    """
    if isinstance(value, Set | list):
        return " ".join(map(str, sorted(value) if isinstance(value, Set) else value))
    text = ("yes" if value else "no") if isinstance(value, bool) else str(value)
    if text in known:
        return text
    text = text.strip().casefold()
    by_folded = {word.casefold(): word for word in known}
    for candidate in (text, _SYNONYMS.get(text), _whole_number(text)):
        if candidate in by_folded:
            return by_folded[candidate]
    return text


def given_answer(value: object, result: Type | None) -> str | None:
    """A file's answer to a program with this ``result``. An empty one is no class, but is a set."""
    if value is None:
        return None
    text = spell(value, result.values if result else ())
    return None if not text and result and result.readout == CLASS_READOUT else text


def unspell(answer: str) -> str | int:
    """The inverse of `spell`, for truth values and whole numbers."""
    truth = {"yes": True, "true": True, "no": False, "false": False}
    return truth.get(answer, int(answer) if answer.isdecimal() else answer)


def _whole_number(text: str) -> str | None:
    try:
        return str(to_int(text))
    except ValueError:
        return None
