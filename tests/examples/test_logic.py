import json

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import neurosym as ns

pytestmark = pytest.mark.examples


@pytest.fixture(scope="module")
def folder(examples):
    return examples / "logic"


@pytest.fixture(scope="module")
def registries(folder):
    return ns.Registries([folder / "logic.py"])


@pytest.fixture(scope="module")
def logic(folder, registries):
    return ns.load_language(folder / "logic.toml", registries=registries)


@pytest.fixture(scope="module")
def domain(registries):
    return registries.domains["logic"]()


@pytest.fixture(scope="module")
def scenes(domain, dataset):
    return [domain.read_scene(each) for each in dataset.records("scenes")]


@st.composite
def formulas(draw, scope=(), depth=4):
    """Closed formulas, whose variables may shadow each other. They are valid Python too."""
    form = draw(st.sampled_from(["bind", "bind", "join", "not", "atom"] if depth else ["atom"]))
    if form == "bind" or not scope:
        name, binder = draw(st.sampled_from("xyzw")), draw(st.sampled_from(["exists", "forall"]))
        return f"{binder}(Object, lambda {name}: {draw(formulas((*scope, name), depth - 1))})"
    inner, variable = formulas(scope, depth - 1), st.sampled_from(scope)
    if form == "join":
        return f"({draw(inner)} {draw(st.sampled_from(['and', 'or']))} {draw(inner)})"
    if form == "not":
        return f"not {draw(inner)}"
    name = draw(st.sampled_from(["large", "metal", "left", "behind", "same_shape", "equal"]))
    terms = [draw(variable) for _ in range(1 if name in ("large", "metal") else 2)]
    return f"{name}({', '.join(terms)})"


def in_python(text, scene):
    objects = scene.objects
    names = {
        "Object": range(len(objects)),
        "exists": lambda among, body: any(map(body, among)),
        "forall": lambda among, body: all(map(body, among)),
        "count": lambda among, body: sum(map(body, among)),
        "iota": lambda among, body: next(filter(body, among)),
        "large": lambda x: objects[x].size == "large",
        "metal": lambda x: objects[x].material == "metal",
        "left": lambda x, y: x in scene.relationships["left"][y],
        "behind": lambda x, y: x in scene.relationships["behind"][y],
        "same_shape": lambda x, y: x != y and objects[x].shape == objects[y].shape,
        "equal": lambda x, y: x == y,
    }
    return eval(text, names | {"point": names["iota"]})


@settings(max_examples=150)
@given(text=formulas() | formulas(("x",)).map("count(Object, lambda x: {})".format))
def test_a_program_means_what_it_means_as_python(logic, domain, scenes, text):
    program = logic.parse(text)
    assert logic.parse(str(program)) == program
    for scene in scenes[:3]:
        assert ns.execute(program, domain.semantics, scene)[-1] == in_python(text, scene)


LEFTMOST = "iota(Object, lambda y: not exists(Object, lambda z: left(z, y)))"
ALL_FOUR = "left(x, y) and left(y, z) and behind(z, w) and behind(w, x)"


@pytest.mark.parametrize(
    "text",
    [
        f"count(Object, lambda x: behind({LEFTMOST}, x))",
        f"behind({LEFTMOST}, iota(Object, lambda x: forall(Object, lambda y: not left(x, y))))",
        "count(Object, lambda x: large(iota(Object, lambda y: equal(y, x))))",
        "point(Object, lambda x: forall(Object, lambda y: equal(x, y) or left(x, y)))",
        "count(Object, lambda x: exists(Object, lambda y: exists(Object, lambda z: "
        f"exists(Object, lambda w: {ALL_FOUR}))))",
    ],
)
def test_descriptions_and_four_variables_do_too(logic, domain, scenes, text):
    for scene in scenes:
        assert ns.execute(logic.parse(text), domain.semantics, scene)[-1] == in_python(text, scene)


@pytest.mark.parametrize(
    ("text", "cause", "quoted"),
    [
        ("exists(Object, lambda x: red(y))", "no lambda binds the variable y", "y"),
        ("exists(Object, lambda x: rde(x))", "did you mean red", "rde(x)"),
        ("count(Object, lambda x: red(x))?", "expected the end of the program", "?"),
        ("exists(Object, lambda x: left(x))", "not a value of Property", "left(x)"),
        (
            "".join(f"exists(Object, lambda {each}: " for each in "xyzwv")
            + f"{ALL_FOUR} and red(v))))))",
            "4 variables, but no more",
            f"{ALL_FOUR} and red(v)",
        ),
    ],
)
def test_an_error_points_at_its_cause(logic, text, cause, quoted):
    with pytest.raises(ns.ProgramError, match=cause) as caught:
        logic.parse(text)
    assert text[slice(*caught.value.span)] == quoted


def test_deep_nesting_is_refused(logic):
    with pytest.raises(ns.ProgramError, match="deeper than the limit"):
        logic.parse("exists(Object, lambda x: " * 2000 + "red(x)" + ")" * 2000)


def test_solve_reads_programs_as_text(cli, folder, dataset, tmp_path):
    asked = [
        {"image_index": each["image_index"], "program": "count(Object, lambda x: not cube(x))"}
        for each in dataset.records("scenes")
    ]
    flags = "--language", folder / "logic.toml", "--plugin", folder / "logic.py"
    files = dataset.changed(tmp_path, questions=asked).flags
    cli("solve", *files, *flags, "--out", tmp_path / "out.json")
    assert [each["prediction"] for each in json.loads((tmp_path / "out.json").read_text())] == [
        str(sum(each["shape"] != "cube" for each in scene["objects"]))
        for scene in dataset.records("scenes")
    ]


def test_padding_and_batch_mates_change_no_answer(folder, registries, logic, domain, tmp_path):
    config = ns.load_config(folder / "train.toml").updated({"validation_size": 4})
    files = {"steps": 1, "batch_size": 2, "domain_settings": {"questions": 10}}
    model = ns.train(config.updated(files), tmp_path, registries=registries, device="cpu")
    examples = [each for each in domain.generate(logic, "test", 0, 60) if each.category != "point"]
    together, *alone = map(model.batch, [examples, *([each] for each in examples)])
    torch.testing.assert_close(
        model(together.inputs, together.programs),
        torch.cat([model(each.inputs, each.programs) for each in alone]),
        rtol=1e-3,
        atol=1e-3,
    )


@pytest.mark.slow
def test_it_agrees_with_clevr_and_learns_from_answers(script, percentage, folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    out = script("logic/learn.py", "--out", "run")
    assert percentage(out, "agreement with CLEVR") == 100
    assert percentage(out, "learned from answers") >= 98
