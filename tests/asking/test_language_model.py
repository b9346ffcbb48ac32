"""A language model as the parser, and what any such model is told."""

import json
from functools import partial

import jsonschema_rs
import pytest

import neurosym as ns

CLEVR = ns.load_language("clevr")
EXAMPLES = [
    (f"{start} {color} things{end}", f"{operation}(filter_color[{color}](scene()))")
    for start, end, operation in [("How many", " are there?", "count"), ("Any", "?", "exist")]
    for color in ("red", "blue", "gray")
]


def scripted(*replies):
    """A parser whose model gives these replies, and the prompts that it was given."""
    prompts, waiting = [], iter(replies)

    def model(prompt):
        prompts.append(prompt)
        return next(waiting)

    return ns.LanguageModelParser(CLEVR, model, examples=EXAMPLES, shots=2, retries=1), prompts


@pytest.mark.parametrize(
    "reply",
    [
        '["count", ["scene"]]',
        'Sure! ```json\n["count", ["scene"]]\n``` [I hope]',
        "`count(scene())`",
    ],
)
def test_a_program_is_found_in_the_reply(reply):
    parser, _ = scripted(reply)
    assert parser.parse(["How many?"])[0].program == CLEVR.parse("count(scene())")


def test_it_shows_the_nearest_examples_and_then_the_type_checkers_error():
    parser, prompts = scripted('["count", ["count", ["scene"]]]', '["count", ["scene"]]')
    (parsed,) = parser.parse(["Any\nblue things?"])
    assert parsed.program == CLEVR.parse("count(scene())")
    first, second = prompts
    assert first.count("Question:") == 3
    assert "How many" not in first
    assert first.endswith('["scene"]]]\n\nQuestion: Any blue things?\nProgram:')
    assert "count takes ObjectSet" in second.removeprefix(first)


@pytest.mark.parametrize("reply", ["", "I cannot say.", "[]", '[["scene"]]', "[" * 100_000])
def test_a_model_that_never_gets_it_right_fails_only_that_question(shipped, shot, reply):
    parser, _ = scripted(reply, reply, '["count", ["scene"]]')
    examples = [ns.Example(id=text, question=text, image=shot.image) for text in ("What?", "Count")]
    failed, answered = shipped.predict(examples, parser=parser)
    assert "the parser's program" in failed.error
    assert answered.answer == str(len(shot.objects))


@pytest.mark.parametrize("name", ["clevr", "clevr-humans", "gqa"])
def test_the_json_schema_and_the_parser_accept_the_prompts_own_examples(name):
    language = ns.load_language(name)
    examples = ns.Registries().domains[name]().generate(language, "test", 0, 30)
    prompt = ns.program_prompt(language, [(each.question, each.program) for each in examples])
    replies = [line[9:] for line in prompt.splitlines() if line.startswith("Program: ")]
    validator = jsonschema_rs.Draft202012Validator(ns.program_json_schema(language))
    for example, reply in zip(examples, replies, strict=True):
        validator.validate(json.loads(reply))
        (parsed,) = ns.LanguageModelParser(language, partial(lambda r, _: r, reply)).parse(["?"])
        assert parsed.program.steps[-1].label == example.program.steps[-1].label
    assert all(f"\n{operation}" in prompt for operation in language.schema.operations)


@pytest.mark.parametrize(
    "wrong",
    [
        ["count"],
        ["count", ["count", ["scene"]]],
        ["filter_color", "cube", ["scene"]],
        ["scene", ["scene"]],
    ],
)
def test_the_json_schema_refuses_what_is_ill_typed(cli, wrong):
    schema = json.loads(cli("prompt", "--json-schema").out)
    assert not jsonschema_rs.Draft202012Validator(schema).is_valid(wrong)


def test_the_command_prints_a_prompt_with_a_files_first_questions(cli, dataset):
    out = cli("prompt", "--questions", dataset.questions, "--shots", 2).out
    assert [each["question"] in out for each in dataset.records("questions")[:3]] == [1, 1, 0]
    assert "filter_color[Color](ObjectSet) -> ObjectSet" in out


@pytest.mark.pretrained
def test_a_small_real_model_follows_its_examples():
    parser = ns.LanguageModelParser(CLEVR, examples=EXAMPLES)
    (parsed,) = parser.parse(["How many green things are there?"])
    assert parsed.program == CLEVR.parse("count(filter_color[green](scene()))")
