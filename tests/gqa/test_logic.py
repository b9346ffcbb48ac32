import json

import pytest

import neurosym as ns
from neurosym.data.examples import Example, Invalid, Sources

GQA = ns.load_language("gqa")
DOMAIN = ns.Registries().domains["gqa"]()


@pytest.fixture
def read(tmp_path):
    def read(question, logic):
        path = tmp_path / "logic.jsonl"
        path.write_text(json.dumps({"id": "7", "question": question, "logic": logic}))
        (result,) = DOMAIN.read(Sources(questions=path), GQA)
        return result

    return read


@pytest.mark.parametrize(
    ("question", "logic", "program"),
    [
        (
            "Are there otters to the left of the tall kayak?",
            "exists($Y) and left_of($Y, $X) and object(otter, $Y) and height(tall, $X)"
            " and object(kayak, $X)",
            "select(kayak); filter([0], tall); relate_inv_name([1], to the left of, otter);"
            " exist([2])",
        ),
        (
            "What does the otter lie on?",
            "query(name, $Y) and on($X, $Y) and activity(lays, $X) and object(otter, $X)",
            "select(otter); relate([0], lying on); query_n([1])",
        ),
        (
            "What is the sleeping otter inside?",
            "query(name, $Y) and in($X, $Y) and activity(sleeping, $X) and object(otter, $X)",
            "select(otter); filter([0], sleeping); relate([1], inside); query_n([2])",
        ),
        (
            "Is the otter on the left holding a clam?",
            "holding($X, $Y) and object(clam, $Y) and hposition(left, $X) and object(otter, $X)",
            "select(otter); filter_h([0], left); verify_rel([1], holding, clam)",
        ),
        (
            "Is the otter behind the kayak that isn't red?",
            "behind($Y, $X) and object(otter, $Y) and color(not(red), $X) and object(kayak, $X)",
            "select(kayak); filter_not([0], red); verify_rel_inv([1], behind, otter)",
        ),
        (
            "Is there a wooden oar or kayak?",
            "exists($X) and material(wood, $X) and object(kayak, $X)"
            " or exists($Y) and material(wood, $Y) and object(oars, $Y)",
            "select(oar); filter([0], wood); exist([1]);"
            " select(kayak); filter([3], wood); exist([4]); or([2], [5])",
        ),
        (
            "Is the kayak wet and black and white?",
            "verify_color(black and white, $X) and object(kayak, $X) and verify_is(wet , $X)",
            "select(kayak); verify([0], black and white); verify([0], wet); and([1], [2])",
        ),
        (
            "Is the fridge teal or pink?",
            "verify_color(teal, $X) and object(refrigerator, $X)"
            " or verify_color(pink, $X) and object(refrigerator, $X)",
            "select(refrigerator); choose_attr([0], color, pink, teal)",
        ),
        (
            "Is the animal to the right or to the left of the kayak?",
            "right_of($Y, $X) and object(otter, $Y) and object(kayak, $X)"
            " or left_of($Y, $X) and object(otter, $Y) and object(kayak, $X)",
            "select(kayak); choose_rel_inv([0], animal, to the left of, to the right of)",
        ),
        (
            "Which toy has the same color as the kayak?",
            "query(name, $Y) and equals($Z, $E) and color($Z, $X) and object(toy, $Y)"
            " and object(kayak, $X) and color($E, $Y)",
            "select(kayak); relate_attr([0], same color, toy); query_n([1])",
        ),
        (
            "Who is older, the pilot or the chef?",
            "cond(older($X, $Y), pilot, chef) and object(pilot, $X) and object(chef, $Y)",
            "select(chef); select(pilot); choose_subj([0], [1], older)",
        ),
        ("Is it foggy?", "verify_weather(foggy, $X) and object(scene, $X)", "verify_f(foggy)"),
    ],
)
def test_a_form_gives_the_program_of_its_question(read, question, logic, program):
    example = read(question, logic)
    assert isinstance(example, Example), example
    assert (example.id, example.question, example.answer) == ("7", question, None)
    assert example.program == GQA.parse(program)


OTTER = "exists($X) and object(otter, $X)"


@pytest.mark.parametrize(
    ("question", "logic", "cause"),
    [
        ("Is there a sleepy otter?", OTTER, "leaves out the question's 'sleepy'"),
        ("Is there an otter in the kayak?", OTTER, "leaves out the question's 'in kayak'"),
        ("Is there a beaver?", OTTER, "has 'otter', which the question does not say"),
        ("Is the otter not wet?", "verify_is(wet, $X) and object(otter, $X)", "has a 'not'"),
        ("Is there an otter?", f"{OTTER} and color(red, $Y)", "no step can hold"),
        ("Is there an otter?", "exists($X)", "does not say what $X is"),
        ("Is there an otter?", "exists($X) and", "expected an atom"),
        ("Is there an otter?", " or ".join([OTTER] * 3), "neither two things nor two options"),
        ("Is there an otter?", " and ".join([OTTER] * 101), "over the limit of 200 atoms"),
        (None, OTTER, "without its question"),
    ],
)
def test_a_form_that_would_mislead_is_invalid(read, question, logic, cause):
    result = read(question, logic)
    assert isinstance(result, Invalid)
    assert cause in result.error
