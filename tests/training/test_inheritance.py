from pathlib import Path

import pytest
import torch

import neurosym as ns

LANGUAGE = """
extends = "clevr"
types.Mood = { values = ["glad", "sad"] }
operations.mood = { arguments = ["Mood"], inputs = ["ObjectSet"], output = "Mood" }
"""


@pytest.mark.parametrize("library", ["clevr-semantic", "shared"])
def test_vocabularies_grow_and_old_programs_keep_their_logits(
    cli, dataset, tiny_config, tmp_path, library
):
    config = tiny_config.updated({"library": library, "supervision": "answer"})
    old = ns.train(config, tmp_path / "old", device="cpu")
    (language := tmp_path / "moods.toml").write_text(LANGUAGE)
    records = [
        {"image_index": index, "program": f"mood[{mood}](scene())", "answer": mood}
        for index in range(4)
        for mood in ("glad", "sad")
    ]
    flags = f"--library {library} --supervision answer --settings width=16 --steps 40 --workers 0"
    result = cli(
        *(
            "train",
            "clevr-objects",
            "--out",
            tmp_path / "new",
            "--language",
            language,
            *flags.split(),
        ),
        *dataset.changed(tmp_path, questions=records).flags,
        *("--init-from", tmp_path / "old", "--freeze", "inherited", "--learning-rate", 0.1),
        *("--batch-size", 8),
    )
    assert "new operations: mood\n  new words: glad, sad\n  new answers: glad, sad" in result.err
    assert ("new weights: network.library.module_mood\n" in result.err) == (library != "shared")

    new = ns.load(tmp_path / "new", device="cpu")
    assert new.evaluate(new.read(tmp_path / "questions.json", scenes=dataset.scenes)).accuracy > 0.5
    examples = list(old.read(dataset.questions, scenes=dataset.scenes))
    batch = old.batch(examples)
    torch.testing.assert_close(
        new(batch.inputs, batch.programs)[:, :-2], old(batch.inputs, batch.programs)
    )
    assert [p.answer for p in new.predict(examples)] == [p.answer for p in old.predict(examples)]


def test_a_config_file_names_a_shipped_model_or_a_run_beside_it(tmp_path):
    (tmp_path / "mine").mkdir()
    for name, expected in [("clevr", Path("clevr")), ("mine", tmp_path / "mine")]:
        (tmp_path / "a.toml").write_text(f'init_from = "{name}"')
        assert ns.load_config(tmp_path / "a.toml").init_from == expected


def test_a_lent_parser_takes_no_weights_from_the_model_that_it_joins(tiny_config, tmp_path):
    lender = ns.load("clevr", device="cpu")
    for weight in lender.parser.parameters():
        weight.data += 1
    lender.save(tmp_path / "lender")
    changes = {"parser_settings": {"from": str(tmp_path / "lender")}}
    model = ns.train(from_shipped(tiny_config).updated(changes), tmp_path / "run", device="cpu")
    torch.testing.assert_close(model.parser.state_dict(), lender.parser.state_dict())


def test_a_parser_is_kept_by_another_extension_of_its_language(tiny_config, tmp_path):
    (language := tmp_path / "moods.toml").write_text(LANGUAGE)
    config = from_shipped(tiny_config).updated({"language": language})
    model = ns.train(config, tmp_path / "run", device="cpu")
    (example,) = model.domain.generate(model.language, "test", 0, 1)
    asked = ns.Example(id="0", question="How many cubes are there?", scene=example.scene)
    (prediction,) = model.predict([asked])
    assert prediction.example.program == model.language.parse("count(filter_shape[cube](scene()))")


def from_shipped(config):
    return config.updated({"init_from": "clevr", "settings": {"width": 48}, "steps": 1})
