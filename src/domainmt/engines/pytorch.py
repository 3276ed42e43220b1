"""Decoding with transformers' `generate`, which runs any model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList

from domainmt.compute import hardware
from domainmt.compute.vram import Room
from domainmt.engines.base import (
    SHARED_TOKENS,
    Hypotheses,
    Search,
    copyable,
    output_limit,
    within_limit,
)
from domainmt.engines.scheduler import AtOnce, Work
from domainmt.models.codec import Codec, Ids, pad_rows

_CPU_TOKENS = 2560  # in a batch, counting each source once for each hypothesis


class TorchEngine:
    def __init__(self, model: Any, codec: Codec) -> None:
        self._model, self._codec = model, codec
        # A model's own settings, such as a forced end token, would make the engines disagree.
        model.generation_config = GenerationConfig()
        self._room, self._bfloat16 = Room(_CPU_TOKENS), False
        if model.device.type == "cuda":
            self._room, self._bfloat16 = Room.on_gpu(_token_bytes(model)), hardware.has_bfloat16()
        precision = "bfloat16" if self._bfloat16 else str(model.dtype).removeprefix("torch.")
        self.description = f"torch, {precision} on {model.device.type}"

    def work(self, search: Search) -> Work:
        return AtOnce(SHARED_TOKENS[self._model.device.type], self.search, (search,))

    def search(self, sources: Sequence[Ids], search: Search) -> list[Hypotheses]:
        def generate(batch: np.ndarray) -> list[list[int]]:
            with torch.autocast(self._model.device.type, torch.bfloat16, self._bfloat16):
                return self._generate([sources[row] for row in batch], search)

        found: list[Hypotheses] = [[] for _ in sources]
        for batch, outputs in self._room.map(generate, [len(ids) * search.beam for ids in sources]):
            for position, ids in enumerate(outputs):
                if self._codec.eos in ids:
                    found[batch[position // search.beam]].append(ids[: ids.index(self._codec.eos)])
        return [within_limit(*row, self._codec) for row in zip(found, sources, strict=True)]

    @torch.no_grad()
    def _generate(self, sources: Sequence[Ids], search: Search) -> list[list[int]]:
        codec, start = self._codec, self._codec.framing.decoder_start
        ids, mask = pad_rows(sources, codec.pad, self._model.device)
        beam_settings = {"length_penalty": search.length_penalty}
        processors = LogitsProcessorList()
        if search.copy_penalty != 1:
            copied = [copyable(source, codec) for source in sources]
            processors.append(_CopyPenalty(copied, search, ids.device))
        settings = GenerationConfig(
            num_beams=search.beam,
            num_return_sequences=search.beam,
            no_repeat_ngram_size=search.no_repeat_ngram,
            min_new_tokens=1,
            max_new_tokens=output_limit(ids.shape[1], codec),
            suppress_tokens=[token for token in (codec.unk, codec.pad) if token is not None],
            decoder_start_token_id=start[0],
            eos_token_id=codec.eos,
            pad_token_id=codec.pad,
            **(beam_settings if search.beam > 1 else {}),
        )
        outputs = self._model.generate(
            input_ids=ids,
            attention_mask=mask.long(),
            decoder_input_ids=torch.tensor([start] * len(ids), device=ids.device),
            generation_config=settings,
            logits_processor=processors,
        )
        return list(outputs[:, len(start) :].tolist())


def _token_bytes(model: Any) -> int:
    """Roughly what a hypothesis needs for each source token: keys, values and a share of logits."""
    tokens, width = model.get_output_embeddings().weight.shape
    layers = getattr(model.config, "decoder_layers", None) or model.config.num_hidden_layers
    return int(32 * layers * width + tokens)


class _CopyPenalty(LogitsProcessor):
    def __init__(self, copied: Sequence[Ids], search: Search, device: torch.device) -> None:
        rows = (tokens for tokens in copied for _ in range(search.beam))
        pairs = [(row, token) for row, tokens in enumerate(rows) for token in tokens]
        self._where = torch.tensor(pairs, dtype=torch.long, device=device).view(-1, 2).unbind(1)
        self._change = math.log(search.copy_penalty)

    def __call__(self, input_ids: torch.Tensor, scores: Any) -> Any:
        scores[self._where] += self._change
        return scores
