"""Reading a transformers model into a `Network`."""

from typing import Any

import numpy as np
import torch
from numpy import ndarray

from domainmt.models.transformer import NORMS
from domainmt.translation.engines.native.layers import Linear, Norm, RectifiedLinear, copied
from domainmt.translation.engines.native.network import (
    Block,
    DecoderLayer,
    Function,
    Layer,
    Network,
    Stack,
)

_T5 = ("t5", "mt5")
FAMILIES = (*_T5, "m2m_100", *NORMS)


@torch.no_grad()
def read_network(model: Any, int8: bool) -> Network:
    read = _read_t5 if model.config.model_type in _T5 else _read_bart
    return read(model.get_encoder(), model.get_decoder(), model.config, int8)


def _joined(int8: bool, *layers: Any, first_scale: float = 1.0) -> Linear:
    """Layers that read the same inputs, as one."""
    weight = torch.cat([layer.weight for layer in layers])
    bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])
    for tensor in (weight,) if bias is None else (weight, bias):
        tensor[: layers[0].out_features] *= first_scale
    return Linear(weight, bias, int8)


def _activated(activation: Any, layer: Any, int8: bool, gated: bool = False) -> Function:
    """The second half of a feed-forward network."""
    if type(activation) is torch.nn.ReLU and not gated:
        return RectifiedLinear(layer, int8)
    linear = _joined(int8, layer)

    def apply(inputs: ndarray) -> ndarray:
        parts = torch.from_numpy(inputs).chunk(2 if gated else 1, 1)
        active = activation(parts[0])
        return linear((active * parts[1] if gated else active).contiguous().numpy())

    return apply


def _norm(layer: Any) -> Function:
    return Norm(layer) if layer else np.asarray


def _read_t5(encoder: Any, decoder: Any, config: Any, int8: bool) -> Network:
    def stack(side: Any) -> Stack:
        reach = config.relative_attention_max_distance  # beyond which the bias stays the same
        bias = side.block[0].layer[0].SelfAttention.compute_bias(reach + 1, 2 * reach + 1)
        last_norm = Norm(side.final_layer_norm)
        return Stack(config.d_kv, 1.0, None, copied(bias[0, :, reach]), _norm(None), last_norm)

    def layer(parts: Any) -> tuple[Block, Block]:
        own, dense = parts[0].SelfAttention, parts[-1].DenseReluDense
        into = [dense.wi_0, dense.wi_1] if config.is_gated_act else [dense.wi]
        out = _activated(dense.act, dense.wo, int8, config.is_gated_act)
        return (
            block(parts[0], _joined(int8, own.q, own.k, own.v), _joined(int8, own.o)),
            block(parts[-1], _joined(int8, *into), out),
        )

    def crossing(part: Any) -> tuple[Block, Linear]:
        cross = part.EncDecAttention
        queries, out = _joined(int8, cross.q), _joined(int8, cross.o)
        return block(part, queries, out), _joined(int8, cross.k, cross.v)

    def block(part: Any, into: Linear, out: Function) -> Block:
        return Block(Norm(part.layer_norm), True, into, out)

    return Network(
        stack(encoder),
        [Layer(*layer(each.layer)) for each in encoder.block],
        stack(decoder),
        [DecoderLayer(*layer(each.layer), *crossing(each.layer[1])) for each in decoder.block],
        config.d_model**-0.5 if getattr(config, "scale_decoder_outputs", False) else 1.0,
    )


def _read_bart(encoder: Any, decoder: Any, config: Any, int8: bool) -> Network:
    m2m = config.model_type == "m2m_100"
    norm_first = m2m or NORMS[config.model_type][0]

    def stack(side: Any, heads: int) -> Stack:
        table = side.embed_positions
        first = config.pad_token_id + 1 if m2m else getattr(table, "offset", 0)
        return Stack(
            config.d_model // heads,
            getattr(side, "embed_scale", 1.0),  # the others scale within `embed_tokens`
            copied((table.weights if m2m else table.weight)[first:]),
            np.zeros((heads, 1), np.float32),
            _norm(getattr(side, "layernorm_embedding", None)),
            _norm(getattr(side, "layer_norm", None)),
        )

    def attention(part: Any, norm: Any, *others: Any) -> Block:
        into = _joined(int8, part.q_proj, *others, first_scale=part.scaling)
        return Block(Norm(norm), norm_first, into, _joined(int8, part.out_proj))

    def layer(part: Any) -> tuple[Block, Block]:
        own, out = part.self_attn, _activated(part.activation_fn, part.fc2, int8)
        return (
            attention(own, part.self_attn_layer_norm, own.k_proj, own.v_proj),
            Block(Norm(part.final_layer_norm), norm_first, _joined(int8, part.fc1), out),
        )

    def crossing(part: Any) -> tuple[Block, Linear]:
        cross = part.encoder_attn
        source = _joined(int8, cross.k_proj, cross.v_proj)
        return attention(cross, part.encoder_attn_layer_norm), source

    return Network(
        stack(encoder, config.encoder_attention_heads),
        [Layer(*layer(each)) for each in encoder.layers],
        stack(decoder, config.decoder_attention_heads),
        [DecoderLayer(*layer(each), *crossing(each)) for each in decoder.layers],
        1.0,
    )
