"""Text to token ids and back, in the form that one model expects."""

import threading
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from domainmt.models.families import Framing

Ids = Sequence[int]


class Codec:
    def __init__(self, tokenizer: Any, framing: Framing, max_length: int) -> None:
        self.tokenizer = tokenizer
        self.framing = framing
        self.max_length = max_length  # positions, on either side
        self.pad: int = tokenizer.pad_token_id
        self.eos: int = tokenizer.eos_token_id
        self.unk: int | None = tokenizer.unk_token_id
        self._special = frozenset(tokenizer.all_special_ids)
        self._lock = threading.Lock()  # tokenizers change their own state as they work
        self.knows = cache(partial(self._has, target=False))
        self.writes = cache(partial(self._has, target=True))

    def pieces(self, texts: Sequence[str], target: bool = False) -> list[list[int]]:
        """Bare token ids. Only Marian cuts the target language in a way of its own."""
        if not texts:
            return []
        side = "text_target" if target and hasattr(self.tokenizer, "spm_target") else "text"
        with self._lock:
            encoded = self.tokenizer(**{side: list(texts)}, add_special_tokens=False, verbose=False)
        return list(encoded["input_ids"])

    def encode_source(self, texts: Sequence[str]) -> list[list[int]]:
        framing = self.framing
        return [
            [*framing.task, *framing.before, *ids, *framing.after] for ids in self.pieces(texts)
        ]

    def encode_target(self, texts: Sequence[str]) -> list[list[int]]:
        """What the decoder must predict after its start tokens."""
        return [[*ids, self.eos] for ids in self.pieces(texts, target=True)]

    def encode_for_embedding(self, texts: Sequence[str]) -> list[list[int]]:
        """The source without the task, which is the same for every domain; long text is cut."""
        before, after = self.framing.before, self.framing.after
        room = self.max_length - len(before) - len(after)
        return [[*before, *ids[:room], *after] for ids in self.pieces(texts)]

    def decode(self, rows: Sequence[Ids]) -> list[str]:
        if not rows:
            return []
        with self._lock:
            texts = self.tokenizer.batch_decode(
                [list(ids) for ids in rows],
                skip_special_tokens=True,
                clean_up_tokenization_spaces=False,
            )
        return [text.strip() for text in texts]

    def _has(self, character: str, target: bool) -> bool:
        """Whether a character reaches the model, and neither becomes <unk> nor vanishes."""
        alone, within, without = self.pieces([character, f"a{character}a", "a a"], target)
        return bool(alone) and self._special.isdisjoint(alone) and within != without
