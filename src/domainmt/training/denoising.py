"""Monolingual text as examples for the training loop, with new noise in every epoch."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Self

import numpy as np

from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.codec import Codec
from domainmt.models.families import Framing
from domainmt.text.masking import Masker
from domainmt.training.examples import Examples
from domainmt.training.noise import Noise, corrupt, infill

_DEV_EVERY, _MAX_DEV = 20, 500  # passages


def monolingual(backbone: Backbone) -> Backbone:
    """The same weights, set to write the source language, and with no translation task."""
    if getattr(backbone.codec.tokenizer, "separate_vocabs", False):
        cause = (
            "the model's decoder has no vocabulary for the source language, so it cannot denoise"
        )
        raise InputError(cause, "Set denoise.epochs to 0.")
    return replace(backbone, tgt=backbone.src, prefix="")


@dataclass(frozen=True)
class _Signs:
    """What noising needs of a codec, which itself cannot be sent to another process."""

    framing: Framing
    room: int  # the tokens of text that fit the model, on either side
    eos: int
    mask: int
    sentinels: tuple[int, ...]  # T5's; without any, the objective is mBART's
    word_starts: frozenset[int]

    @classmethod
    def of(cls, codec: Codec) -> Self:
        framing, vocabulary = codec.framing, codec.tokenizer.get_vocab()
        around = max(len(framing.before) + len(framing.after), len(framing.decoder_start))
        masks = (codec.tokenizer.mask_token_id, codec.unk, codec.pad)  # Marian has no mask token
        names = (f"<extra_id_{number}>" for number in range(100))
        return cls(
            framing,
            codec.max_length - around,
            codec.eos,
            next(token for token in masks if token is not None),
            tuple(vocabulary[name] for name in names if name in vocabulary),
            frozenset(token for piece, token in vocabulary.items() if piece[:1] in "▁Ġ"),
        )


@dataclass(frozen=True)
class Passages(Examples):
    """Runs of one document's sentences, stored clean, with an end token after each sentence.

    Number `epoch * len(self) + n` is passage n with that epoch's noise. It depends on nothing else,
    so a resumed run sees what an unbroken one would.
    """

    noise: Noise
    seed: int
    signs: _Signs

    @classmethod
    def pack(
        cls, documents: Iterable[Sequence[str]], codec: Codec, noise: Noise, seed: int
    ) -> Self:
        """`codec` is that of a `monolingual` backbone."""
        tokens, bounds, signs = array("i"), array("q"), _Signs.of(codec)
        for passage in _passages(documents, codec, min(noise.tokens, signs.room)):
            start = len(tokens)
            tokens.extend(passage)
            bounds.extend((start, len(tokens), len(tokens)))
        if not tokens:
            raise InputError("there is no text to denoise", "Give some in the source language.")
        table = np.asarray(bounds).reshape(-1, 3)
        return cls(np.asarray(tokens), table, np.arange(len(table)), noise, seed, signs)

    def split(self) -> tuple[Self, Self]:
        """Train, and evenly spaced passages for dev."""
        every = max(_DEV_EVERY, len(self) // _MAX_DEV)
        held_out = np.arange(len(self)) % every == every - 1
        return self.where(~held_out), self.where(held_out)

    def sources(self, batch: np.ndarray) -> list[list[int]]:
        before, after = self.signs.framing.before, self.signs.framing.after
        room = self.signs.room  # an empty span's mask makes the source longer than the text
        return [[*before, *self._noised(number)[0][:room], *after] for number in batch.tolist()]

    def targets(self, batch: np.ndarray) -> list[list[int]]:
        return [[*self._noised(number)[1], self.signs.eos] for number in batch.tolist()]

    def target_tokens(self, batch: np.ndarray) -> int:
        return sum(map(len, self.targets(batch)))

    def endless_batches(self, max_tokens: int, seed: int) -> Iterator[np.ndarray]:
        for epoch in count():
            for batch in self.batches(max_tokens, np.random.default_rng([seed, epoch])):
                yield batch + epoch * len(self)

    def _noised(self, number: int) -> tuple[list[int], list[int]]:
        start, end, _ = self.bounds[number % len(self)]
        sentences: list[list[list[int]]] = [[]]
        for token in self.tokens[start : end - 1].tolist():
            if token == self.signs.eos:
                sentences.append([])
            elif token in self.signs.word_starts or not sentences[-1]:
                sentences[-1].append([token])
            else:
                sentences[-1][-1].append(token)
        rng = np.random.default_rng([self.seed, number])
        if self.signs.sentinels:
            return corrupt(sentences, self.noise, self.signs.sentinels, rng)
        return infill(sentences, self.noise, self.signs.mask, rng)


def _passages(documents: Iterable[Sequence[str]], codec: Codec, most: int) -> Iterator[list[int]]:
    """A passage never spans documents, and a sentence that is too long is cut into several."""
    masker = Masker(codec.knows)
    for document in documents:
        passage = list[int]()
        for line in codec.pieces([masker.mask(sentence).text for sentence in document]):
            for start in range(0, len(line), most - 1):
                ids = [*line[start : start + most - 1], codec.eos]
                if len(passage) + len(ids) > most:
                    yield passage
                    passage = []
                passage += ids
        if passage:
            yield passage
