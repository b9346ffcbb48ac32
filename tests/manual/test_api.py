import re

from api_page import PAGE, page


def test_the_public_names_and_signatures_are_as_released():
    """A line that changes or goes breaks users' programs. After an addition, rewrite the page."""
    assert page() == PAGE.read_text()


def test_every_public_signature_is_fully_typed():
    listings = "\n".join(re.findall(r"```text\n(.*?)```", page(), re.S))
    assert "compose(language: Language" in listings
    assert not re.search(r"\bAny\b", listings)
