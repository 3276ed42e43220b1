"""From a sentence's similar pairs to the guide that steers one model's search."""

import threading
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import NamedTuple, cast

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from domainmt.engines.base import Encoded, SteerableEngine, run_alone
from domainmt.engines.decoder import Schedule
from domainmt.engines.forcing import FORCED_TOKENS, by_pair, force
from domainmt.engines.scheduler import AtOnce
from domainmt.engines.steering import Guide, Steered, Weights, Whitening, guide_of
from domainmt.memo import Memo
from domainmt.memory.retrieval import Held, Memory
from domainmt.models.codec import Codec, Ids
from domainmt.storage import atomic, cache_folder, digest_of
from domainmt.text.masking import Masker
from domainmt.text.segment import Match

# By maximum likelihood on dev text of software, five public domains and news, with t5-small. The
# trust is 0.5 below the likeliest, which spares the domains that the memory suits least.
WEIGHTS = Weights(-5.1, 1.7, -0.21, 5.3, 2.8, 0.28, 0.18)
_HELD = 2.0  # more trust in a pair that the sentence holds whole

_KEPT = 2048  # pairs whose states a model keeps, at some 30 kB each
_PROBES, _PROBE_TOKENS = 160, 12
_LONGEST = 200  # tokens on a side; a longer pair costs more than it tells

Texts = tuple[str, str]  # a source and its translation


class _Traced(NamedTuple):
    """A stored pair, as one model sees it."""

    keys: np.ndarray
    tokens: np.ndarray
    scores: np.ndarray


