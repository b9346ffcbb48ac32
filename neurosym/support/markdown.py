"""Users' text in Markdown."""

import re

_MARKUP = re.compile(r"[\\|*`<>\[\]&~$]|#$|(?<![^\W_])_|_(?![^\W_])")


def escaped(text: str) -> str:
    """On one line, and no markup. An underscore inside a word needs no escape."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
