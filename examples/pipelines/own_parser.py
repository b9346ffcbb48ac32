"""Plug in a program predictor that makes mistakes, and let the type checker's errors correct it.

    python examples/pipelines/own_parser.py [--model clevr] [--attempts 4]

`careless_llm` is a few rules, so that this runs offline. Put a call to a real one in its place.
"""

import re
from collections.abc import Callable, Sequence

import tyro

import neurosym as ns

QUESTIONS = (
    "How many large things are there?",
    "Are there any grey cubes?",
    "How many small metal cylinders are there?",
    "How many big balls are there?",
    "Are there any pyramids?",  # CLEVR has none, so no attempt can succeed
)
ATTRIBUTES = {
    "size": ("small", "large", "big"),
    "color": ("gray", "grey", "red", "blue", "green", "brown", "purple", "cyan", "yellow"),
    "material": ("rubber", "metal"),
    "shape": ("cube", "sphere", "cylinder", "ball", "pyramid"),
}
SYNONYMS = {"big": "large", "grey": "gray", "ball": "sphere"}

Chat = Callable[[Sequence[str]], str]
"""From a conversation (a question, then replies and complaints by turns) to the next reply."""


def careless_llm(conversation: Sequence[str]) -> str:
    """Copies the question's words and loses count of brackets, until it is told."""
    question, complaints = conversation[0], " ".join(conversation[2::2])
    program = "scene()"
    for attribute, words in ATTRIBUTES.items():
        for word in words:
            if re.search(rf"\b{word}s?\b", question):
                value = SYNONYMS.get(word, word) if f"'{word}'" in complaints else word
                program = f"filter_{attribute}[{value}]({program})"
    program = f"{'count' if question.startswith('How many') else 'exist'}({program})"
    return program[:-1] if program.endswith(")))))") and not complaints else program


class RetryingParser:
    """An `ns.QuestionParser` that shows its predictor each error, and asks again."""

    def __init__(self, chat: Chat, language: ns.Language, attempts: int) -> None:
        self.chat, self.language, self.attempts = chat, language, attempts

    def parse(self, questions: Sequence[str]) -> list[ns.ParsedQuestion]:
        conversations = [[question] for question in questions]
        programs, waiting = [""] * len(questions), list(range(len(questions)))
        for _ in range(self.attempts):
            for index in waiting:
                programs[index] = self.chat(conversations[index])
            # It raises for none of them: a malformed program gives an error in its place.
            results = self.language.parse_all(programs[index] for index in waiting)
            for index, result in list(zip(waiting, results, strict=True)):
                if isinstance(result, ns.ProgramError):
                    conversations[index] += [programs[index], complain(programs[index], result)]
                    print(f"rejected: {conversations[index][-1]}")
                else:
                    waiting.remove(index)
        # What is still malformed fails its own question, and the others are answered.
        return [ns.ParsedQuestion(program) for program in programs]


def complain(text: str, error: ns.ProgramError) -> str:
    start, end = error.span or (0, len(text))
    return f"{error.cause}, in {text[start:end] or text}"


def main(*, model: str = "clevr", attempts: int = 4) -> None:
    """Ask some questions about a generated scene.

    Args:
        model: A shipped model's name or a run's folder. It must take CLEVR scenes.
        attempts: The most programs to ask the predictor for, for one question.
    """
    loaded = ns.load(model)
    scene = loaded.domain.generate(loaded.language, "test", seed=0, count=1)[0].scene
    print(f"the scene: {', '.join(loaded.domain.object_names(scene))}\n")
    examples = [
        ns.Example(id=str(number), place=f"question {number}", question=question, scene=scene)
        for number, question in enumerate(QUESTIONS)
    ]
    parser: ns.QuestionParser = RetryingParser(careless_llm, loaded.language, attempts)
    predictions = list(loaded.predict(examples, parser=parser))
    for question, prediction in zip(QUESTIONS, predictions, strict=True):
        print(f"\n{question} -> {prediction.answer or prediction.error}")
        if isinstance(prediction.example, ns.Example):
            print(f"    {prediction.example.program}")


if __name__ == "__main__":
    tyro.cli(main)
