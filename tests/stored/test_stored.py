"""What a release stored must open in every later one. Add to these files; never rewrite them."""

import json
import shutil
from pathlib import Path

import pytest
import torch

import neurosym as ns

FOLDER = Path(__file__).parent / "version-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_gives_the_outputs_that_it_gave(name):
    expected, model = EXPECTED[name], ns.load(FOLDER / name, device="cpu")
    batch = model.batch(
        list(model.read(**{key: FOLDER / path for key, path in expected["files"].items()}))
    )
    logits = model.network(batch.encoded(model.encoder), batch.programs)
    torch.testing.assert_close(logits, torch.tensor(expected["logits"]), rtol=1e-3, atol=1e-4)
    for question, program in expected.get("programs", {}).items():
        assert str(model.parser.parse([question])[0].program) == program


def test_a_store_gives_the_features_that_it_gave():
    store = ns.FeatureStore(FOLDER / "store")
    assert store.provenance == "boxes=none features=3 source=numpy"
    assert store["a.png"]["features"].tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize("retuned", [{}, {"batch_size": 5, "settings": {"init_scale": 0.2}}])
def test_an_unfinished_run_goes_on_with_its_own_recipe(tmp_path, retuned):
    run = shutil.copytree(FOLDER / "tmn-run", tmp_path / "run")
    (manifest,) = run.glob("checkpoints/*/checkpoint.json")
    config = ns.TrainConfig().updated(json.loads(manifest.read_text())["config"])
    with pytest.raises(ns.NeurosymError, match="started with structure = tree, not stack"):
        ns.train(config.updated({"structure": "stack"}), run, resume=True, device="cpu")
    for _ in range(2):  # the second time, its last checkpoint is one of this release's
        ns.train(config.updated(retuned), run, resume=True, device="cpu")
    *_, last, _ = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    assert (last["step"], last["loss"]) == (
        3,
        pytest.approx(EXPECTED["tmn-run"]["last_loss"], rel=1e-3),
    )
