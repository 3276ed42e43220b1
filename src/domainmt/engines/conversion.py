"""CTranslate2's files for a model, built on first use and cached."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import ctranslate2
import torch
from ctranslate2.converters import transformers as converters

from domainmt.models.codec import Codec
from domainmt.models.families import NORMS, is_fairseq
from domainmt.storage import cache_folder, digest_of, naming_full_disk, remove

_LOADERS = {
    "bart": converters.BartLoader,
    "m2m_100": converters.M2M100Loader,
    "marian": converters.MarianMTLoader,
    "mbart": converters.MBartLoader,
    "mt5": converters.MT5Loader,
    "t5": converters.T5Loader,
}
_LAYOUT = 1  # of the cached files; raise it when `_convert` changes
_CACHE_BYTES = 10 * 2**30


class NotConvertible(Exception):
    """CTranslate2 cannot run this model, or would not run it as torch does."""


def converted(key: str, load_model: Callable[[], Any], codec: Codec, precision: str) -> Path:
    """The folder of engine files for the weights that `key` identifies."""
    cache = cache_folder("engines")
    folder = cache / digest_of([key, precision, ctranslate2.__version__, _LAYOUT])[:32]
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=cache))
        try:
            with naming_full_disk(cache):
                _convert(load_model(), codec, precision, scratch)
            _make_room(cache)
            with suppress(OSError):  # another process was quicker
                scratch.rename(folder)
        finally:
            remove(scratch)
    os.utime(folder)
    return folder


@torch.no_grad()
def _convert(model: Any, codec: Codec, precision: str, folder: Path) -> None:
    config, family = model.config, model.config.model_type
    if getattr(model, "fusion", None):
        raise NotConvertible("it cannot add a topic vector to the embeddings")
    size = source_size = len(model.get_output_embeddings().weight)
    if is_fairseq(config):  # BART's converter takes any placing of the norms, and stored positions
        if config.encoder_attention_heads != config.decoder_attention_heads:
            raise NotConvertible("its encoder and decoder differ in their number of heads")
        family, source_size = "bart", len(model.get_encoder().embed_tokens.weight)
    if family not in _LOADERS:
        raise NotConvertible(f"it has no converter for {family} models")
    start = codec.framing.decoder_start[0]
    if family == "marian":  # CTranslate2 drops the last row, and starts from zeros in its place
        if start != size - 1 or model.get_decoder().embed_tokens.weight[start].any():
            raise NotConvertible("this Marian model does not start decoding from a zero vector")
        size, source_size, start = size - 1, size - 1, codec.eos
    if family in ("bart", "mbart"):  # the converter reads settings that newer configs leave out
        config.normalize_before, config.normalize_embedding = NORMS[config.model_type]
    try:
        spec = _LOADERS[family]().get_model_spec(model)
        # Tokens are named by their ids, so no tokenizer's spelling of them can go astray.
        spec.register_source_vocabulary([str(index) for index in range(source_size)])
        spec.register_target_vocabulary([str(index) for index in range(size)])
        spec.config.bos_token = spec.config.decoder_start_token = str(start)
        spec.config.eos_token, spec.config.unk_token = str(codec.eos), str(codec.unk)
        spec.validate()
    except (KeyError, ValueError) as error:
        raise NotConvertible(f"its converter refused the model ({error})") from error
    spec.optimize(quantization=precision)
    spec.save(str(folder))


def _make_room(cache: Path) -> None:
    """Drop the engines used longest ago until the rest fit the cache."""
    with suppress(FileNotFoundError):  # another process is doing the same
        total = 0
        newest_first = sorted(cache.iterdir(), key=lambda folder: -folder.stat().st_mtime)
        for position, folder in enumerate(newest_first):
            total += sum(file.stat().st_size for file in folder.iterdir())
            if position and total > _CACHE_BYTES:
                remove(folder)
