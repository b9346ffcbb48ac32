import base64
import json

import numpy as np

import neurosym as ns

BOXES = {"cup": [10, 10, 40, 40], "table": [0, 30, 100, 100]}
REGIONS = [[60, 0, 90, 20], [11, 10, 41, 42], [0, 35, 100, 100], [12, 8, 40, 40], [40, 55, 60, 75]]


def encoded(array):
    return base64.b64encode(np.asarray(array, "f4").tobytes()).decode()


def test_steps_are_supervised_on_the_regions_that_overlap_each_object(cli, tmp_path):
    objects = {
        name: {"name": name, "x": x, "y": y, "w": right - x, "h": bottom - y}
        for name, (x, y, right, bottom) in BOXES.items()
    }
    questions = [
        {"imageId": "1", "program": f"select({name}); exist([0])", "answer": "yes"}
        for name in BOXES
    ]
    (tmp_path / "s.json").write_text(
        json.dumps({"1": {"width": 100, "height": 100, "objects": objects}})
    )
    (tmp_path / "q.json").write_text(json.dumps(questions))
    labels = [base64.b64encode(np.ones(5, "i8").tobytes()).decode(), encoded(np.ones(5))] * 2
    row = ["1", "100", "100", *labels, "5", encoded(REGIONS), encoded(np.eye(5))]
    (tmp_path / "r.tsv").write_text("\t".join(row) + "\n")
    cli("features", tmp_path / "r.tsv", "--out", tmp_path / "store")

    files = {"questions": tmp_path / "q.json", "features": tmp_path / "store"}
    changes = {
        "steps": 40,
        "batch_size": 2,
        "workers": 0,
        "learning_rate": 0.02,
        "settings": {"width": 16},
    }
    config = ns.load_config("gqa-graphs").updated(files | changes | {"scenes": tmp_path / "s.json"})
    model = ns.train(config, tmp_path / "run")
    selected = [model.trace(each).steps[0].logits > 0 for each in model.read(**files)]
    assert [each.nonzero().flatten().tolist() for each in selected] == [[1, 3], [2]]
