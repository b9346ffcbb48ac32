import attrs
import pytest

import neurosym as ns


@pytest.mark.slow
def test_a_tmn_learns_to_answer_from_the_scene(tmp_path):
    changes = {"steps": 400, "batch_size": 32, "validate_every": 400, "validation_size": 32}
    model = ns.train(ns.load_config("clevr-demo").updated(changes), tmp_path)
    examples = model.domain.generate(model.language, "test", 0, 500)
    others = [*examples[250:], *examples[:250]]
    shuffled = [attrs.evolve(a, scene=b.scene) for a, b in zip(examples, others, strict=True)]
    assert model.evaluate(examples).accuracy > 0.7
    assert model.evaluate(shuffled).accuracy < 0.56
