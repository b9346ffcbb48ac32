import pytest

import neurosym as ns

GQA = ns.load_language("gqa")


def implied(program, answer, question):
    example = ns.Example(id="0", program=GQA.parse(program), answer=answer, question=question)
    found = ns.Registries().domains["gqa"]().implied_examples(GQA, example)
    return {(each.program, each.answer) for each in found}


@pytest.mark.parametrize(
    ("program", "answer", "question", "further"),
    [
        (
            "select(mug); filter([0], red); query_h([1])",
            "left",
            "On which side is the red one?",
            {"select(mug); query([0], color)": "red"},
        ),
        (
            "select(sofa); verify([0], leather)",
            "yes",
            "Is the sofa made of leather?",
            {
                "select(sofa); query([0], material)": "leather",
                "select(furniture); query_n([0])": "sofa",
                "select(furniture); filter([0], leather); query_n([1])": "sofa",
            },
        ),
        (
            "select(sofa); verify([0], leather)",
            "no",
            "Are the sofas made of leather?",
            {"select(furniture); query_n([0])": "sofas"},
        ),
        ("select(sofa); filter([0], red); exist([1])", "no", "Is there a red sofa?", {}),
        (
            "select(sofa); exist([0]); select(bed); exist([2]); or([1], [3])",
            "yes",
            "Is there a sofa or a bed?",
            {},
        ),
        (
            "select(sofa); relate_inv_name([0], on, cat); exist([1])",
            "no",
            "Is there a cat on the sofa?",
            {"select(furniture); query_n([0])": "sofa"},
        ),
    ],
)
def test_only_what_is_taken_for_granted_or_confirmed_is_implied(program, answer, question, further):
    expected = {(GQA.parse(text), word) for text, word in further.items()}
    assert implied(program, answer, question) == expected


def test_a_relation_is_asked_from_both_ends():
    found = implied("select(sofa); relate_inv([0], on); query_n([1])", "cat", "What is on a sofa?")
    below = "select(cat); relate_name([0], on, furniture); query_n([1])"
    above = "select(sofa); relate_inv_name([0], on, animal); query_n([1])"
    assert {(GQA.parse(below), "sofa"), (GQA.parse(above), "cat")} <= found


def test_a_domain_that_implies_nothing_refuses_the_setting(tiny_config, dataset, tmp_path):
    files = {"questions": dataset.questions, "scenes": dataset.scenes}
    config = tiny_config.updated(files | {"supervision_settings": {"implied": 0.5}})
    with pytest.raises(ns.NeurosymError, match="imply no others"):
        ns.train(config, tmp_path)


def test_an_implied_question_has_words_for_a_model_that_reads_those():
    program = GQA.parse("select(table); relate_inv_name([0], on, mug); query([1], color)")
    example = ns.Example(id="0", program=program, answer="red", question="What colour?")
    found = ns.Registries().domains["gqa"]().implied_examples(GQA, example)
    assert "What color is the mug on the table?" in [each.question for each in found]
