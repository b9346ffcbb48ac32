"""Users' text in Markdown."""

import re


def escaped(text: str) -> str:
    """On one line, and no markup. An underscore inside a word needs no escape."""
    return re.sub(r"([\\|*`<>\[\]&]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))
