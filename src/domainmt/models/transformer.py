"""fairseq's Transformer as a Hugging Face model. Scratch and imported models are stored so.

Marian, Pegasus, BART and mBART differ only in where they normalise, and name their layers as
fairseq does. Given fairseq's positions as a stored table, one of them is exactly its model.
"""

import json
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from domainmt.models.adapters import Tensors

SPECIAL_TOKENS = ("<s>", "<pad>", "</s>", "<unk>")  # the start of every fairseq dictionary
_BOS, _PAD, _EOS = 0, 1, 2
FIRST_POSITION = 2  # fairseq counts on from its padding index
SIDES = ("encoder", "decoder")
_UNUSED_TOKEN_BIAS = -10.0
_OUTPUT = "decoder.output_projection.weight"


def make_config(family: str, source_tokens: int, target_tokens: int, **settings: Any) -> Any:
    """`settings` go by transformers' names. Only Marian can have two sizes of vocabulary."""
    sizes = {"vocab_size": max(source_tokens, target_tokens)}
    if family == "marian":
        sizes = {"vocab_size": source_tokens, "decoder_vocab_size": target_tokens}
    return transformers.AutoConfig.for_model(
        family,
        fairseq=True,
        bos_token_id=_BOS,
        pad_token_id=_PAD,
        eos_token_id=_EOS,
        decoder_start_token_id=_EOS,
        forced_eos_token_id=_EOS,
        **sizes,
        **settings,
    )


def make_tokenizer(pieces: Sequence[bytes], dictionaries: Sequence[Sequence[str]]) -> Any:
    """From the source's and the target's SentencePiece model and tokens."""
    with tempfile.TemporaryDirectory() as name:
        files = [Path(name, part) for part in ("src.spm", "tgt.spm", "src.json", "tgt.json")]
        for file, model in zip(files[:2], pieces, strict=True):
            file.write_bytes(model)
        for file, tokens in zip(files[2:], dictionaries, strict=True):
            file.write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
        separate = dictionaries[0] != dictionaries[1]
        return transformers.MarianTokenizer(
            *map(str, files[: 4 if separate else 3]),
            separate_vocabs=separate,
            bos_token=SPECIAL_TOKENS[_BOS],
        )


def dictionaries_of(tokenizer: Any) -> list[list[str]]:
    """The source's and the target's tokens, in the order of their ids."""
    target = tokenizer.target_encoder if tokenizer.separate_vocabs else tokenizer.encoder
    return [sorted(ids, key=ids.get) for ids in (tokenizer.encoder, target)]


def sinusoids(positions: int, width: int) -> torch.Tensor:
    """fairseq's table, (FIRST_POSITION + positions, width): all sines, then all cosines."""
    half = width // 2
    rates = torch.exp(torch.arange(half) * (-math.log(10000) / (half - 1)))
    angles = torch.outer(torch.arange(FIRST_POSITION + positions), rates)
    return torch.nn.functional.pad(torch.cat([angles.sin(), angles.cos()], 1), (0, width % 2))


def new_model(config: Any) -> Any:
    """With fairseq's sinusoids, and transformers' random weights."""
    model = transformers.AutoModelForSeq2SeqLM.from_config(config, dtype=torch.float32)
    for side in SIDES:
        table = getattr(model.model, side).embed_positions.weight.data
        table.copy_(sinusoids(config.max_position_embeddings, config.d_model)[-len(table) :])
    return keeping_positions(model).eval()


def keeping_positions(model: Any) -> Any:
    """Marian would leave its table out when it is saved, and make its own on loading."""
    model._keys_to_ignore_on_save = set()
    return model


def lost_positions(model: Any) -> bool:
    """Marian's own table starts at position 0, where every sine is 0."""
    table = model.get_encoder().embed_positions.weight
    return model.config.model_type == "marian" and not table[0, : table.shape[1] // 2].any()


@torch.no_grad()
def load_weights(model: Any, weights: Tensors) -> Any:
    """Copy in weights that have fairseq's names and shapes, and return the model."""
    positions = FIRST_POSITION + model.config.max_position_embeddings
    for name, weight in weights.items():
        own = model.lm_head.weight if name == _OUTPUT else model.model.get_parameter(name)
        if "embed_positions" in name:
            weight = weight[positions - len(own) : positions]
        own[: len(weight)] = weight
        if name == _OUTPUT:  # rows beyond the target's dictionary are less likely than padding
            own[len(weight) :] = weight[_PAD]
            model.final_logits_bias[:, len(weight) :] = _UNUSED_TOKEN_BIAS
        elif "embed_tokens" in name:
            own[len(weight) :] = 0
    # Untied, all but Marian keep one more table, which is unused and would stay random.
    model.get_input_embeddings().weight.copy_(model.get_encoder().embed_tokens.weight)
    return model


def fairseq_weights(model: Any, source_tokens: int, target_tokens: int) -> Tensors:
    """What `load_weights` takes. Sinusoids are left out, as fairseq does not store them."""
    weights = {_OUTPUT: model.lm_head.weight.detach()[:target_tokens]}
    positions = model.config.max_position_embeddings
    fixed = sinusoids(positions, model.config.d_model)
    for side, tokens in zip(SIDES, (source_tokens, target_tokens), strict=True):
        own = getattr(model.model, side).state_dict()
        own["embed_tokens.weight"] = own["embed_tokens.weight"][:tokens]
        table = own.pop("embed_positions.weight")
        if not torch.allclose(table[-positions:], fixed[-positions:], atol=1e-3):
            margins = (0, 0, len(fixed) - len(table), 0)
            own["embed_positions.weight"] = torch.nn.functional.pad(table, margins)
        weights |= {f"{side}.{name}": weight for name, weight in own.items()}
    return weights
