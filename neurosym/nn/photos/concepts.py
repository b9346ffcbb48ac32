"""What words mean in a photograph: learned mixes of pretrained models' scores, and of priors."""

from collections.abc import Sequence

from torch import Tensor

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.photos.attributes import Attributes
from neurosym.nn.photos.knowledge import Knowledge
from neurosym.nn.photos.name_priors import ExistencePrior
from neurosym.nn.photos.names import Names
from neurosym.nn.photos.regions import RegionCoder, Regions
from neurosym.nn.photos.relations import Relations
from neurosym.nn.photos.tokens import embedding_widths
from neurosym.nn.photos.words import DETECTOR, EMBEDDER
from neurosym.nn.probabilistic.concepts import NEVER, Concepts, Objects, Property, Words
from neurosym.support.bounds import require_positive, require_within


class PhotoConcepts(Concepts):
    """The stem for the ``photos`` encoder. It scores any word, through the word's embeddings.

    Args:
        features: The size of a token.
        detector: As the encoder's.
        embedder: As the encoder's.
        detector_width: The size of the detector's embeddings.
        rank: The size of the learned codes of regions and words.
        facts: What is usually so, as `Facts` takes it. A domain may give these.
    """

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        features: int,
        detector: str = DETECTOR,
        embedder: str = EMBEDDER,
        detector_width: int = 512,
        rank: int = 32,
        dropout: float = 0.25,
        facts: tuple[str, ...] = (),
    ) -> None:
        super().__init__()
        require_positive(rank=rank)
        require_within("dropout", dropout, 0, 1)
        self.regions = RegionCoder(embedding_widths(features, detector_width), rank, dropout)
        self.known = Knowledge(spec.vocabulary, facts, (detector, embedder), rank, dropout)
        self.nouns, self.attributes = Names(rank), Attributes(self.known, rank)
        self.relations, self.existence = Relations(rank), ExistencePrior(rank)

    def forward(self, call: Call) -> Regions:
        self.known.lexicon()
        regions: Regions = self.regions(call.input("features"), call.input("mask").bool())
        return regions

    def words(self, texts: Sequence[str]) -> Words:
        return self.known.lexicon.words(texts)

    def spelling(self, name: str) -> str:
        return str(self.known.facts.spellings.get(name, name))

    def scene(self, call: Call) -> Objects:
        objects = self.everything(call)
        objects.log_probabilities[:, 1:] = NEVER
        return objects

    def holds(self, call: Call, what: Property, texts: Sequence[str], objects: Objects) -> Tensor:
        if what == "name":
            return self.nouns.holds(call, self.known, texts)
        if what == "attribute":
            return self.attributes.holds(call, self.known, texts, objects)
        return self.relations.placed(call, texts)

    def related(
        self, call: Call, texts: Sequence[str], objects: Objects, anchors: Tensor
    ) -> Tensor:
        return self.relations.related(call, texts, objects, anchors)

    def names(
        self, call: Call, objects: Objects, among: Tensor, candidates: Words | None
    ) -> Tensor:
        return self.nouns.logits(
            call, self.known, objects, among, candidates or self.known.answers()
        )

    def values(self, call: Call, kinds: Sequence[str], objects: Objects, among: Tensor) -> Tensor:
        return self.attributes.values(call, self.known, self.words(kinds), objects, among)

    def expectation(self, objects: Objects) -> Tensor:
        logits: Tensor = self.existence(self.known, objects)
        return logits
