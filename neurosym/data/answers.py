"""One spelling for each answer."""

from collections.abc import Collection, Set

from neurosym.support.conversion import to_int

_SYNONYMS = {"true": "yes", "false": "no", "yes": "true", "no": "false"}


def spell(value: object, known: Collection[str] = ()) -> str:
    """A file's answer or an executor's value as text, in the spelling of ``known`` if it is there.

    So ``True``, ``"Yes "`` and ``"true"`` are all "yes", and ``3``, ``3.0`` and ``"3"`` are "3".
    """
    if isinstance(value, Set):
        return str(sorted(value))
    text = ("yes" if value else "no") if isinstance(value, bool) else str(value)
    if text in known:
        return text
    text = text.strip().casefold()
    by_folded = {word.casefold(): word for word in known}
    for candidate in (text, _SYNONYMS.get(text), _whole_number(text)):
        if candidate in by_folded:
            return by_folded[candidate]
    return text


def unspell(answer: str) -> str | int:
    """The inverse of `spell`, for truth values and whole numbers."""
    truth = {"yes": True, "true": True, "no": False, "false": False}
    return truth.get(answer, int(answer) if answer.isdecimal() else answer)


def _whole_number(text: str) -> str | None:
    try:
        return str(to_int(text))
    except ValueError:
        return None
