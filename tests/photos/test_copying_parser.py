import itertools
import json

import pytest

import neurosym as ns

NAMES = ["".join(each) for each in itertools.product("bdklmprt", "aeiou", "gnpt")]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    small = {
        "steps": 1,
        "batch_size": 2,
        "validation_size": 2,
        "workers": 0,
        "settings": {"width": 8},
    }
    ns.train(ns.load_config("gqa-graphs").updated(small), run := tmp_path_factory.mktemp("base"))
    return run


def test_it_copies_words_that_it_never_saw_and_writes_those_that_are_not_there(base, tmp_path):
    pairs = {}
    for one, other in zip(NAMES, NAMES[7:], strict=False):
        pairs[f"Are there any {one}s?"] = f"select({one}); exist([0])"
        pairs[f"Is the {other} {one} grey?"] = f"select({other} {one}); verify([0], gray)"
    records = [{"question": text, "program": program} for text, program in pairs.items()]
    (tmp_path / "q.json").write_text(json.dumps(records))
    changes = {
        "init_from": base,
        "questions": tmp_path / "q.json",
        "supervision_settings": {"worded": 0},
        "parser_settings": {"width": 32, "buckets": 512},
        "precision": "bfloat16",
        "steps": 80,
        "batch_size": 16,
        "learning_rate": 0.01,
    }
    parser = ns.train(ns.load_config("gqa-parser").updated(changes), tmp_path / "run").parser
    parsed = parser.parse(["Are there any wombats?", "is the fondue set grey"])
    assert [str(each.program) for each in parsed] == [
        "s0 = select[wombat](); s1 = exist(s0)",
        's0 = select["fondue set"](); s1 = verify[gray](s0)',
    ]


def test_more_files_and_the_domains_wording_share_each_batch(base, tmp_path):
    model = ns.load(base)
    more = [{"question": "Any cats?", "program": "select(cat); exist([0])"}, {"question": "Hm?"}]
    (tmp_path / "more.json").write_text(json.dumps(more))
    task = ns.Registries().tasks["programs"](more_questions=str(tmp_path / "more.json"), worded=50)
    program = model.language.parse("select(dog); exist([0])")
    own = ns.Example(id="own", question="Any dog?", program=program)
    model.parser = ns.Registries().parsers["copying"](
        model.language, singular_types=("Name",), width=4
    )
    texts = [each.question for each in task.stream(model, [own], 0)(0, 9)]
    assert (texts.count("Any dog?"), texts.count("Any cats?"), len(set(texts))) == (3, 3, 5)


@pytest.mark.parametrize(
    ("question", "warning"),
    [
        ("Why is the dog barking?", "cannot ask why"),
        ("how many dogs are there", "cannot count"),
        ("What does the sign say?", "cannot read text"),
        ("Is there a dog on the sofa?", "leaves out sofa"),
        ("Do you see any dogs in the picture?", None),
        ("How wide is the dog?", None),
        ("Are there three dogs?", "cannot count"),
        ("Is there more than one dog?", "cannot count"),
        ("Is there no dog?", "negation"),
        ("Isn't there a dog?", "negation"),
    ],
)
def test_what_the_language_cannot_put_is_named(question, warning):
    gqa, domain = ns.load_language("gqa"), ns.Registries().domains["gqa"]()
    beyond, program = domain.beyond_language(question), gqa.parse("select(dog); exist([0])")
    warnings = [beyond] if beyond else domain.question_warnings(question, program, gqa.schema)
    assert [warning in each for each in warnings] == ([True] if warning else [])
