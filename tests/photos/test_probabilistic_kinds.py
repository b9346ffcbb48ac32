"""With concepts that are never wrong, every GQA operation must give the true answer."""

from typing import NamedTuple

import pytest
import torch

import neurosym as ns
from neurosym.nn.probabilistic.concepts import Concepts, Words

THINGS = [
    ("scene", {"weather": "sunny"}, ""),
    ("mug", {"color": "red", "material": "glass", "shape": "round"}, "left top"),
    (
        "table",
        {"color": "brown", "material": "wood", "shape": "square", "size": "larger"},
        "left bottom",
    ),
    ("plate", {"color": "red", "material": "plastic", "shape": "oval"}, "right top"),
    ("cat", {"color": "black", "type": "cat"}, "right bottom"),
    ("dog", {"color": "black", "type": "dog"}, "right bottom"),
]
EDGES = {("mug", "on", "table"), ("mug", "to the left of", "plate"), ("plate", "above", "cat")}
ANSWERS = [
    *("no", "yes", "left", "right", "top", "bottom", "color", "material", "shape", "above"),
    *(word for name, values, _ in THINGS for word in (name, *values.values())),
]


class Nothing(NamedTuple):
    nothing: torch.Tensor


def sure(truths):
    return 40 * torch.tensor(truths).float() - 20


class Oracle(Concepts):
    def __init__(self, spec):
        super().__init__()
        self.answers, self.texts = spec.vocabulary.answers, [""]

    def forward(self, call):
        return Nothing(torch.zeros(len(call)))

    def words(self, texts):
        self.texts += texts
        ids = torch.tensor([self.texts.index(each) for each in texts])
        return Words(ids, torch.zeros(len(texts), 0))

    def scene(self, call):
        objects = self.everything(call)
        return objects._replace(
            log_probabilities=(sure([n == "scene" for n, *_ in THINGS]) - 20).expand(len(call), -1)
        )

    def holds(self, call, what, texts, objects):
        words = {
            "name": [[name, "animal" * ("type" in values)] for name, values, _ in THINGS],
            "attribute": [values.values() for _, values, _ in THINGS],
            "position": [sides.split() for *_, sides in THINGS],
        }[what]
        return sure([[text in own for own in words] for text in texts])

    def related(self, call, texts, objects, anchors):
        def edge(found, text, anchor, is_subject):
            return (found, text, THINGS[anchor][0])[:: 1 if is_subject else -1] in EDGES

        rows = zip(texts, anchors.tolist(), objects.is_subject, strict=True)
        return sure(
            [
                [[edge(name, text, anchor, way) for name, *_ in THINGS] for anchor in row]
                for text, row, way in rows
            ]
        )

    def names(self, call, objects, among, candidates):
        options = [self.answers] * len(call)
        if candidates:
            options = [[self.texts[each] for each in row] for row in candidates.ids.tolist()]
        rows = zip(among.tolist(), options, strict=True)
        return sure(
            [[[word == THINGS[i][0] for word in words] for i in row] for row, words in rows]
        )

    def values(self, call, kinds, objects, among):
        rows = zip(among.tolist(), kinds, strict=True)
        return sure(
            [
                [[word == THINGS[i][1].get(kind) for word in self.answers] for i in row]
                for row, kind in rows
            ]
        )


