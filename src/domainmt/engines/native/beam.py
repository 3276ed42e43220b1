"""The search for one sentence. With an infinite margin it is that of transformers' `generate`."""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from domainmt.engines.base import Finished, Hypotheses, Search, copyable, output_limit
from domainmt.engines.native.cache import Lease
from domainmt.engines.native.kernels import NEVER
from domainmt.engines.native.vocabulary import Changes, Choices
from domainmt.models.codec import Codec, Ids

# Hypotheses that end alike tend to go on alike, so the worse gets only this share of the margin.
_REJOINED = 0.25


class Hypothesis(NamedTuple):
    score: float  # the sum of log-probabilities
    tokens: tuple[int, ...]  # from the decoder's start tokens on
    slots: tuple[int, ...]  # in the cache, one for each token


class Beam:
    def __init__(
        self, source: Ids, borrowed: Ids, search: Search, codec: Codec, lease: Lease
    ) -> None:
        self._search, self._lease = search, lease
        self._start, self._eos = codec.framing.decoder_start, codec.eos
        self._limit = output_limit(len(source), codec)
        copied = copyable(source, codec) if search.copy_penalty != 1 else []
        self._changes = (
            dict.fromkeys(borrowed, 0.0)
            | dict.fromkeys(copied, math.log(search.copy_penalty))
            | {token: NEVER for token in (codec.unk, codec.pad) if token is not None}
        )
        self._finished: list[tuple[float, Finished]] = []  # by normalised score, best first
        self.live = [Hypothesis(0.0, self._start[:1], (lease.slot(),))]  # best first

    @property
    def found(self) -> Hypotheses:
        return [tokens for _, tokens in self._finished]

    @property
    def width(self) -> int:
        """The rows to reckon with: at first, all that it may take."""
        begun = len(self.live[0].tokens) > len(self._start)
        return len(self.live) if begun else self._search.beam

    def changes(self, hypothesis: Hypothesis) -> Changes:
        """What to add to the log-probabilities of its next token."""
        tokens, size = hypothesis.tokens, self._search.no_repeat_ngram
        banned = [self._eos] if len(tokens) == len(self._start) else []
        if size:
            ending = tokens[len(tokens) - size + 1 :]
            for last in range(size - 1, len(tokens)):
                if tokens[last - size + 1 : last] == ending:
                    banned.append(tokens[last])
        return self._changes | dict.fromkeys(banned, NEVER) if banned else self._changes

    def advance(self, choices: Sequence[Choices]) -> None:
        """Extend the live hypotheses, each by one of its choices. None is left at the end."""
        search, fed = self._search, len(self.live[0].tokens)
        if fed < len(self._start):
            self.live = [self._extend(self.live[0], 0.0, self._start[fed])]
            return
        length = fed - len(self._start) + 1
        divisor = length**search.length_penalty
        candidates = [
            (parent.score + score, parent, token)
            for parent, own in zip(self.live, choices, strict=True)
            for score, token in own
        ]
        candidates.sort(key=itemgetter(0), reverse=True)
        # A finished hypothesis goes on setting the pace, at its own score for each token.
        pace = self._finished[0][0] * divisor if self._finished else -math.inf
        floor = max(max(candidates[0][0], pace) - search.margin, NEVER / 2)

        self.live = []
        leaders: dict[tuple[int, int], float] = {}  # the best score with each last two tokens
        for rank, (score, parent, token) in enumerate(candidates):
            if score <= floor or len(self.live) == search.beam:
                break
            if token != self._eos:
                leader = leaders.setdefault((parent.tokens[-1], token), score)
                if score > leader - search.margin * _REJOINED:
                    self.live.append(self._extend(parent, score, token))
            elif rank < search.beam:
                ended = Finished(parent.tokens[len(self._start) :], score)
                self._finished.append((score / divisor, ended))
                self._finished.sort(key=itemgetter(0), reverse=True)
                del self._finished[search.beam :]

        worst = self._finished[-1][0] if len(self._finished) == search.beam else -math.inf
        if length >= self._limit or not self.live or self.live[0].score / divisor <= worst:
            self.end()

    def end(self) -> None:
        self.live = []
        self._lease.end()

    def _extend(self, parent: Hypothesis, score: float, token: int) -> Hypothesis:
        return Hypothesis(score, (*parent.tokens, token), (*parent.slots, self._lease.slot()))
