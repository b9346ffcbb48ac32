"""The stems and the classifier by which the TMN paper's models read the ``photos`` encoder.

A few hundred photographs cannot teach what thousands of words look like. So regions, arguments and
answers share one table of words, and a region's token starts as the words that fit it best.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec, Shortcuts
from neurosym.engine.vocabulary import NO_WORD
from neurosym.nn.baselines import THREADS, Reading, reading, text_words
from neurosym.nn.photos import geometry
from neurosym.nn.photos.colors import color_prototypes
from neurosym.nn.photos.facts import Facts
from neurosym.nn.photos.lexicon import MEANING, UNKNOWN, Lexicon
from neurosym.nn.photos.regions import SHARPNESS, RunningMean
from neurosym.nn.photos.tokens import Token, embedding_widths
from neurosym.nn.photos.words import DETECTOR, EMBEDDER
from neurosym.nn.tmn import Start, with_head, within_limits
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.conversion import Setting
from neurosym.support.errors import NeurosymError
from neurosym.support.settings import construct, same_settings_as

_NAMES, _COLORS = 8, 4  # so many of the best make up a region's token


class PhotoWorkspace(nn.Module):
    """The stem of a TMN or an MMN. Its settings are mostly those of `PhotoConcepts`.

    Args:
        blind: See nothing of the photograph, which shows what the questions alone give away.
        token_dropout: Applied to the visual tokens.
    """

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        features: int,
        width: int = 64,
        detector: str = DETECTOR,
        embedder: str = EMBEDDER,
        detector_width: int = 512,
        facts: tuple[str, ...] = (),
        token_dropout: float = 0.0,
        blind: bool = False,
    ) -> None:
        super().__init__()
        require_positive(width=width)
        require_within("token_dropout", token_dropout, 0, 1)
        self.widths, self.blind = embedding_widths(features, detector_width), blind
        words, answers = spec.vocabulary.words[2:], spec.vocabulary.answers
        self.lexicon = Lexicon([*words, *answers], detector, embedder)
        self.facts, ids = Facts(facts, self.lexicon.ids), self.lexicon.ids
        self.learned = nn.Embedding(len(ids), width, padding_idx=NO_WORD)
        self.learned.weight.data.mul_(0.5)

        def numbered(entries: list[int]) -> Tensor:
            return nn.Buffer(torch.tensor(entries, dtype=torch.long), persistent=False)

        self.word_ids = numbered([NO_WORD, UNKNOWN, *(ids[each] for each in words)])
        self.answer_ids = numbered([ids[each] for each in answers])
        self.name_ids = numbered([ids[each] for each in answers if each in self.facts.nouns])
        self.color_ids = numbered(colors := self.facts.members.get("color", []))
        prototypes = color_prototypes([self.lexicon.entries[each] for each in colors])
        self.prototypes = nn.Buffer(prototypes, persistent=False)
        self.usual_appearance = RunningMean(self.widths[1])
        self.place = nn.Sequential(nn.Linear(8, width), nn.GELU(), nn.Linear(width, width))
        self.color = nn.Linear(prototypes.shape[1], width)
        self.norm, self.drop = nn.LayerNorm(width), nn.Dropout(token_dropout)

    def forward(self, call: Call) -> Start:
        self.lexicon()
        features, mask = call.input("features"), call.input("mask").bool()
        # Questions about one photograph come together, and its tokens are made once.
        differs = (features[1:] != features[:-1]).flatten(1).any(1)
        first = F.pad(differs, (1, 0), value=True)
        tokens = self._tokens(Token.unpacked(features[first], self.widths), mask[first])
        tokens = self.drop(tokens).index_select(0, first.cumsum(0) - 1)
        return Start(with_head(call, tokens * (not self.blind)))

    def embedded(self, ids: Tensor) -> Tensor:
        return self._embedded(ids, self.lexicon.table[ids, -MEANING:].float())

    def embedded_arguments(self, call: Call, slots: int) -> Tensor:
        texts = [word for row in call.words for word in (*row, *[""] * slots)[:slots]]
        ids, embeddings = self.lexicon.words(texts)
        return self._embedded(ids, embeddings[:, -MEANING:]).view(len(call), slots, -1)

    def _embedded(self, ids: Tensor, meanings: Tensor) -> Tensor:
        """The leading components of each word's meaning, and a learned correction."""
        width = self.learned.embedding_dim
        leading: Tensor = width**0.5 * F.normalize(F.pad(meanings, (0, width - MEANING)), dim=-1)
        return leading + F.embedding(self.facts.singulars[ids], self.learned.weight, NO_WORD)

    def _tokens(self, token: Token, mask: Tensor) -> Tensor:
        appearance = SHARPNESS * self.usual_appearance(token.appearance, mask)
        shift, scale, best = token.calibration[..., None].unbind(-2)
        query = torch.cat([scale * token.detection, 0.6 * appearance], -1)
        names = query @ self.lexicon.table[self.name_ids, :-MEANING].float().T + shift * scale
        names = names + 0.3 * self.facts.log_mentions[self.name_ids]
        colors = (
            appearance @ self.lexicon.table[self.color_ids, self.widths[0] : -MEANING].float().T
        )
        colors = 0.7 * colors + 4.5 * token.colors @ self.prototypes.T
        clarity = names.logsumexp(-1, keepdim=True).clamp(min=-10) / 3
        place = self.place(torch.cat([geometry.shapes(token.boxes), best + 3, clarity], -1))
        words = self._blend(names, self.name_ids, _NAMES) + 0.7 * self._blend(
            colors, self.color_ids, _COLORS
        )
        tokens: Tensor = self.norm(words + place + self.color(4 * token.colors - 0.3))
        return tokens

    def _blend(self, logits: Tensor, ids: Tensor, count: int) -> Tensor:
        top = logits.topk(min(count, len(ids)))
        return (
            top.values.softmax(-1)[..., None] * F.embedding(top.indices, self.embedded(ids))
        ).sum(-2)


