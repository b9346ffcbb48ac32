"""The little English morphology that parsers and domains share."""

import functools
import re

# The first rule that matches a name's end rewrites it.
_SINGULARS = [
    (re.compile(f"{plural}$"), replacement)
    for plural, replacement in {
        r"\b(ski|taxi|kiwi|bikini|zucchini|menu)s": r"\1",
        r"(ss|us|is|glasses|\b(clothes|lens|gas|canvas|christmas|ramen))": r"\g<0>",
        r"\b(rhinoceros|thermos)(es)?": r"\1",
        r"\b(cook|brown|vegg|smooth|hood|mov|bean|neckt|t|p)ies": r"\1ie",
        r"ies": "y",
        r"(kni|\bwi)ves": r"\1fe",
        r"(lea|loa|shel|wol|cal|hal|scar|hoo)ves": r"\1f",
        r"(ch|sh|x|ss|\bbus|\blens|cactus|tomato|potato|mango|buffalo|flamingo)es": r"\1",
        r"(\b|wo|police|fire|fisher|gentle|business|snow)men": r"\1man",
        r"\bchildren": "child",
        r"\b(f|t|g)ee(t|th|se)": r"\1oo\2",
        r"\bmice": "mouse",
        r"(\w\w)s": r"\1",
    }.items()
]


@functools.lru_cache(maxsize=2**14)
def singular(name: str) -> str:
    """Of a noun in lower case, which may have several words."""
    for pattern, replacement in _SINGULARS:
        if pattern.search(name):
            return pattern.sub(replacement, name)
    return name
