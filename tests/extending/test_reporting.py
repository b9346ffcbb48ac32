"""What predictions files say beside the answers, and what the library prints."""

import json
import logging
import subprocess
import sys

import pytest

import neurosym as ns

SCRIPT = """
import logging, pathlib
import neurosym as ns

(scene := pathlib.Path("scene.json")).write_text('[{"image_filename": "a.png"}]')
ns.Domain().scene_of(scene, "unheard.png")
logging.basicConfig(format="%(levelname)s %(message)s")
ns.Domain().scene_of(scene, "heard.png")
"""


def test_not_even_a_warning_is_printed_until_logging_is_configured(tmp_path):
    command = [sys.executable, "-c", SCRIPT]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout == ""
    assert result.stderr == "WARNING scene.json is the scene of a.png, but the image is heard.png\n"


def test_training_and_predicting_print_only_through_logging(
    small_config, dataset, tmp_path, monkeypatch, caplog, capfd
):
    logger = logging.getLogger("neurosym")  # which an earlier command may have configured
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    monkeypatch.setattr(logger, "propagate", False)
    caplog.set_level(logging.INFO, logger.name)
    model = ns.train(small_config, tmp_path / "run", device="cpu")
    model.evaluate(model.read(dataset.questions, scenes=dataset.scenes))
    model.save(tmp_path / "saved")
    assert capfd.readouterr() == ("", "")
    assert "step 2/2: loss" in caplog.text


@pytest.fixture
def predict(cli, dataset, tmp_path):
    def run(records, *flags, expect=0):
        files, out = dataset.changed(tmp_path, questions=records), tmp_path / "predictions.json"
        err = cli("predict", "clevr", *files.flags, *flags, "--out", out, expect=expect).err
        return json.loads(out.read_text()), err

    return run


def test_uncalibrated_confidence_is_the_answers_probability(cli, tiny_run, dataset, tmp_path):
    cli("predict", tiny_run, *dataset.flags, "--out", tmp_path / "p.json")
    rows = json.loads((tmp_path / "p.json").read_text())
    model = ns.load(tiny_run, device="cpu")
    batch = model.batch(list(model.read(dataset.questions, scenes=dataset.scenes)))
    for row, chances in zip(rows, model(batch.inputs, batch.programs).softmax(1), strict=True):
        assert row.keys() == {"questionId", "prediction", "confidence"}
        chance = chances[model.network.vocabulary.answers.index(row["prediction"])]
        assert row["confidence"] == pytest.approx(chance.item(), abs=6e-4)


def test_an_exact_answer_is_sure_and_a_failed_one_has_no_confidence(predict):
    records = [{"image_index": 0, "program": text} for text in ("exist(scene())", "exist()")]
    (exact, failed), _ = predict(records, "--executor", "symbolic", expect=1)
    assert exact.pop("confidence") > 0.98
    assert exact == {"questionId": "0", "prediction": "yes"}
    assert failed.keys() == {"questionId", "prediction", "error"}


def test_a_warning_is_in_its_row_and_once_on_stderr(predict):
    texts = "How many cubes are there?", *["How many wobbly cubes are there?"] * 2
    rows, err = predict([{"image_index": 0, "question": text} for text in texts])
    warning = "the parser does not know, and so guessed at or skipped: wobbly"
    assert [each.get("warnings") for each in rows] == [None, [warning], [warning]]
    warnings = [line for line in err.splitlines() if line.startswith("warning:")]
    assert warnings == [f"warning: in 2 answers, {warning}"]
