"""How each domain relates to the text of pretraining: what the paper explains its gains by."""

from collections.abc import Iterable
from itertools import chain

from domainmt.evaluation.overlap import ngram_overlap
from domainmt.evaluation.wcd import wcd
from domainmt.models.codec import Codec
from domainmt.studies.robustness.domains import Domains
from domainmt.studies.robustness.results import Analysis
from domainmt.topics.model import TopicModel
from domainmt.topics.text import Document


def analyse(
    domains: Domains, documents: Iterable[Document], topics: TopicModel, codec: Codec
) -> list[Analysis]:
    """From the source side of each domain's training text."""
    texts = {name: [pair.src for pair in domains.parts["train"][name]] for name in domains.names}
    overlaps = ngram_overlap(texts, chain.from_iterable(documents))
    spreads = wcd(texts, codec.pieces, topics.table())
    return [Analysis(overlaps[name], spreads[name].wcd, spreads[name].words) for name in texts]
