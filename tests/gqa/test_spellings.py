import copy
import json
import re

import pytest

import neurosym as ns
from neurosym.data.examples import Sources

GQA = ns.load_language("gqa")
DOMAIN = ns.Registries().domains["gqa"]()


def read(path):
    return list(DOMAIN.read(Sources(questions=path), GQA))


def program_of(semantic):
    return DOMAIN.read_program({"semantic": semantic}, GQA)


def step(operation, argument="", *dependencies):
    return {"operation": operation, "argument": argument, "dependencies": list(dependencies)}


def slots(operation, **filled):
    names = ("kind", "attribute", "relation", "name", "position", "first", "second")
    return [operation, *(filled.get(name) for name in names)]


@pytest.fixture(scope="module")
def testdev(shared):
    files = sorted((shared / "gqa").glob("testdev_*_questions.json"))
    return [record for file in files for record in json.loads(file.read_text()).values()]


# A question; its semanticStr; MMN's steps; MMN's slots, each with its inputs; and the program.
SPELLINGS = [
    (
        "What is on the white walls?",
        "select: walls (7)->filter color: white [0]->relate: _,on,s (9) [1]->query: name [2]",
        ["[7]=select(wall)", "?=filter([0], white)", "[9]=relate_inv([1], on)", "?=query_n([2])"],
        [
            (slots("select", name="wall"), 0),
            (slots("filter", attribute="white"), 0),
            (slots("relate_inv", relation="on"), 1),
            (slots("query_n"), 2),
        ],
        "s0 = select[wall](); s1 = filter[white](s0); s2 = relate_inv[on](s1); s3 = query_n(s2)",
    ),
    (
        "Is the t-shirt at the top, to the left of the women, on the right side?",
        "select: women (1,2)->relate: t-shirt,to the left of,s (-) [0]"
        "->filter vposition: top [1]->verify hposition: right  [2]",
        [
            "[1,2]=select(woman)",
            "[]=relate_inv_name([0], to the left of, t-shirt)",
            "?=filter_h([1], top)",
            "?=verify_h([2], right)",
        ],
        [
            (slots("select", name="woman"), 0),
            (slots("relate_inv_name", relation="to the left of", name="t-shirt"), 0),
            (slots("filter_h", position="top"), 1),
            (slots("verify_h", position="[2]"), 2),
        ],
        's0 = select[woman](); s1 = relate_inv_name["to the left of", t-shirt](s0); '
        "s2 = filter_v[top](s1); s3 = verify_h[right](s2)",
    ),
    (
        "Is it outdoors or indoors?",
        "select: scene->choose location: outdoors|indoors [0]",
        ["?=choose_f(indoors, outdoors)"],
        [(slots("choose_f", first="outdoors", second="indoors"),)],
        "s0 = choose_f[indoors, outdoors]()",
    ),
    (
        "Which is less healthy, the cake or the apples?",
        "select: cake (1)->select: apples (2) ->choose less healthy:  [0, 1]",
        ["[2]=select(apple)", "[1]=select(cake)", "?=choose_subj([1],[0], less)"],
        [
            (slots("select", name="cake"), 0),
            (slots("select", name="apple"), 1),
            (slots("choose_subj", attribute="less"), 0, 1),
        ],
        's0 = select[apple](); s1 = select[cake](); s2 = choose_subj["less healthy"](s0, s1)',
    ),
    (
        "Are the people the same gender?",
        "select: person (1,2)->same: gender [0]",
        ["[1,2]=select(person)", "?=same([0])"],
        [(slots("select", name="person"), 0), (slots("same"), 0)],
        "s0 = select[person](); s1 = same[gender](s0)",
    ),
    (
        "Does the boy look sad or happy?",
        "select: boy (3)->choose face expression: sad|happy [0]",
        ["[3]=select(boy)", "?=choose_attr([0], face, sad, happy)"],
        [
            (slots("select", name="boy"), 0),
            (slots("choose_attr", kind="face", first="happy", second="sad"), 0),
        ],
        's0 = select[boy](); s1 = choose_attr["face expression", happy, sad](s0)',
    ),
]


