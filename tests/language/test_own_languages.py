import pickle
from pathlib import Path

import lark
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosym as ns

GRAMMARS = Path(__file__).parents[2] / "grammars"
SIGNATURES = """
[types]
Word = {}
Digit = { literal = "integer" }
Number = {}

[operations]
number = { arguments = ["Digit"], output = "Number" }
length = { arguments = ["Word"], output = "Number" }
add = { inputs = ["Number", "Number"], output = "Number" }
"""
PREFIX = """
%import .tokens.NAME
?start: "(" NAME (argument | start)* ")" -> call
argument: NAME
%ignore " "
"""


def write_language(folder, signatures=SIGNATURES, grammar=PREFIX):
    (folder / "tokens.lark").write_text(r"NAME: /\w+/")
    (folder / "sums.lark").write_text(grammar)
    (folder / "sums.toml").write_text(signatures)
    return folder / "sums.toml"


@pytest.fixture(scope="module")
def sums(tmp_path_factory):
    return ns.load_language(write_language(tmp_path_factory.mktemp("sums")))


@pytest.mark.parametrize("path", sorted(GRAMMARS.glob("*.lark")), ids=lambda path: path.name)
def test_built_in_grammars_have_no_conflicts(path):
    assert lark.Lark(path.read_text(), parser="lalr", strict=True).rules


def test_a_language_is_two_files_and_executes_symbolically(sums):
    semantics = {
        "number": lambda scene, digit: digit,
        "length": lambda scene, word: len(word),
        "add": lambda scene, left, right: left + right,
    }
    program = sums.parse("(add (number 4) (length abc))")
    assert ns.execute(program, semantics, scene=None) == (4, 3, 7)


def test_an_operation_without_semantics_is_named(sums):
    with pytest.raises(ns.ExecutionError, match=r"step 0 \(number\[4\]\).*no symbolic semantics"):
        ns.execute(sums.parse("(number 4)"), {}, scene=None)


@given(word=st.text(max_size=8))
def test_every_language_reads_the_canonical_form_of_any_argument(sums, word):
    builder = sums.builder()
    builder.call("length", arguments=[word])
    program = builder.build()
    assert sums.parse(str(program)) == program


def test_a_language_outlives_its_files(tmp_path):
    stored = pickle.dumps(ns.load_language(write_language(tmp_path, grammar=PREFIX + "\n// own")))
    for path in tmp_path.iterdir():
        path.unlink()
    assert len(pickle.loads(stored).parse("(number 1)")) == 1


def test_a_language_extends_another(tmp_path):
    path = tmp_path / "more.toml"
    path.write_text(
        'extends = "clevr"\n[operations]\nnone = { inputs = ["ObjectSet"], output = "Bool" }'
    )
    assert ns.load_language(path).parse("none(filter_size[small](scene()))").result_type == "Bool"


def test_a_language_can_bring_its_own_lowering(tmp_path):
    def lower_digits(parsed, builder):
        total, *rest = [builder.call("number", arguments=[each]) for each in parsed.tree.children]
        for each in rest:
            total = builder.call("add", total, each)

    registries = ns.Registries()
    registries.lowerings.add("digits", lower_digits)
    path = write_language(tmp_path, 'lowering = "digits"' + SIGNATURES, r"start: /\d/+")
    assert len(ns.load_language(path, registries=registries).parse("123")) == 5


@pytest.mark.parametrize(
    ("signatures", "message"),
    [
        (SIGNATURES.replace('["Word"]', '["Wrd"]'), "operations.length: the type Wrd is not"),
        (SIGNATURES.replace("inputs", "input"), "unknown key 'input'; did you mean inputs?"),
        (SIGNATURES + "nothing = {}", "operations.nothing.output: this key is required"),
        ('extends = "sums.toml"' + SIGNATURES, "makes a cycle"),
        ("[types", "not valid TOML"),
        ("", "the file is empty"),
    ],
)
def test_a_bad_language_file_is_named(tmp_path, signatures, message):
    with pytest.raises(ns.NeurosymError) as raised:
        ns.load_language(write_language(tmp_path, signatures))
    assert "sums.toml" in str(raised.value)
    assert message in str(raised.value)


def test_a_bad_grammar_is_named(tmp_path):
    with pytest.raises(ns.NeurosymError, match=r"sums\.lark: not a valid LALR grammar"):
        ns.load_language(write_language(tmp_path, grammar="start: missing"))


def test_registries_are_independent_and_strict():
    registries = ns.Registries()
    registries.structures.add("mine", list)
    assert "mine" not in ns.Registries().structures
    with pytest.raises(ns.NeurosymError, match="already registered"):
        registries.structures.add("Tree", list)
    with pytest.raises(ns.NeurosymError, match="did you mean stack"):
        registries.structures["stak"]


def test_a_language_without_a_grammar_reads_nested_calls(tmp_path):
    (path := tmp_path / "steps.toml").write_text(
        'types.N = {}\noperations.zero.output = "N"\n'
        'operations.add = { inputs = ["N", "N"], output = "N" }'
    )
    program = ns.load_language(path).parse("z = zero(); add(add(z, z), z)")
    assert str(program) == "s0 = zero(); s1 = add(s0, s0); s2 = add(s1, s0)"
