import html
import shutil
from html.parser import HTMLParser

import neurosym as ns

MARKUP = "<img src=x onerror=alert(1)>&amp;\"'{{7*7}}"


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def having(self, css_class):
        return [tag for tag, each in self.tags if css_class in each.get("class", "").split()]


def test_it_shows_every_step_and_needs_no_other_file(shipped, shot):
    answer = shipped.ask(shot.image, "Are there more small things than large things?")
    page = Parsed(answer.html())
    assert len(page.having("step")) == len(answer.program)
    assert len(page.having("chosen")) == sum(
        len(v) for v in answer.values if isinstance(v, frozenset)
    )
    assert sum(tag == "path" for tag, _ in page.tags) == answer.program.graph.number_of_edges()
    links = [
        value for _, each in page.tags for name, value in each.items() if name in ("href", "src")
    ]
    assert links
    assert all(link.startswith(("#", "data:image/png")) for link in links)


def test_markup_in_a_question_or_a_file_name_stays_text(shipped, shot, tmp_path):
    image = shutil.copy(shot.image, tmp_path / f"{MARKUP}.png")
    answer = shipped.ask(image, question := f"How many {MARKUP} cubes are there?")
    page = Parsed(answer.html())
    assert question in page.text
    assert f"{MARKUP}.png" in page.text
    assert not any(tag in ("img", "script") or "onerror" in each for tag, each in page.tags)

    ((tag, frame),) = Parsed(answer._repr_html_()).tags
    assert (tag, html.unescape(frame["srcdoc"])) == ("iframe", html.unescape(answer.html()))


def test_it_shows_where_mareo_looks(cli, tmp_path):
    changes = {
        "routine": "mareo-spatial",
        "steps": 1,
        "validation_size": 2,
        "domain_settings": {"samples": 4},
    }
    ns.train(ns.load_config("mareo-svrt").updated(changes), tmp_path / "run")
    cli("generate", "svrt", "--task", 1, "--count", 1, "--out", tmp_path / "data")
    (image,) = (tmp_path / "data").glob("*.png")
    result = cli("ask", image, "--model", tmp_path / "run", "--report", tmp_path / "a.html")
    assert result.out in ("0\n", "1\n")
    assert (tmp_path / "a.html").read_text().count("<figcaption>attention") == 4
    assert "only the image" in cli("ask", image, "Why?", "--model", tmp_path / "run", expect=2).err


def test_it_shows_a_grid_models_cells(shot, tmp_path):
    changes = {"steps": 1, "batch_size": 2, "validation_size": 2, "settings": {"width": 16}}
    model = ns.train(ns.load_config("clevr-cnn").updated(changes), tmp_path)
    page = Parsed(model.ask(shot.image, "count(scene())", scene=shot.scenes).html())
    assert (
        sum(tag == "image" for tag, _ in page.tags) == 4
    )  # the picture, a selection, attention twice