class Guides:
    """One model's use of a memory. `key` names the model's weights."""

    def __init__(
        self, engine: SteerableEngine, codec: Codec, key: str, memo: Memo = Memo()
    ) -> None:
        self._engine, self._codec, self._key, self._memo = engine, codec, key, memo
        self._masker = Masker.of(codec)
        self._traced: dict[Texts, _Traced | None] = {}  # the longest unused first
        self._lock = threading.Lock()

    def steer(
        self,
        matches: Sequence[Sequence[Match]],
        sources: Sequence[Ids],
        trust: float,
        run: Schedule,
    ) -> list[Ids]:
        """The sources, each with a guide if it has matches."""
        traced = self._trace({(m.src, m.tgt) for own in matches for m in own}, run)
        weights = np.array(WEIGHTS._replace(trust=WEIGHTS.trust + trust), np.float32)
        steered: list[Ids] = []
        for source, own in zip(sources, matches, strict=True):
            usable = [(match, one) for match in own if (one := traced[match.src, match.tgt])]
            steered.append(Steered(source, self._guide(usable, weights)) if usable else source)
        return steered

    def votes(self, memory: Memory, pairs: Sequence[Texts]) -> np.ndarray:
        """(target tokens, 3): each one's probability, its votes, and all votes at that step."""
        steering = MemorySteering(memory, self)
        usable = [pair for pair in dict(pairs).items() if steering.matches(pair[0])]
        work, own = partial(self._votes, steering), self._memo.of("votes")
        found = own.map(work, usable, lambda pair: (pair, steering.causes(pair[0])))
        return np.reshape([step for steps in found for step in steps], (-1, 3))

    def _votes(self, steering: "MemorySteering", pairs: Sequence[Texts]) -> list[list[list[float]]]:
        encoded = {pair: ids for pair in pairs if (ids := self._encode(pair))}
        sources = [each.source for each in encoded.values()]
        steered = steering.steer([src for src, _ in encoded], sources, run_alone)
        guided = {
            pair: Encoded(source, ids.target)
            for (pair, ids), source in zip(encoded.items(), steered, strict=True)
            if guide_of(source)
        }
        counted = run_alone(AtOnce(FORCED_TOKENS, self._count), list(guided.values()))
        found = dict(zip(guided, counted, strict=True))
        return [found.get(pair, []) for pair in pairs]

    def _count(self, pairs: Sequence[Encoded]) -> Iterator[list[list[float]]]:
        for pair, states in zip(pairs, self._states(pairs), strict=True):
            guide, target = cast(Steered, pair.source).guide, np.array(pair.target)[:, None]
            near = guide.nearest(states)
            scores = self._engine.scores(states, np.hstack([target, near.tokens])).astype(float)
            votes = guide.votes(near, scores[:, 1:])
            right = (votes * (near.tokens == target)).sum(1)
            yield np.column_stack([np.exp(scores[:, 0]), right, votes.sum(1)]).tolist()

    def _states(self, pairs: Sequence[Encoded]) -> list[np.ndarray]:
        return by_pair(self._engine.forced_states(pairs), pairs)

    def _encode(self, pair: Texts) -> Encoded | None:
        """Masked as for training. None if it is too long, or its sides differ in their markup."""
        codec, longest = self._codec, min(_LONGEST, self._codec.max_length // 2)
        if sum(map(len, pair)) > 20 * longest or not (masked := self._masker.mask_pair(*pair)):
            return None
        [source], [target] = codec.encode_source(masked[:1]), codec.encode_target(masked[1:])
        return Encoded(source, target) if max(len(source), len(target)) <= longest else None

    def _guide(self, pairs: Sequence[tuple[Match, _Traced]], weights: np.ndarray) -> Guide:
        matches, traced = zip(*pairs, strict=True)
        keys, tokens, scores = map(np.concatenate, zip(*traced, strict=True))
        similarity = np.repeat([m.similarity for m in matches], [len(t.tokens) for t in traced])
        facts = np.stack([np.ones(len(tokens)), similarity, scores], 1).astype(np.float32)
        # Not in its end, or the sentence would end there too.
        held = [
            isinstance(match, Held) and place < len(one.tokens)
            for match, one in pairs
            for place in range(1, len(one.tokens) + 1)
        ]
        facts[held, 0] += _HELD / weights[0]
        return Guide(keys, tokens, facts, self._whitening, weights)

    def _trace(self, pairs: Set[Texts], run: Schedule) -> dict[Texts, _Traced | None]:
        with self._lock:
            known = {pair: self._traced[pair] for pair in pairs if pair in self._traced}
        new = {pair: ids for pair in sorted(pairs - known.keys()) if (ids := self._encode(pair))}
        if new:
            _ = self._whitening  # here, and not in every worker at once
            found = run(AtOnce(FORCED_TOKENS, self._force), list(new.values()))
            known |= zip(new, found, strict=True)
        traced = {pair: known.get(pair) for pair in pairs}
        with self._lock:
            for pair in traced:
                self._traced.pop(pair, None)
            self._traced |= traced
            while len(self._traced) > _KEPT:
                del self._traced[next(iter(self._traced))]
        return traced

    def _force(self, pairs: Sequence[Encoded]) -> list[_Traced]:
        return [
            _Traced(self._engine.whitened(self._whitening, states), np.array(pair.target), scores)
            for pair, (states, scores) in zip(pairs, force(self._engine, pairs), strict=True)
        ]

    @cached_property
    def _whitening(self) -> Whitening:
        """Fitted to copies of random tokens, so it is the same for any memory, however small.

        That fits dev text nearly as well as one that is fitted to 400 stored pairs.
        """
        file = cache_folder("whitening") / digest_of([self._key, self._engine.description])
        with suppress(OSError, SafetensorError, TypeError):
            return Whitening(**load_file(file))
        codec, framing = self._codec, self._codec.framing
        tokenizer = codec.tokenizer
        size = min(len(tokenizer), len(getattr(tokenizer, "target_encoder", tokenizer)))
        drawn = np.random.default_rng(0).integers(size, size=(_PROBES, _PROBE_TOKENS)).tolist()
        probes = [
            Encoded([*framing.task, *framing.before, *ids, *framing.after], [*ids, codec.eos])
            for ids in drawn
        ]
        states = run_alone(AtOnce(FORCED_TOKENS, self._states), probes)
        whitening = Whitening.fit(np.concatenate(states))
        with suppress(OSError, SafetensorError), atomic(file) as scratch:
            save_file(whitening._asdict(), scratch)
        return whitening


class MemorySteering:
    """The memory as it is now, at work on one batch of text."""

    def __init__(self, memory: Memory, guides: Guides, trust: float = 0.0) -> None:
        self._guides, self._trust = guides, trust
        self.matches = cache(memory.similar)

    def causes(self, sentence: str) -> object:
        own = [(m.src, m.tgt, m.similarity, isinstance(m, Held)) for m in self.matches(sentence)]
        return (self._trust, own) if own else None

    def steer(self, sentences: Sequence[str], sources: Sequence[Ids], run: Schedule) -> list[Ids]:
        return self._guides.steer(list(map(self.matches, sentences)), sources, self._trust, run)