class PhotoTextWorkspace(nn.Module):
    """The stem of a plain Transformer: a `PhotoWorkspace`, and then the text's tokens."""

    @same_settings_as(PhotoWorkspace.__init__)
    def __init__(self, spec: ModuleSpec, **settings: Setting) -> None:
        super().__init__()
        self.visual = construct(PhotoWorkspace, settings, spec)
        width = self.visual.learned.embedding_dim
        self.threads, self.norm = nn.Embedding(THREADS, width), nn.LayerNorm(width)
        nn.init.normal_(self.threads.weight, std=0.3)

    def forward(self, call: Call) -> Reading:
        visual = self.visual(call).workspace
        words = self.visual.embedded(self.visual.word_ids[text_words(call)])
        return reading(call, visual, words, self.threads, self.norm)


class WordClassifier(Shortcuts):
    """Reads a class from the head token, by its product with each answer's embedding.

    The step's first ``slots`` arguments are scored too, for options that the vocabulary lacks.
    """

    def __init__(self, spec: ModuleSpec, *, width: int = 64, slots: int = 3) -> None:
        super().__init__()
        self.slots, self.norm = slots, nn.LayerNorm(width)
        self.rework = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.bias = nn.Parameter(torch.zeros(len(spec.vocabulary.answers)))

    @property
    def tokens_read(self) -> int:
        return 1

    def forward(self, call: Call, workspace: Tensor) -> Tensor:
        stem = call.stem.visual if isinstance(call.stem, PhotoTextWorkspace) else call.stem
        if not isinstance(stem, PhotoWorkspace):
            raise NeurosymError("it needs the stem photo-workspace or photo-text-workspace")
        head = self.norm(workspace[:, 0])
        probe = (head + self.rework(head)) / head.shape[1] ** 0.5
        answers = probe @ stem.embedded(stem.answer_ids).T + self.bias
        answers = answers + stem.facts.log_form_shares[stem.answer_ids]  # "jeans", and not "jean"
        options = (stem.embedded_arguments(call, self.slots) * probe[:, None]).sum(-1)
        return within_limits(call, torch.cat([answers, options], 1), len(self.bias))
