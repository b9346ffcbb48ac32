"""One spelling for each word, in programs and in scene graphs."""

import sys


def tidy(text: object) -> str:
    """In lower case, with single spaces. Equal words share one string."""
    return sys.intern(" ".join(str(text).casefold().split()))
