"""People's questions about CLEVR's images, as a `Domain`."""

from neurosym.domains.clevr.domain import Clevr
from neurosym.domains.clevr.humans.semantics import GUESSES, SEMANTICS


class ClevrHumans(Clevr):
    """CLEVR's files and scenes, with the semantics of the language ``clevr-humans``."""

    language = "clevr-humans"
    semantics = SEMANTICS
    guesses = GUESSES
