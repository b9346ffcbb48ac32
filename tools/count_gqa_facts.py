"""Count what GQA's questions say about things, for programs/gqa/facts.txt.

python tools/count_gqa_facts.py QUESTIONS > programs/gqa/facts.txt
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import tyro

import neurosym as ns
from neurosym.language.english import singular
from neurosym.language.parsers import split_words

HEADING = """\
# How often {count:,} of GQA's training questions (Hudson and Manning 2019, CC BY 4.0) speak of each
# fact: subject|predicate|object|count. A question takes "is" for granted, and asks "may be".
# Written by tools/count_gqa_facts.py."""


def stated(program: ns.Program, question: str, schema: ns.Schema) -> Iterator[tuple[str, str, str]]:
    words = split_words(question)
    phrases = [*words, *map(" ".join, pairwise(words))]
    forms = {singular(phrase): phrase for phrase in phrases}
    names: list[str] = []
    asked = {ref.step for step in program.steps if step.operation == "exist" for ref in step.inputs}
    for index in reversed(range(len(program))):  # what is said of a thing whose existence is asked
        if index in asked and program.steps[index].operation.startswith("filter"):
            asked.add(program.steps[index].inputs[0].step)
    for index, (operation, arguments, inputs, _) in enumerate(program.steps):
        verb = "may be" if index in asked or operation.startswith(("verify", "choose")) else "is"
        typed = list(zip(schema.operations[operation].arguments, map(str, arguments), strict=True))
        given = names[inputs[0].step] if inputs else ""
        own = next((word for kind, word in typed if kind == "Name"), "")
        names.append(own if operation.startswith(("select", "relate")) else given)
        for kind, word in typed:
            if kind == "Name":
                yield word, verb, "there"
                yield from [(forms[word], "is a form of", word)] if word in forms else ()
            elif kind == "Attribute" and given and operation != "filter_not":
                yield given, verb, word
            elif kind == "Relation" and given and own:
                yield (own, word, given) if "_inv" in operation else (given, word, own)


def main(questions: Path, /) -> None:
    """Only the questions' texts and programs are read."""
    language, domain = ns.load_language("gqa"), ns.Registries().domains["gqa"]()
    counts, used = Counter[tuple[str, str, str]](), 0
    for example in domain.read(ns.Sources(questions=questions), language):
        if isinstance(example, ns.Example) and example.program:
            counts.update(set(stated(example.program, example.question or "", language.schema)))
            used += 1
    print(HEADING.format(count=used))
    for fact, count in sorted(counts.items()):
        print(*fact, count, sep="|")


if __name__ == "__main__":
    tyro.cli(main)
