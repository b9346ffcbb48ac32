"""Further questions, whose answers a question and its answer give away.

"What is left of the red mug on the table?" takes for granted that a mug is red, and is on a table.
"""

from collections.abc import Iterator
from typing import NamedTuple

from neurosym.domains.gqa.facts import common_names
from neurosym.domains.gqa.ontology import ontology
from neurosym.domains.gqa.scene import LEFT_OF, RIGHT_OF
from neurosym.language.builder import ProgramBuilder
from neurosym.language.english import singular
from neurosym.language.language import Language
from neurosym.language.program import Program, Ref

_CONVERSES = {"relate": "relate_inv", "relate_inv": "relate"}
_ENGLISH = {
    "select": "the {0}",
    "filter": "{objects} that is {0}",
    "filter_not": "{objects} that is not {0}",
    "filter_h": "{objects} on the {0}",
    "filter_v": "{objects} at the {0}",
    "relate": "the thing that {objects} is {0}",
    "relate_inv": "the thing {0} {objects}",
    "relate_name": "the {1} that {objects} is {0}",
    "relate_inv_name": "the {1} {0} {objects}",
    "relate_attr": "the {1} that has the same {0} as {objects}",
    "query": "What {0} is {objects}?",
    "query_n": "What is {objects}?",
}
_AS_RELATE = {"verify_rel": "relate_name", "verify_rel_inv": "relate_inv_name"}


class _Tree(NamedTuple):
    operation: str
    arguments: tuple[str, ...] = ()
    inputs: tuple["_Tree", ...] = ()

    @classmethod
    def of(cls, program: Program, index: int = -1) -> "_Tree":
        step = program.steps[index]
        inputs = tuple(cls.of(program, source.step) for source in step.inputs)
        return cls(step.operation, tuple(map(str, step.arguments)), inputs)

    def add_to(self, builder: ProgramBuilder) -> Ref:
        inputs = [each.add_to(builder) for each in self.inputs]
        return builder.call(self.operation, *inputs, arguments=self.arguments)

    def in_english(self) -> str:
        objects = "".join(each.in_english() for each in self.inputs)
        return _ENGLISH.get(self.operation, "{objects}").format(*self.arguments, objects=objects)

    def then(self, operation: str, *arguments: str) -> "_Tree":
        return _Tree(operation, arguments, (self,))


def implied_questions(
    language: Language, question: str, program: Program, answer: str
) -> Iterator[tuple[str, Program, str]]:
    """Texts, programs and answers. ``question`` tells whether a name is plural."""
    for found in _found(_Tree.of(program), answer):
        for tree, word in _asked_of(found):
            if tree.operation == "query_n" and not (word := _as_said(word, f"{question} {answer}")):
                continue
            tree.add_to(builder := language.builder())
            yield tree.in_english(), builder.build(), word


def _found(tree: _Tree, answer: str | None) -> Iterator[_Tree]:
    """The sets that are known to have a member, given a step's answer or None."""
    operation, arguments, inputs = tree
    if operation in ("and", "or"):
        for each in inputs:
            yield from _found(each, answer if (operation, answer) == ("and", "yes") else None)
    elif operation == "exist":
        yield from _with_parts(inputs[0]) if answer == "yes" else _anchors(inputs[0])
    elif operation in _AS_RELATE and answer == "yes":
        yield from _with_parts(tree._replace(operation=_AS_RELATE[operation]))
    elif operation == "verify" and answer == "yes":
        yield from _with_parts(inputs[0].then("filter", *arguments))
    elif operation in ("query", "choose", "choose_attr") and answer:
        yield from _with_parts(inputs[0].then("filter", answer))
    elif operation == "query_n" and answer:
        yield from _with_parts(_renamed(inputs[0], singular(answer)))
    else:
        for each in inputs:
            yield from _with_parts(each)


def _with_parts(objects: _Tree) -> Iterator[_Tree]:
    yield objects
    for each in objects.inputs:
        yield from _with_parts(each)


def _anchors(objects: _Tree) -> Iterator[_Tree]:
    """A question may doubt the mug on the table, but not the table."""
    for each in objects.inputs:
        yield from _anchors(each) if objects.operation.startswith("filter") else _with_parts(each)


def _asked_of(objects: _Tree) -> Iterator[tuple[_Tree, str]]:
    """Each leaves one word out of the set's description, and asks for it."""
    name, operation = _name(objects), objects.operation.removesuffix("_name")
    if operation == "filter":
        for kind, values in ontology().kinds.items():
            if objects.arguments[0] in values:
                yield objects.inputs[0].then("query", kind), objects.arguments[0]
    if not name or name in ontology().categories:
        return
    if category := _category(name):
        yield _renamed(objects, category).then("query_n"), name
    if operation in _CONVERSES and (relation := objects.arguments[0]) not in (LEFT_OF, RIGHT_OF):
        (anchor,) = objects.inputs
        if not category:
            yield anchor.then(operation, relation).then("query_n"), name
        if (other := _name(anchor)) and other not in ontology().categories:
            converse = _Tree("select", (name,)).then(_CONVERSES[operation], relation)
            yield _renamed(converse, _category(other)).then("query_n"), other


def _name(objects: _Tree) -> str:
    if objects.operation.startswith("filter"):
        return _name(objects.inputs[0])
    return "" if objects.operation in _CONVERSES else objects.arguments[-1]


def _renamed(objects: _Tree, name: str) -> _Tree:
    if not name:
        return objects
    if objects.operation.startswith("filter"):
        return objects._replace(inputs=(_renamed(objects.inputs[0], name),))
    if objects.operation in _CONVERSES:
        return _Tree(f"{objects.operation}_name", (*objects.arguments, name), objects.inputs)
    return objects._replace(arguments=(*objects.arguments[:-1], name))


def _category(name: str) -> str:
    """The widest one."""
    own = {key: len(names) for key, names in ontology().categories.items() if name in names - {key}}
    return max(own, key=own.__getitem__, default="")


def _as_said(name: str, text: str) -> str:
    forms = (each for each in common_names() if singular(each) == name and each in text.casefold())
    return max(forms, key=lambda each: (len(each), each), default="")
