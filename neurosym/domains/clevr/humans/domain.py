"""People's questions about CLEVR's images, as a `Domain`."""

from collections.abc import Iterable, Sequence
from random import Random

import attrs

from neurosym.data.examples import Example
from neurosym.domains.clevr.domain import Clevr
from neurosym.domains.clevr.examples import ExampleGenerator
from neurosym.domains.clevr.humans.examples import HumansGenerator
from neurosym.domains.clevr.humans.semantics import GUESSES, SEMANTICS
from neurosym.domains.clevr.humans.wording import QuestionWriter, synonyms
from neurosym.domains.clevr.warnings import question_warnings
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.language.signatures import Schema
from neurosym.support.errors import NeurosymError


class ClevrHumans(Clevr):
    """CLEVR's files and scenes, with the semantics of the language ``clevr-humans``.

    Args:
        task: As for `Clevr`; so are ``questions_per_scene`` and ``images``.
        people: The share of generated questions that are like people's, and not the task's own.
    """

    language = "clevr-humans"
    semantics = SEMANTICS
    guesses = GUESSES

    def __init__(
        self,
        *,
        task: str = "clevr",
        questions_per_scene: int = 10,
        images: bool | None = None,
        people: float = 0.7,
    ) -> None:
        super().__init__(task=task, questions_per_scene=questions_per_scene, images=images)
        if not 0 <= people <= 1:
            raise NeurosymError(f"people must be from 0 to 1, found {people}")
        self._people = people

    def question_warnings(self, question: str, program: Program, schema: Schema) -> Iterable[str]:
        return question_warnings(question, program, schema, synonyms())

    def worded_questions(
        self, language: Language, programs: Sequence[Program], seed: int, count: int
    ) -> Sequence[Example]:
        writer = QuestionWriter(language, Random(seed))
        pairs = (writer.question(writer.template()) for _ in range(count))
        return [
            Example(id=str(index), question=text, program=program)
            for index, (text, program) in enumerate(pairs)
        ]

    def _generator(
        self, language: Language, *, images_by_default: bool = False
    ) -> ExampleGenerator:
        usual = super()._generator(language, images_by_default=images_by_default)
        return HumansGenerator(**attrs.asdict(usual, recurse=False), people=self._people)
