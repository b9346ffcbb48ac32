"""A program as a picture, and as step records."""

import json
from xml.etree import ElementTree

import pytest

import neurosym as ns

LANGUAGE = """
name = "pairs"
types.Word = {}
types.Index = { literal = "integer" }
types.Thing = {}
types.Pair = { fields = { left = "Thing", right = "Thing" } }
operations.load = { arguments = ["Word", "Index"], output = "Thing" }
operations.split = { inputs = ["Thing"], output = "Pair" }
operations.join = { inputs = ["Thing", "Thing"], output = "Thing" }
"""
PROGRAM = 'a = load["a b", 0](); b = split(a); c = join(b.right, b.left); join(c, a)'


@pytest.fixture(scope="module")
def language_file(tmp_path_factory):
    (path := tmp_path_factory.mktemp("pairs") / "pairs.toml").write_text(LANGUAGE)
    return path


@pytest.fixture(scope="module")
def pairs(language_file):
    return ns.load_language(language_file)


def drawn(program):
    return ElementTree.fromstring(program._repr_svg_().encode())


def test_a_picture_shows_every_step_below_its_inputs(pairs):
    svg = drawn(program := pairs.parse(PROGRAM))
    labels = [each.text for each in svg.findall(".//{*}text")]
    assert labels == ['0 load["a b", 0]', "1 split", "2 join", "3 join"]
    assert [each.text for each in svg.findall(".//{*}title")] == list(map(str, program.steps))
    tops = [float(each.get("y")) for each in svg.findall(".//{*}rect")]
    assert all(tops[source] < tops[reader] for source, reader in program.graph.edges())
    assert len(svg.findall("{*}path")) == 4


def test_no_box_hides_another_or_leaves_the_picture(clevr):
    branch = "count(union(scene(), intersect(scene(), filter_size[small](scene()))))"
    svg = drawn(program := clevr.parse(f"equal_integer({branch}, {branch})"))
    _, _, width, height = map(float, svg.get("viewBox").split())
    sides = "x", "y", "width", "height"
    boxes = {tuple(float(each.get(side)) for side in sides) for each in svg.findall(".//{*}rect")}
    assert len(boxes) == len(program)
    assert all(0 <= x <= width - w and 0 <= y <= height - h for x, y, w, h in boxes)


@pytest.mark.parametrize("word", ["</text><script>&", "'\"]]>", "a\x00\x1bb", "a\uffff", "&" * 99])
def test_an_argument_in_a_picture_stays_text(pairs, word):
    builder = pairs.builder()
    builder.call("load", arguments=[word, 1])
    svg = drawn(builder.build())
    tags = [each.tag.partition("}")[2] for each in svg.iter()]
    assert tags == ["svg", "g", "title", "rect", "text"]
    assert pairs.parse(svg.findtext(".//{*}title")) == builder.build()


def test_field_references_survive_writing_and_reading(pairs, tmp_path):
    domain, program = ns.Domain(), pairs.parse(PROGRAM)
    (tmp_path / "in.json").write_text(json.dumps([{"question": "which?"}]))
    parsed = [ns.Example(id="0", program=program)]
    domain.write_programs(tmp_path / "in.json", out := tmp_path / "out.json", parsed)

    (record,) = json.loads(out.read_text())["questions"]
    fields = [{"step": 1, "field": "right"}, {"step": 1, "field": "left"}]
    assert [each["inputs"] for each in record["program"]] == [[], [0], fields, [2, 0]]
    (example,) = domain.read(ns.Sources(questions=out), pairs)
    assert example.program == program


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"step": 1, "field": "lefty"}, "Pair has no field lefty; did you mean left?"),
        ({"step": 0, "field": "left"}, "Thing has no field left"),
        ({"step": 5, "field": "left"}, "it reads step 5, a forward reference"),
        ({"field": "left"}, "expected a whole number"),
        ({"step": 1}, "split takes Thing, but its input is Pair"),
    ],
)
def test_a_bad_field_reference_is_explained(cli, language_file, tmp_path, source, cause):
    steps = [
        {"function": "load", "value_inputs": ["a", 0]},
        {"function": "split", "inputs": [0]},
        {"function": "split", "inputs": [source]},
    ]
    (tmp_path / "q.json").write_text(json.dumps([{"program": steps}]))
    result = cli("check", tmp_path / "q.json", "--language", language_file, expect=1)
    assert "step 2" in result.out + result.err
    assert cause in result.out + result.err