@pytest.mark.parametrize(("question", "text", "calls", "wired", "expected"), SPELLINGS)
def test_every_spelling_gives_one_program(tmp_path, question, text, calls, wired, expected):
    layers = [[[index, source] for source in each[1:]] for index, each in enumerate(wired)]
    files = {
        "official": {"01": {"imageId": "n1", "question": question, "semanticStr": text}},
        "x_programs": [["n1", question, calls, "01", "yes"]],
        "x_inputs": [["n1", question, [], [each[0] for each in wired], layers, "01", "yes"]],
        "x_base": [{"img_id": "n1", "question_id": "01", "sent": question, "label": {"yes": 1.0}}],
    }
    for name, data in files.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(data))
        (example,) = read(tmp_path / f"{name}.json")
        assert str(example.program) == expected, name
        assert (example.id, example.subject, example.question) == ("01", "n1", question)
    assert GQA.parse(expected) == GQA.parse(text)


def test_mmn_text_is_a_program():
    text = "[7]=select(wall); verify([0], dark blue)"
    assert GQA.parse(text) == GQA.parse("select: wall->verify color: dark blue [0]")


def test_a_position_that_mmn_lost_is_not_guessed(tmp_path):
    steps = [slots("select", name="cup"), slots("verify_h", position="[0]")]
    row = ["1", "Is the cup on that side?", [], steps, [[[1, 0]]], "1", "no"]
    (tmp_path / "x.json").write_text(json.dumps([row]))
    assert read(tmp_path / "x.json")[0].program.steps[-1].arguments == ("?",)


def test_unseen_kinds_convert():
    thing = step("select", "thing (1)")
    ends = {
        "filter_not[odd]": [step("filter aura", "not(odd)", 0)],
        "verify[odd]": [step("verify aura", "odd ", 0)],
        "choose_attr[aura, even, odd]": [step("choose aura", "odd|even", 0)],
        "query[aura]": [step("query aura", "", 0)],
        "same_attr[aura]": [thing, step("same aura", "", 0, 1)],
        "choose_subj[odder]": [thing, step("choose odder", "", 0, 1)],
    }
    for label, steps in ends.items():
        assert program_of([thing, *steps]).steps[-1].label == label


def test_check_accepts_every_real_question(cli, shared):
    files = [*shared.glob("gqa/*_questions.json"), shared / "gqa/mmn_programs.json"]
    for file in [*files, *shared.glob("gqa-sgl/*.json")]:
        count = len(json.loads(file.read_text()))
        assert cli("check", file, "--language", "gqa").out == f"{count} valid, 0 invalid\n"


def test_lxmert_files_get_their_programs_by_id(shared):
    for base in shared.glob("gqa-sgl/*_base.json"):
        inputs = base.with_name(base.name.replace("base", "inputs"))
        text, rows = (
            {(e.id, e.question, e.subject, e.program, e.answer) for e in read(file)}
            for file in (base, inputs)
        )
        assert text == rows


def test_real_text_and_steps_agree(testdev):
    for record in testdev[::3]:
        program = program_of(record["semantic"])
        assert GQA.parse(record["semanticStr"]) == program
        assert DOMAIN.category(program) == record["types"]["structural"] + "/"


def test_ids_and_option_order_do_not_reach_the_program(testdev):
    for record in testdev:
        steps = copy.deepcopy(record["semantic"])
        for each in steps:
            text = each["argument"].replace("(-)", "(@)")
            text = re.sub(r"\([\d,]+\)", "(-) ", text).replace("(@)", "(4,5)")
            each["argument"] = re.sub(r"([^,|]+)\|([^,|]+)", r"\2|\1", text)
            if each["operation"].startswith("choose"):
                each["dependencies"].reverse()
        assert program_of(steps) == program_of(record["semantic"])


def test_the_whole_inventory_converts(shared):
    inventory = json.loads((shared / "gqa/operation_inventory.json").read_text())
    things = [step("select", "thing (1)"), step("select", "other (2)")]
    truths = [*things, step("exist", "?", 0), step("exist", "?", 1)]
    used = set()
    for operation, arguments in inventory.items():
        for _, argument in arguments.values():
            if operation in ("and", "or"):
                steps = [*truths, step(operation, argument, 2, 3)]
            else:
                inputs = [] if operation == "select" else [0] if argument else [0, 1]
                steps = [*things, step(operation, argument, *inputs)]
            last = program_of(steps).steps[-1]
            assert not any(set(word) & set("(),|") for word in last.arguments)
            used.add(last.operation)
    unused = {"query_f", "verify_f", "choose_f", "query_v", "choose_rel"}
    assert used == GQA.schema.operations.keys() - unused
