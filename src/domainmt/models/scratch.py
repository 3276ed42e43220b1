"""A new backbone: a joint SentencePiece vocabulary, and a Transformer with random weights."""

import copy
import io
import logging
import random
import string
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers

from domainmt.errors import InputError
from domainmt.models.architecture import Architecture
from domainmt.models.backbone import Backbone
from domainmt.models.families import is_fairseq
from domainmt.models.transformer import SIDES, make_config, make_tokenizer, new_model
from domainmt.text.masking import Masker
from domainmt.text.pair import Pair

log = logging.getLogger(__name__)

_POSITIONS = 512
_MAX_PAIRS = 500_000  # that the vocabulary is learned from
_COVERAGE = 0.99999  # of the text's characters. The rarest are masked, and so copied.
_ALWAYS_KNOWN = "[]|\"'-." + string.digits  # what masking writes markers and stand-ins with
_THREADS = 8  # the pieces' scores depend on it, so it is the same on every machine


def create_backbone(
    pairs: Iterable[Pair], src: str, tgt: str, architecture: Architecture, folder: Path
) -> Backbone:
    pieces = _learn_pieces(_sample(pairs, architecture.seed), architecture.vocabulary)
    processor = sentencepiece.SentencePieceProcessor(model_proto=pieces)
    tokens = processor.id_to_piece(list(range(len(processor))))
    if len(tokens) < architecture.vocabulary:
        message = "The text fills a vocabulary of %d pieces, not of %d."
        log.warning(message, len(tokens), architecture.vocabulary)
    tokenizer = make_tokenizer([pieces, pieces], [tokens, tokens])
    Backbone(str(folder), src, tgt).save(
        _random_model(architecture, len(tokens)), folder, tokenizer
    )
    return Backbone.open(folder)


def create_like(backbone: Backbone, folder: Path, seed: int, size: Architecture | None) -> Backbone:
    """The backbone's architecture and tokenizer with random weights, at its own size or another."""
    config = copy.deepcopy(backbone.config)
    if size:
        sizes = {"d_model": size.width, "d_ff": size.feed_forward, "num_heads": size.heads}
        sizes |= {"num_layers": size.encoder_layers, "num_decoder_layers": size.decoder_layers}
        sizes["d_kv"] = size.width // size.heads
        for side in SIDES:  # all but T5 use these names
            sizes[f"{side}_layers"] = getattr(size, f"{side}_layers")
            sizes |= {f"{side}_ffn_dim": size.feed_forward, f"{side}_attention_heads": size.heads}
        config.update({name: value for name, value in sizes.items() if hasattr(config, name)})
    torch.manual_seed(seed)
    if is_fairseq(config):
        model = new_model(config)
    else:
        model = transformers.AutoModelForSeq2SeqLM.from_config(config, dtype=torch.float32)
    backbone.save(model, folder)
    return Backbone.open(folder)


def _sample(pairs: Iterable[Pair], seed: int) -> list[str]:
    """Both sides of an even sample, masked as the model will see them, each line once."""
    rng, kept = random.Random(seed), list[Pair]()
    for seen, pair in enumerate(pairs):
        if seen < _MAX_PAIRS:
            kept.append(pair)
        elif (place := rng.randrange(seen + 1)) < _MAX_PAIRS:
            kept[place] = pair
    masker = Masker(lambda _: True)
    lines = dict.fromkeys(side for pair in kept for side in (pair.src, pair.tgt))
    return [masker.mask(line).text for line in lines]


def _learn_pieces(lines: list[str], size: int) -> bytes:
    stored = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=stored,
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=_COVERAGE,
            required_chars=_ALWAYS_KNOWN,
            bos_id=0,
            pad_id=1,
            eos_id=2,
            unk_id=3,
            num_threads=_THREADS,
            minloglevel=2,
        )
    except RuntimeError as error:
        if "required_chars" not in str(error):
            raise InputError(
                f"no vocabulary can be learned from the text ({error})", "Add text to train."
            ) from None
        characters = len(set(_ALWAYS_KNOWN).union(*lines))
        raise InputError(
            f"a vocabulary of {size} cannot hold the text's {characters} characters",
            f"Raise scratch.vocabulary to at least {2 * characters}.",
        ) from None
    return stored.getvalue()


@torch.no_grad()
def _random_model(architecture: Architecture, tokens: int) -> Any:
    """The architecture `transformer` of fairseq, with all embeddings shared."""
    sizes = {"ffn_dim": architecture.feed_forward, "attention_heads": architecture.heads}
    config = make_config(
        "marian",
        tokens,
        tokens,
        d_model=architecture.width,
        encoder_layers=architecture.encoder_layers,
        decoder_layers=architecture.decoder_layers,
        max_position_embeddings=_POSITIONS,
        activation_function="relu",
        scale_embedding=True,
        **{f"{side}_{name}": size for side in SIDES for name, size in sizes.items()},
    )
    model = new_model(config)
    torch.manual_seed(architecture.seed)
    for name, layer in model.model.named_modules():
        if isinstance(layer, torch.nn.Linear):
            layer.reset_parameters()  # torch's default, which only attention departs from
            if name.endswith("out_proj"):
                torch.nn.init.xavier_uniform_(layer.weight)
                layer.bias.zero_()
            elif name.endswith("_proj"):
                torch.nn.init.xavier_uniform_(layer.weight, gain=2**-0.5)
    embeddings = model.get_input_embeddings().weight
    embeddings.normal_(std=architecture.width**-0.5)
    embeddings[config.pad_token_id] = 0
    return model
