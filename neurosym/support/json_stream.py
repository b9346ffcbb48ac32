"""JSON of any size, one value at a time, with a limit on nesting."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import TextIO

MAX_NESTING = 200

_CHUNK = 2**16
_LONGEST_TOKEN = 12  # a fault or a number nearer than this to the chunk's end may be due to that
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_DOCUMENT_END = re.compile(r"[ \t\r]*([\n{\[]|\Z)")
_decoder = json.JSONDecoder()


class JsonError(ValueError):
    """``problem`` follows "the JSON", and ``detail`` is what the parser says at ``line``."""

    def __init__(self, problem: str, detail: str, line: int) -> None:
        super().__init__(f"not valid JSON (line {line}: {detail})")
        self.problem, self.detail, self.line = problem, detail, line


class JsonStream:
    """A place in a text of any number of documents. What is behind it is not kept."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._text = file, ""
        self._place = self._value_end = self._lines_dropped = self._depth = 0

    def peek(self) -> str:
        """The first character of what comes next, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._place)):
            self._place = len(self._text)
            if not self._read_more():
                return ""
        self._place = found.start()
        return found[0]

    def value(self) -> object:
        value = self._decode()
        self.skip_value()
        return value

    def peek_document(self) -> object:
        """The next value, which must end its line unless another document follows it."""
        value = self._decode()
        if not _DOCUMENT_END.match(self._text, self._value_end):
            raise self._error("is not valid", "Extra data", self._value_end)
        return value

    def skip_value(self) -> None:
        """Pass the one that `peek_document` gave."""
        self._place = self._value_end

    def items(self) -> Iterator[object]:
        return (self.value() for _ in self._elements("[", "]"))

    def keys(self) -> Iterator[str]:
        """The caller reads each one's value."""
        for _ in self._elements("{", "}"):
            self._expect('"')
            self._place -= 1
            key = str(self.value())
            self._expect(":")
            yield key

    def lines_ahead(self, characters: int) -> list[str]:
        """The whole lines among so many of the next characters."""
        while len(self._text) - self._place < characters and self._read_more():
            pass
        ahead = self._text[self._place : self._place + characters]
        return ahead.split("\n")[: -1 if len(ahead) == characters else None]

    def skip_line(self) -> int:
        """Returns its number."""
        number = self._line(self._place)
        while (end := self._text.find("\n", self._place)) < 0:
            self._place = len(self._text)
            if not self._read_more():
                return number
        self._place = end + 1
        return number

    def _elements(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self._too_deep()
        if self.peek() == closing:
            self._expect(closing)
        else:
            yield
            while self._expect("," + closing) == ",":
                yield
        self._depth -= 1

    def _expect(self, characters: str) -> str:
        if not (found := self.peek()) or found not in characters:
            expected = f"Expecting {' or '.join(map(repr, characters))}"
            raise self._error("is not valid" if found else "is cut short", expected, self._place)
        self._place += 1
        return found

    def _decode(self) -> object:
        self.peek()
        while True:
            try:
                value, end = _decoder.raw_decode(self._text, self._place)
            except json.JSONDecodeError as error:
                unclosed = error.msg.startswith("Unterminated string")
                if not ((unclosed or self._near_end(error.pos)) and self._read_more()):
                    cut = unclosed or (self._near_end(error.pos) and not self._closes(error.pos))
                    problem = "is cut short" if cut else "is not valid"
                    raise self._error(problem, error.msg.removesuffix(" at"), error.pos) from None
            except RecursionError:
                raise self._too_deep() from None
            except ValueError:
                raise self._error("is not valid", "a number is too long", self._place) from None
            else:
                if not (self._near_end(end) and self._read_more()):
                    self._value_end = end
                    self._require_shallow(value)
                    return value

    def _near_end(self, place: int) -> bool:
        return len(self._text) - place < _LONGEST_TOKEN

    def _closes(self, place: int) -> bool:
        return self._text[place:].rstrip().endswith(("]", "}"))

    def _require_shallow(self, value: object) -> None:
        room, span = MAX_NESTING - self._depth, (self._place, self._value_end)
        if self._text.count("[", *span) + self._text.count("{", *span) <= room:
            return
        level = _containers([value])
        for _ in range(room):
            level = [part for each in level for part in _containers(each)]
        if level:
            raise self._too_deep()

    def _read_more(self) -> bool:
        """It doubles what is held, so that a long value is decoded only a few times."""
        if not (more := self._file.read(max(_CHUNK, len(self._text) - self._place))):
            return False
        self._lines_dropped += self._text.count("\n", 0, self._place)
        self._text, self._place = self._text[self._place :] + more, 0
        return True

    def _line(self, place: int) -> int:
        return self._lines_dropped + self._text.count("\n", 0, place) + 1

    def _too_deep(self) -> JsonError:
        detail = f"nested deeper than the limit of {MAX_NESTING}"
        return self._error("is not valid", detail, self._place)

    def _error(self, problem: str, detail: str, place: int) -> JsonError:
        return JsonError(problem, detail, self._line(place))


def _containers(values: Iterable[object]) -> list[Iterable[object]]:
    """The contents of each list and object among them."""
    nested = (each for each in values if isinstance(each, dict | list))
    return [each.values() if isinstance(each, dict) else each for each in nested]


def parse_json(text: str) -> object:
    """As `json.loads`, but any fault is a `JsonError`."""
    stream = JsonStream(io.StringIO(text))
    value = stream.value()
    if stream.peek():
        raise JsonError("is not valid", "Extra data", stream.skip_line())
    return value
