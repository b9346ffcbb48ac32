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
