"""A parser that learns programs from answers."""

import json

import pytest

import neurosym as ns

COLORS = {"red": "crimson", "blue": "azure", "green": "emerald", "gray": "ashen"}
SETTINGS = "--parser-settings kind=aligning width=32 window=1 --learning-rate 0.01"


@pytest.fixture
def train(cli, tiny_run, tmp_path):
    """The colours' own names come with programs, and their other names only with answers."""
    things = [{"shape": "cube", "size": "small", "material": "metal", "color": c} for c in COLORS]
    counts = [(1, 2, 3, 4), (4, 1, 2, 3), (0, 3, 1, 2), (2, 0, 4, 1)]
    scenes = [
        [
            thing | {"3d_coords": [place, row, 0.35]}
            for row, (thing, count) in enumerate(zip(things, own, strict=True))
            for place in range(count)
        ]
        for own in counts
    ]
    questions = [
        {"image_index": index, "question": f"count {word} things", "answer": str(count)}
        | ({"program": f"count(filter_color[{color}](scene()))"} if word == color else {})
        for index, own in enumerate(counts)
        for color, count in zip(COLORS, own, strict=True)
        for word in (color, COLORS[color])
    ]
    files = {
        "questions": questions,
        "scenes": [{"image_index": index, "objects": own} for index, own in enumerate(scenes)],
    }
    flags = ["--init-from", tiny_run, "--out", tmp_path / "run", "--validation-fraction", 0]
    for name, records in files.items():
        (tmp_path / name).write_text(json.dumps({name: records}))
        flags += [f"--{name}", tmp_path / name]

    def run(more, expect=0):
        return cli("train", "clevr-parser-from-answers", *flags, *more.split(), expect=expect)

    return run


def test_it_learns_words_that_no_program_came_with(train, clevr, tmp_path):
    train(f"{SETTINGS} --supervision-settings pretraining=10 --steps 60 --batch-size 8")
    parsed = ns.load(tmp_path / "run").parser.parse([f"count {w} things" for w in COLORS.values()])
    assert [each.program for each in parsed] == [
        clevr.parse(f"count(filter_color[{color}](scene()))") for color in COLORS
    ]


def test_a_parser_that_cannot_rank_is_refused(train):
    assert "cannot rank" in train("--parser-settings kind=sequence", expect=2).err
