import pickle
import re
from collections import Counter
from random import Random

import pytest

import neurosym as ns
from neurosym.domains.gqa.wording import QuestionWriter

GQA = ns.load_language("gqa")
PROGRAMS = [
    *[GQA.parse("select(otter); filter([0], sleek); verify_rel([1], left beside, kayak)")] * 3000,
    *[GQA.parse("select(otter); verify_rel([0], to the left of, kayak)")] * 3000,
]


@pytest.fixture(scope="module")
def examples():
    return QuestionWriter(GQA, PROGRAMS).draw(Random(0), 6000)


def test_every_operation_is_worded(examples):
    used = {step.operation for example in examples for step in example.program.steps}
    assert used == set(GQA.schema.operations)


def test_programs_are_canonical_and_no_notation_is_left(examples):
    for example in examples[:300]:
        assert GQA.parse(str(example.program)) == example.program
    assert not [each.question for each in examples if re.search(r"[(){}|$]|  ", each.question)]


@pytest.mark.parametrize(
    ("wording", "program"),
    [
        ("what colour is the otter", "select(otter); query([0], color)"),
        ("where is the otter", "select(otter); relate_name([0], on, place); query_n([1])"),
        (
            "is the otter (on the |to the )?left of (a|the) kayak",
            "select(otter); verify_rel([0], to the left of, kayak)",
        ),
        (
            "what('s| is) (to the )?left of the kayaks?",
            "select(kayak); relate_inv([0], to the left of); query_n([1])",
        ),
        (
            "what (is|are) the otters? left beside",
            "select(otter); relate([0], left beside); query_n([1])",
        ),
        ("are there any otters", "select(otter); exist([0])"),
        ("what('s| is) this", "select(this); query_n([0])"),
    ],
)
def test_a_wording_has_one_program(examples, wording, program):
    found = {e.program for e in examples if re.fullmatch(rf"{wording}\??", e.question.lower())}
    assert found == {GQA.parse(program)}


def test_two_attributes_of_one_object_share_it_in_alphabetical_order(examples):
    tests = [
        example.program.steps[-3:-1]
        for example in examples
        if [step.operation for step in example.program.steps[-3:]] == ["verify", "verify", "and"]
    ]
    assert tests
    assert all(a.inputs == b.inputs and a.arguments < b.arguments for a, b in tests)


def test_words_are_drawn_as_often_as_the_programs_have_them(examples):
    steps = (step for example in examples for step in example.program.steps)
    names = Counter(step.arguments[0] for step in steps if step.operation == "select")
    assert [name for name, _ in names.most_common(2)] in (["otter", "kayak"], ["kayak", "otter"])


def test_a_pickled_writer_without_programs_draws_the_same_questions():
    writer = QuestionWriter(GQA, [])
    first, second = (
        [(example.question, example.program) for example in each.draw(Random(1), 200)]
        for each in (writer, pickle.loads(pickle.dumps(writer)))
    )
    assert len(first) == 200
    assert first == second
