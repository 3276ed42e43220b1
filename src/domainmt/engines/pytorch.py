"""Decoding with transformers' `generate`, which runs any model."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList

from domainmt.compute import hardware
from domainmt.compute.vram import Room
from domainmt.engines.base import (
    SHARED_TOKENS,
    Encoded,
    Finished,
    Hypotheses,
    Search,
    copyable,
    output_limit,
    within_limit,
)
from domainmt.engines.scheduler import AtOnce, Work
from domainmt.engines.steering import NEIGHBOURS, Guide, Whitening, guide_of
from domainmt.models.codec import Codec, Ids
from domainmt.models.padding import pad_rows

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
        def of_batch(batch: np.ndarray) -> list[Hypotheses]:
            totals, eos = _Totals(len(batch), self._codec), self._codec.eos
            with self._precision():
                outputs = self.generate([sources[row] for row in batch], search, totals)
            ended: list[Hypotheses] = [[] for _ in batch]
            for position, ids in enumerate(outputs):
                if eos in ids:
                    source, ids = position // search.beam, ids[: ids.index(eos)]
                    ended[source].append(Finished(ids, totals.ending[source, *ids]))
            return ended

        found: list[Hypotheses] = [[] for _ in sources]
        for batch, ended in self._room.map(of_batch, [len(ids) * search.beam for ids in sources]):
            for row, own in zip(batch, ended, strict=True):
                found[row] = own
        return [within_limit(*row, self._codec) for row in zip(found, sources, strict=True)]

    @torch.no_grad()
    def forced_states(self, pairs: Sequence[Encoded]) -> np.ndarray:
        codec, start, device = self._codec, self._codec.framing.decoder_start, self._model.device
        ids, mask = pad_rows([pair.source for pair in pairs], codec.pad, device)
        fed, real = pad_rows([[*start, *pair.target[:-1]] for pair in pairs], codec.pad, device)
        real[:, : len(start) - 1] = False
        with self._precision(), _last_states(self._model) as states:
            self._model(
                input_ids=ids, attention_mask=mask.long(), decoder_input_ids=fed, use_cache=False
            )
        return np.asarray(states[0][real].float().cpu().numpy())

    @torch.no_grad()
    def scores(self, states: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        model = self._model
        rows, wanted = (torch.as_tensor(each, device=model.device) for each in (states, tokens))
        logits = model.get_output_embeddings()(rows) + getattr(model, "final_logits_bias", 0)
        return np.asarray(logits.log_softmax(1).gather(1, wanted).cpu().numpy())

    def whitened(self, whitening: Whitening, states: np.ndarray) -> np.ndarray:
        return whitening(states)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self._model.device.type, torch.bfloat16, self._bfloat16)

    @torch.no_grad()
    def generate(
        self, sources: Sequence[Ids], search: Search, *last: LogitsProcessor
    ) -> list[list[int]]:
        codec, start = self._codec, self._codec.framing.decoder_start
        ids, mask = pad_rows(sources, codec.pad, self._model.device)
        beam_settings = {"length_penalty": search.length_penalty}
        processors: list[LogitsProcessor] = []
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
        with _last_states(self._model) as states:
            if any(guides := list(map(guide_of, sources))):
                processors.append(_Steering(guides, states))
            outputs = self._model.generate(
                input_ids=ids,
                attention_mask=mask.long(),
                decoder_input_ids=torch.tensor([start] * len(ids), device=ids.device),
                generation_config=settings,
                logits_processor=LogitsProcessorList([*processors, *last]),
            )
        return list(outputs[:, len(start) :].tolist())


@contextmanager
def _last_states(model: Any) -> Iterator[list[torch.Tensor]]:
    """A list that holds what this thread last gave the output layer."""
    thread, states = threading.get_ident(), list[torch.Tensor]()

    def keep(_: Any, inputs: tuple[torch.Tensor, ...]) -> None:
        if threading.get_ident() == thread:
            states[:] = inputs

    with model.get_output_embeddings().register_forward_pre_hook(keep):
        yield states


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


class _Totals(LogitsProcessor):
    """The hypotheses' scores. To tell them, `generate` would keep every logit of every step."""

    def __init__(self, sources: int, codec: Codec) -> None:
        self._sources, self._start, self._eos = sources, len(codec.framing.decoder_start), codec.eos
        self._places: dict[tuple[int, ...], int] = {}  # in `_totals`, by source and tokens
        self._totals = torch.zeros(0)  # (rows, vocabulary): of the last step's rows, continued
        self.ending: dict[tuple[int, ...], float] = {}  # of every row so far, were it to end

    def __call__(self, input_ids: torch.Tensor, scores: Any) -> Any:
        beam, tokens = len(scores) // self._sources, input_ids[:, self._start :].tolist()
        rows = [(number // beam, *ids) for number, ids in enumerate(tokens)]
        totals = scores.log_softmax(1) if beam == 1 else scores  # greedy search has logits
        if self._places:
            parents = [self._places.get(row[:-1], 0) for row in rows]  # one that ended has none
            totals = totals + self._totals[parents, input_ids[:, -1]][:, None]
        self._places, self._totals = {row: n for n, row in enumerate(rows)}, totals
        self.ending.update(zip(rows, totals[:, self._eos].tolist(), strict=True))
        return scores


class _Steering(LogitsProcessor):
    def __init__(self, guides: Sequence[Guide | None], states: list[torch.Tensor]) -> None:
        self._guides, self._states = guides, states

    def __call__(self, input_ids: torch.Tensor, scores: Any) -> Any:
        """The votes are counted on the CPU, for the whole batch between two transfers."""
        scores = scores.log_softmax(1) if len(scores) == len(self._guides) else scores  # greedy
        shape = len(self._guides), -1
        states = self._states[0][:, -1].float().unflatten(0, shape).cpu().numpy()
        near = [
            guide.nearest(own) if guide else None
            for guide, own in zip(self._guides, states, strict=True)
        ]
        tokens = np.zeros((*states.shape[:2], NEIGHBOURS), np.int64)
        for own, neighbours in zip(tokens, near, strict=True):
            if neighbours:
                own[:] = _filled(neighbours.tokens)
        where = torch.as_tensor(tokens, device=scores.device).flatten(0, 1)
        mixed = scores.gather(1, where).unflatten(0, shape).cpu().numpy()
        losses = np.zeros(states.shape[:2], np.float32)
        for row, (guide, neighbours) in enumerate(zip(self._guides, near, strict=True)):
            if guide and neighbours:
                known = mixed[row, :, : neighbours.tokens.shape[1]]
                new, losses[row] = guide.mix(neighbours, known)
                mixed[row] = _filled(new)
        scores = scores - scores.new_tensor(losses).view(-1, 1)
        return scores.scatter(1, where, scores.new_tensor(mixed).flatten(0, 1))


def _filled(columns: np.ndarray) -> np.ndarray:
    """A guide with fewer tokens than there are neighbours repeats them."""
    return columns[:, np.arange(NEIGHBOURS) % columns.shape[1]]
