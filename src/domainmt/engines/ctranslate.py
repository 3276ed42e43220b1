"""Decoding with CTranslate2."""

from collections.abc import Sequence
from pathlib import Path

import ctranslate2

from domainmt.compute import hardware
from domainmt.compute.batches import by_length
from domainmt.engines.base import (
    SHARED_TOKENS,
    Finished,
    Hypotheses,
    Search,
    output_limit,
    sharing_cores,
    within_limit,
)
from domainmt.engines.scheduler import AtOnce, Work
from domainmt.errors import InputError
from domainmt.models.codec import Codec, Ids
from domainmt.models.shortlist import Shortlist
from domainmt.storage import write_text

_BATCH_TOKENS = {"cpu": 512, "cuda": 8192}
_SHORTLIST = "vmap.txt"


def default_precision(model_type: str, device: str) -> str:
    if device == "cpu":
        return "int8"
    half = "bfloat16" if "t5" in model_type else "float16"  # T5's activations overflow float16
    return half if half in ctranslate2.get_supported_compute_types("cuda") else "float32"


def add_shortlist(folder: Path, shortlist: Shortlist, codec: Codec) -> None:
    """Write it among a model's engine files: a source token a line, and what that token allows."""
    if not (folder / _SHORTLIST).exists():
        borrowed, tokens = shortlist.borrowed(codec), range(len(codec.tokenizer))
        rules = [("", shortlist.tokens), *((token, borrowed(token)) for token in tokens)]
        lines = (f"{key}\t{' '.join(map(str, tokens))}\n" for key, tokens in rules if tokens)
        write_text(folder / _SHORTLIST, "".join(lines))


class CTranslateEngine:
    def __init__(self, folder: Path, codec: Codec, device: str, precision: str) -> None:
        self._codec, self._device = codec, device
        # A single-threaded worker for each core is about twice as fast as one worker on them all.
        self._workers = hardware.cores() if device == "cpu" else 1
        self._has_shortlist = (folder / _SHORTLIST).exists()
        self._translator = ctranslate2.Translator(
            str(folder),
            device,
            compute_type=precision,
            inter_threads=self._workers,
            intra_threads=1,
        )
        self.description = f"CTranslate2, {precision} on {device}"

    def work(self, search: Search) -> Work:
        return AtOnce(SHARED_TOKENS[self._device], self.search, (search,))

    def search(self, sources: Sequence[Ids], search: Search) -> list[Hypotheses]:
        if search.copy_penalty != 1:
            raise InputError("CTranslate2 has no copy penalty", "Set the engine to auto.")
        with sharing_cores(self._workers) as workers:
            return self._search(sources, search, workers)

    def _search(self, sources: Sequence[Ids], search: Search, workers: int) -> list[Hypotheses]:
        codec = self._codec
        prefix = [str(token) for token in codec.framing.decoder_start[1:]]
        lengths = [len(ids) for ids in sources]
        budget = _BATCH_TOKENS[self._device]
        if workers > 1:
            budget = min(budget, sum(lengths) // workers)
        pending: dict[int, ctranslate2.AsyncTranslationResult] = {}
        for batch in reversed(by_length(lengths, budget)):  # short ones last, to even out the end
            results = self._translator.translate_batch(
                [[str(token) for token in sources[row]] for row in batch],
                target_prefix=[prefix] * len(batch) if prefix else None,
                asynchronous=True,
                beam_size=search.beam,
                num_hypotheses=search.beam,
                length_penalty=search.length_penalty,
                no_repeat_ngram_size=search.no_repeat_ngram,
                max_input_length=0,
                min_decoding_length=len(prefix) + 1,
                max_decoding_length=len(prefix) + output_limit(lengths[batch[-1]], codec),
                use_vmap=search.shortlist and self._has_shortlist,
                disable_unk=True,
                return_end_token=True,
                return_scores=True,
            )
            pending.update(zip(batch.tolist(), results, strict=True))
        found = (
            [
                Finished(map(int, ids[len(prefix) : -1]), score * len(ids) ** search.length_penalty)
                for ids, score in zip(result.hypotheses, result.scores, strict=True)
                if ids[-1:] == [str(codec.eos)]
            ]
            for result in (pending[row].result() for row in range(len(sources)))
        )
        return [within_limit(*row, codec) for row in zip(found, sources, strict=True)]
