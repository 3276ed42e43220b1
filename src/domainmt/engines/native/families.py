"""Reading a transformers model into an `Encoder` and a `Decoder`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from domainmt.engines.native.layers import Block, Kind, Norm, Stack
from domainmt.engines.native.network import Decoder, Encoder
from domainmt.engines.native.products import Linear, copied, pack_linear, pack_rectified
from domainmt.models.transformer import NORMS

_T5 = ("t5", "mt5")
_FAMILIES = (*_T5, "m2m_100", *NORMS)
_ACTIVATIONS = {
    "relu": Kind.RELU,
    **dict.fromkeys(("silu", "swish"), Kind.SILU),
    **dict.fromkeys(("gelu", "gelu_python"), Kind.GELU),
    **dict.fromkeys(
        ("gelu_new", "gelu_fast", "gelu_accurate", "gelu_pytorch_tanh"), Kind.GELU_BY_TANH
    ),
}
_NO_NORM = Norm(copied(None), copied(None), 0.0, False)


def unknown_part(config: Any) -> str | None:
    """What keeps a model from being read."""
    if config.model_type not in _FAMILIES:
        return f"{config.model_type} models"
    return None if (name := _activation(config)) in _ACTIVATIONS else f"the activation {name}"


def read_encoder(side: Any, config: Any, int8: bool, *, last_norm: bool = True) -> Encoder:
    stack, blocks = _read(side, config, int8)
    stack = stack if last_norm else stack._replace(last_norm=_NO_NORM)
    return Encoder(side.embed_tokens, stack, blocks)


def read_decoder(side: Any, config: Any, int8: bool) -> Decoder:
    return Decoder(side.embed_tokens, *_read(side, config, int8))


@torch.no_grad()
def _read(side: Any, config: Any, int8: bool) -> tuple[Stack, list[Block]]:
    return (_read_t5 if config.model_type in _T5 else _read_bart)(side, config, int8)


def _activation(config: Any) -> str:
    return str(config.dense_act_fn if config.model_type in _T5 else config.activation_function)


def _joined(int8: bool, *layers: Any, first_scale: float = 1.0) -> Linear:
    """Layers that read the same inputs, as one."""
    weight = torch.cat([layer.weight for layer in layers])
    bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])
    for tensor in (weight,) if bias is None else (weight, bias):
        tensor[: layers[0].out_features] *= first_scale
    return pack_linear(weight, bias, int8)


def _feed_forward(
    config: Any, norm: Norm, norm_first: bool, into: list[Any], out: Any, int8: bool
) -> Block:
    kind, gated = _ACTIVATIONS[_activation(config)], len(into) > 1
    block = Block(kind, norm, norm_first, _joined(int8, *into), gated=gated)
    if int8 and kind == Kind.RELU and not gated:
        return block._replace(rectified=pack_rectified(out.weight, out.bias))
    return block._replace(out=_joined(int8, out))


def _norm(layer: Any, scale: float = 1.0) -> Norm:
    """Of torch's LayerNorm, or of T5's."""
    if layer is None:
        return _NO_NORM
    centre = isinstance(layer, torch.nn.LayerNorm)
    epsilon = float(layer.eps if centre else layer.variance_epsilon)
    shift = copied(getattr(layer, "bias", None), len(layer.weight))
    return Norm(copied(layer.weight) * scale, shift * scale, epsilon, centre)


def _read_t5(side: Any, config: Any, int8: bool) -> tuple[Stack, list[Block]]:
    def block(part: Any) -> Block:
        norm = _norm(part.layer_norm)
        if own := getattr(part, "SelfAttention", None):
            into = _joined(int8, own.q, own.k, own.v)
            return Block(Kind.SELF_ATTENTION, norm, True, into, _joined(int8, own.o))
        if cross := getattr(part, "EncDecAttention", None):
            into, out = _joined(int8, cross.q), _joined(int8, cross.o)
            source = _joined(int8, cross.k, cross.v)
            return Block(Kind.CROSS_ATTENTION, norm, True, into, out, source=source)
        dense = part.DenseReluDense
        layers = [dense.wi_0, dense.wi_1] if config.is_gated_act else [dense.wi]
        return _feed_forward(config, norm, True, layers, dense.wo, int8)

    reach = config.relative_attention_max_distance  # beyond which the bias stays the same
    bias = side.block[0].layer[0].SelfAttention.compute_bias(reach + 1, 2 * reach + 1)
    scaled = side.is_decoder and getattr(config, "scale_decoder_outputs", False)
    last_norm = _norm(side.final_layer_norm, config.d_model**-0.5 if scaled else 1.0)
    no_positions = np.empty((0, 0), np.float32)
    stack = Stack(config.d_kv, 1.0, no_positions, copied(bias[0, :, reach]), _NO_NORM, last_norm)
    return stack, [block(part) for layer in side.block for part in layer.layer]


def _read_bart(side: Any, config: Any, int8: bool) -> tuple[Stack, list[Block]]:
    m2m = config.model_type == "m2m_100"
    norm_first = m2m or NORMS[config.model_type][0]

    def attention(kind: Kind, part: Any, norm: Any, *others: Any) -> Block:
        into = _joined(int8, part.q_proj, *others, first_scale=part.scaling)
        return Block(kind, _norm(norm), norm_first, into, _joined(int8, part.out_proj))

    def blocks(layer: Any) -> Iterator[Block]:
        own, norm = layer.self_attn, layer.self_attn_layer_norm
        yield attention(Kind.SELF_ATTENTION, own, norm, own.k_proj, own.v_proj)
        if cross := getattr(layer, "encoder_attn", None):
            block = attention(Kind.CROSS_ATTENTION, cross, layer.encoder_attn_layer_norm)
            yield block._replace(source=_joined(int8, cross.k_proj, cross.v_proj))
        norm = _norm(layer.final_layer_norm)
        yield _feed_forward(config, norm, norm_first, [layer.fc1], layer.fc2, int8)

    table, heads = side.embed_positions, side.layers[0].self_attn.num_heads
    first = config.pad_token_id + 1 if m2m else getattr(table, "offset", 0)
    stack = Stack(
        config.d_model // heads,
        getattr(side, "embed_scale", 1.0),
        copied((table.weights if m2m else table.weight)[first:]),
        np.zeros((heads, 1), np.float32),
        _norm(getattr(side, "layernorm_embedding", None)),
        _norm(getattr(side, "layer_norm", None)),
    )
    return stack, [block for layer in side.layers for block in blocks(layer)]
