"""A model called on a batch, as in a loop of one's own."""

import pytest
import torch

import neurosym as ns

READS_TEXT = {"library": "transformer", "structure": "last", "text": "question"}


@pytest.mark.parametrize("changes", [{}, READS_TEXT], ids=["modules", "text"])
def test_examples_that_share_an_image_get_the_logits_that_each_gets_alone(
    small_config, dataset, tmp_path, changes
):
    records, images = dataset.records("questions"), dataset.scenes.with_name("images")
    first, second = ([each for each in records if each["image_index"] == i] for i in (0, 1))
    files = dataset.changed(
        tmp_path, questions=[first[0], second[0], first[1], second[1], first[2]]
    )
    changes = {**changes, "encoder": "cnn", "images": images, "supervision": "answer", "steps": 1}
    config = small_config.updated({**changes, "questions": files.questions})
    model = ns.train(config, tmp_path / "run", device="cpu")

    examples = list(model.read(files.questions, images=images))
    batch = model.batch(examples)
    assert (len(batch.inputs["image"]), batch.shown.tolist()) == (2, [0, 1, 0, 1, 0])
    alone = [model(each.inputs, each.programs) for each in (model.batch([e]) for e in examples)]
    torch.testing.assert_close(model(batch.inputs, batch.programs), torch.cat(alone))
    encoded = batch.encoded(model.encoder)
    torch.testing.assert_close(model.network(encoded, batch.programs), torch.cat(alone))