MUG, TABLE, PLATE, CAT, ANIMAL = (
    f"select[{each}]()" for each in ("mug", "table", "plate", "cat", "animal")
)
YES, NO = f"exist({MUG})", "exist(select[zebra]())"
CASES = {
    YES: "yes",
    NO: "no",
    f"exist(filter[red]({MUG}))": "yes",
    f"exist(filter[brown]({MUG}))": "no",
    f"exist(filter_not[red]({MUG}))": "no",
    f"exist(filter_not[brown]({MUG}))": "yes",
    f"exist(filter_h[left]({PLATE}))": "no",
    f"exist(filter_v[top]({PLATE}))": "yes",
    f"query_n(relate[on]({MUG}))": "table",
    f"query_n(relate_inv[on]({TABLE}))": "mug",
    f"exist(relate[on]({TABLE}))": "no",
    f"query_n(relate_name[above, animal]({PLATE}))": "cat",
    f"exist(relate_inv_name[on, plate]({TABLE}))": "no",
    f"exist(relate_inv_name[on, mug]({TABLE}))": "yes",
    f'query_n(relate_attr["same color", animal]({CAT}))': "dog",
    f'exist(relate_attr["same color", plate]({MUG}))': "yes",
    f'exist(relate_attr["same material", plate]({MUG}))': "no",
    f"and({YES}, {YES})": "yes",
    f"and({YES}, {NO})": "no",
    f"or({NO}, {YES})": "yes",
    f"or({NO}, {NO})": "no",
    f"query[material]({TABLE})": "wood",
    f"query_h({PLATE})": "right",
    f"query_v({TABLE})": "bottom",
    "query_f[weather]()": "sunny",
    f"verify[glass]({MUG})": "yes",
    f"verify[wood]({MUG})": "no",
    f"verify_h[right]({MUG})": "no",
    f"verify_v[top]({MUG})": "yes",
    "verify_f[sunny]()": "yes",
    "verify_f[red]()": "no",
    f"verify_rel[on, table]({MUG})": "yes",
    f"verify_rel[on, mug]({TABLE})": "no",
    f"verify_rel_inv[on, mug]({TABLE})": "yes",
    f"choose[round, square]({TABLE})": "square",
    f"choose_attr[color, red, mauve]({MUG})": "red",
    f"choose_n[mug, plate](relate_inv[on]({TABLE}))": "mug",
    f"choose_h[left, right]({CAT})": "right",
    f"choose_v[bottom, top]({MUG})": "top",
    "choose_f[cloudy, sunny]()": "sunny",
    f'choose_rel[plate, "to the right of", "to the left of"]({MUG})': "left",
    f"choose_rel_inv[plate, above, below]({CAT})": "above",
    f"choose_subj[larger]({MUG}, {TABLE})": "table",
    f"choose_subj[larger]({TABLE}, {MUG})": "table",
    f"same[color]({ANIMAL})": "yes",
    f"same[type]({ANIMAL})": "no",
    f"different[type]({ANIMAL})": "yes",
    f"same_attr[color]({MUG}, {PLATE})": "yes",
    f"same_attr[shape]({MUG}, {PLATE})": "no",
    f"different_attr[color]({MUG}, {PLATE})": "no",
    f"common({MUG}, {PLATE})": "color",
}


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    library = tmp_path_factory.mktemp("oracle") / "library.toml"
    library.write_text('extends = "gqa-probabilistic"\nstem = "oracle"')
    (registries := ns.Registries()).kinds.add("oracle", Oracle)
    vocabulary = ns.Vocabulary(answers=tuple(dict.fromkeys(ANSWERS)))
    return ns.compose(
        ns.load_language("gqa"), library, vocabulary=vocabulary, registries=registries
    )


def run(network, texts, **options):
    # The canonical form keeps the order of options, which GQA's own syntax would sort.
    programs = list(map(written(network.language), texts))
    return network(
        {"mask": torch.ones(len(programs), len(THINGS), dtype=bool)}, programs, **options
    )


def written(language):
    def program(text):
        return language.parse(f"s0 = {text}")

    return program


def test_the_cases_use_all_38_operations(network):
    used = {step.operation for text in CASES for step in written(network.language)(text).steps}
    assert used == set(network.language.schema.operations)
    assert len(used) == 38


def test_each_gives_its_true_answer_in_one_batch_as_it_does_alone(network):
    logits = run(network, CASES)
    assert (
        dict(
            zip(CASES, (network.vocabulary.answers[each] for each in logits.argmax(1)), strict=True)
        )
        == CASES
    )
    torch.testing.assert_close(logits, run(network, CASES, reference=True))


def test_every_set_can_be_read_without_training(network):
    readings = run(
        network, [f"query_n(relate_inv[on]({TABLE}))", f"exist({ANIMAL})"], steps=True
    ).steps["set"]
    places = zip(readings.examples.tolist(), readings.steps.tolist(), strict=True)
    members = [(row > 0).nonzero().flatten().tolist() for row in readings.logits]
    assert dict(zip(places, members, strict=True)) == {(0, 0): [2], (0, 1): [1], (1, 0): [4, 5]}
