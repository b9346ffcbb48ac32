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
from neurosym.nn.derived import Derived
from neurosym.nn.photos import geometry
from neurosym.nn.photos.colors import color_prototypes
from neurosym.nn.photos.facts import Facts
from neurosym.nn.photos.lexicon import ANY, IS, MEANING, UNKNOWN, Lexicon
from neurosym.nn.photos.regions import SHARPNESS, RunningMean
from neurosym.nn.photos.tokens import Token, embedding_widths
from neurosym.nn.photos.words import DETECTOR, EMBEDDER
from neurosym.nn.tmn import Start, with_head, within_limits
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.conversion import Setting
from neurosym.support.errors import NeurosymError
from neurosym.support.settings import construct, same_settings_as

_BLENDED = 4  # so many of the best words of a kind go into a region's token
_SHARES = {"name": 1.0, "color": 0.7, "material": 0.5}
_CATEGORY_SHARE = 0.7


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
        # Near synonyms have nearly one meaning, and are told apart by this.
        self.marks = nn.Buffer(torch.randn(len(ids), width) / 2)
        self.marks[NO_WORD] = 0
        self._table = Derived[Tensor]()

        def numbered(entries: list[int]) -> Tensor:
            return nn.Buffer(torch.tensor(entries, dtype=torch.long), persistent=False)

        self.word_ids = numbered([NO_WORD, UNKNOWN, *(ids[each] for each in words)])
        self.answer_ids = numbered([ids[each] for each in answers])
        nouns = [ids[each] for each in answers if each in self.facts.nouns]
        kinds = [nouns, *(self.facts.members.get(kind, []) for kind in list(_SHARES)[1:])]
        self.kind_ids = numbered([each for kind in kinds for each in kind])
        self._kind_sizes = list(map(len, kinds))
        prototypes = color_prototypes([self.lexicon.entries[each] for each in kinds[1]])
        self.prototypes = nn.Buffer(prototypes, persistent=False)
        self.usual_appearance = RunningMean(self.widths[1])
        self.place = nn.Linear(9, width)
        nn.init.normal_(self.place.weight, std=0.3)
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
        return F.embedding(ids, self._table(self._new_table, self.lexicon.table, self.marks))

    def embedded_arguments(self, call: Call, slots: int) -> Tensor:
        texts = [word for row in call.words for word in (*row, *[""] * slots)[:slots]]
        ids, embeddings = self.lexicon.words(texts)
        words = self.embedded(ids).where(ids[:, None] != UNKNOWN, self._leading(embeddings))
        return words.view(len(call), slots, -1)

    def _new_table(self) -> Tensor:
        singulars = self.facts.singulars
        own = self._leading(self.lexicon.table) + self.marks[singulars]
        groups, counts = torch.zeros_like(own), torch.zeros_like(own[:, :1])
        for group, members in self.facts.members.items():
            if group in self.facts.nouns:
                forms = torch.isin(singulars, torch.tensor(members).to(singulars))
                groups[forms] += own[self.lexicon.ids[group]]
                counts[forms] += 1
        table = own + _CATEGORY_SHARE * groups / counts.clamp(min=1).sqrt()
        return F.normalize(table) * float(own.shape[1] ** 0.5)

    def _leading(self, embeddings: Tensor) -> Tensor:
        width = self.marks.shape[1]
        components = F.pad(embeddings[:, -MEANING:].float(), (0, width - MEANING))
        return F.normalize(components) * float(width**0.5)

    def _tokens(self, token: Token, mask: Tensor) -> Tensor:
        appearance = SHARPNESS * (token.appearance - self.usual_appearance(mask, token.appearance))
        shift, scale, best = token.calibration[..., None].unbind(-2)
        look = torch.cat(
            [scale * token.detection, 0.52 * appearance + 0.18 * appearance[:, :1]], -1
        )
        ids, facts = self.kind_ids, self.facts
        priors = 0.23 * facts.log_mentions[ids] + 0.56 * facts.log_form_shares[ids]
        logits = look @ self.lexicon.table[ids, :-MEANING].float().T + shift * scale
        names, colors, materials = logits.split_with_sizes(self._kind_sizes, -1)
        by_kind = ids.split_with_sizes(self._kind_sizes)
        names = names + priors[: names.shape[-1]]
        name = facts.singulars[by_kind[0][names.argmax(-1, keepdim=True)]]
        usual = [0.4 * facts(ANY, IS, each) + 0.4 * facts(name, IS, each) for each in by_kind[1:]]
        colors = colors + 2 * token.colors @ self.prototypes.T
        scores = names, colors + usual[0], materials + usual[1]
        clarity = names.amax(-1, keepdim=True).clamp(min=-10) / 2
        centre = (3 * geometry.shapes(token.boxes)[..., :1]).tanh()
        tokens = self.place(
            torch.cat([geometry.shapes(token.boxes), centre, best + 3, clarity], -1)
        )
        for share, score, own in zip(_SHARES.values(), scores, by_kind, strict=True):
            top = score.topk(min(_BLENDED, len(own)))
            weights = (1.5 * top.values).softmax(-1)[..., None]
            tokens = tokens + share * (weights * self.embedded(own[top.indices])).sum(-2)
        normalized: Tensor = self.norm(tokens)
        return normalized


class PhotoTextWorkspace(nn.Module):
    """The stem of a plain Transformer: a `PhotoWorkspace`, and then the text's tokens."""

    @same_settings_as(PhotoWorkspace.__init__)
    def __init__(self, spec: ModuleSpec, **settings: Setting) -> None:
        super().__init__()
        self.visual = construct(PhotoWorkspace, settings, spec)
        width = self.visual.marks.shape[1]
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
        usual = stem.facts.log_form_shares + 0.3 * stem.facts.log_mentions  # "jeans", not "jean"
        answers = answers + usual[stem.answer_ids]
        options = (stem.embedded_arguments(call, self.slots) * probe[:, None]).sum(-1)
        return within_limits(call, torch.cat([answers, options], 1), len(self.bias))
