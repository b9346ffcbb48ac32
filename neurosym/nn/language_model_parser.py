"""A language model as the question parser."""

from collections.abc import Callable, Sequence

from neurosym.language.language import Language
from neurosym.language.parsers import ParsedQuestion, split_words
from neurosym.language.program import Program
from neurosym.language.prompting import from_reply, program_prompt
from neurosym.nn.hugging_face import text_generator
from neurosym.support.bounds import require_within
from neurosym.support.errors import NeurosymError, ProgramError, brief


class LanguageModelParser:
    """It prompts a model, and shows it the type checker's error until its program passes.

    Args:
        language: That of the programs.
        model: Any function from a prompt to a reply; or a causal model of the Hugging Face Hub, by
            its name or its folder, which then runs on this machine.
        examples: Questions with their programs.
        shots: How many of those to show: the ones that share the most words with the question.
        retries: How often to ask again.
    """

    def __init__(
        self,
        language: Language,
        model: Callable[[str], str] | str = "HuggingFaceTB/SmolLM2-135M-Instruct",
        *,
        examples: Sequence[tuple[str, Program | str]] = (),
        shots: int = 8,
        retries: int = 2,
    ) -> None:
        require_within("shots", shots, 0)
        require_within("retries", retries, 0)
        self._language, self._shots, self._retries = language, shots, retries
        self._examples = [
            (frozenset(split_words(text)), text, language.parse(str(program)))
            for text, program in examples
        ]
        self._reply = text_generator(model) if isinstance(model, str) else model

    def parse(self, questions: Sequence[str]) -> list[ParsedQuestion]:
        """Where the last try fails too, the program is that reply, which fails that question."""
        return [ParsedQuestion(self._program(each)) for each in questions]

    def prompt(self, question: str) -> str:
        """The first one that the model is given for a question."""
        words = frozenset(split_words(question))
        nearest = sorted(self._examples, key=lambda e: len(e[0] ^ words) / len(e[0] | words | {""}))
        shown = [(text, program) for _, text, program in reversed(nearest[: self._shots])]
        asked = " ".join(question.split())  # on one line, it cannot pass for more examples
        return f"{program_prompt(self._language, shown)}\n\nQuestion: {asked}\nProgram:"

    def _program(self, question: str) -> Program | str:
        prompt = self.prompt(question)
        for _ in range(1 + self._retries):
            if not isinstance(reply := self._reply(prompt), str):
                raise NeurosymError(f"a language model must reply with text, not {brief(reply)}")
            try:
                return from_reply(reply, self._language)
            except ProgramError as error:
                prompt += f" {reply.strip()}\nError: {error.cause}\nCorrected program:"
        return reply
