"""A model of any supported family, as the parts that one step of decoding needs."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from domainmt.models.transformer import NORMS
from domainmt.translation.engines.native.attention import Attention, Cache
from domainmt.translation.engines.native.products import Function, Product

_T5 = ("t5", "mt5")
FAMILIES = (*_T5, "m2m_100", *NORMS)


@dataclass(frozen=True)
class Layer:
    norms: Sequence[Function]  # of self-attention, cross-attention and the feed-forward block
    own: Product  # queries, keys and values of self-attention
    own_out: Product
    cross: Product  # queries
    source: Product  # keys and values of cross-attention
    cross_out: Product
    feed_forward: Function


@dataclass(frozen=True)
class Network:
    """The decoder, without the tables that have a row for each token."""

    layers: Sequence[Layer]
    heads: int
    head_width: int
    norm_first: bool
    embedding_scale: float
    positions: Tensor | None  # (position, width), added to the embeddings
    bias: np.ndarray | None  # (heads, distance), added to self-attention's scores
    first_norm: Function
    last_norm: Function
    output_scale: float

    def step(
        self,
        cache: Cache,
        embeddings: Tensor,
        histories: Sequence[Sequence[int]],
        sources: Sequence[Sequence[int]],
    ) -> Tensor:
        """The states that predict each row's next token. A history ends in the slot to fill."""
        own, cross = Attention(cache, histories, self.bias), Attention(cache, sources)
        slots = torch.tensor([history[-1] for history in histories])
        inner = self.heads * self.head_width
        states = embeddings * self.embedding_scale
        if self.positions is not None:
            states += self.positions[[len(history) - 1 for history in histories]]
        states = self.first_norm(states)
        for number, layer in enumerate(self.layers):
            for block, norm in enumerate(layer.norms):
                inputs = norm(states) if self.norm_first else states
                if block == 0:
                    projected = layer.own(inputs)
                    cache.write(number, slots, projected[:, inner:])
                    states += layer.own_out(own(number, projected[:, :inner]))
                elif block == 1:
                    states += layer.cross_out(cross(number, layer.cross(inputs)))
                else:
                    states += layer.feed_forward(inputs)
                if not self.norm_first:
                    states = norm(states)
        return self.last_norm(states) * self.output_scale


@torch.no_grad()
def read_network(model: Any, positions: int, int8: bool) -> Network:
    read = _read_t5 if model.config.model_type in _T5 else _read_bart
    return read(model.get_decoder(), model.config, positions, int8)


@torch.no_grad()
def take_encoder(model: Any, int8: bool) -> Any:
    """The model's own encoder, hooks and all, with quicker linear layers. This spends the model."""
    encoder = model.get_encoder()
    for parent in list(encoder.modules()):
        _speed_up(parent, int8)
    # One tensor of a file that was mapped into memory would keep all of it there.
    for parameter in encoder.parameters():
        if parameter is not encoder.embed_tokens.weight:
            parameter.data = parameter.data.clone()
    return encoder


def _speed_up(parent: Any, int8: bool) -> None:
    """Swap a module's own linear layers. The one after a ReLU takes over the ReLU's work."""
    after_relu = None
    for activation, following in (("act", "wo"), ("activation_fn", "fc2")):
        if type(getattr(parent, activation, None)) is torch.nn.ReLU and not hasattr(parent, "wi_0"):
            setattr(parent, activation, torch.nn.Identity())
            after_relu = following
    for name, layer in parent.named_children():
        if type(layer) is torch.nn.Linear:
            setattr(parent, name, Product(layer.weight, layer.bias, int8, name == after_relu))


def _joined(int8: bool, *layers: Any, first_scale: float = 1.0) -> Product:
    """Layers that read the same inputs, as one."""
    weight = torch.cat([layer.weight for layer in layers])
    bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])
    for tensor in (weight,) if bias is None else (weight, bias):
        tensor[: layers[0].out_features] *= first_scale
    return Product(weight, bias, int8)


def _read_t5(decoder: Any, config: Any, positions: int, int8: bool) -> Network:
    def norm(original: Any) -> Function:
        own = torch.nn.RMSNorm(config.d_model, config.layer_norm_epsilon)
        own.weight.copy_(original.weight)
        return own

    def read(parts: Any) -> Layer:
        own, cross, dense = (
            parts[0].SelfAttention,
            parts[1].EncDecAttention,
            parts[2].DenseReluDense,
        )
        _speed_up(dense, int8)
        return Layer(
            [norm(part.layer_norm) for part in parts],
            _joined(int8, own.q, own.k, own.v),
            _joined(int8, own.o),
            _joined(int8, cross.q),
            _joined(int8, cross.k, cross.v),
            _joined(int8, cross.o),
            dense,
        )

    first = decoder.block[0].layer[0].SelfAttention
    bias = first.compute_bias(1, positions, None, positions - 1)[0, :, 0].flip(1)
    scaled = getattr(config, "scale_decoder_outputs", False)
    return Network(
        [read(block.layer) for block in decoder.block],
        config.num_heads,
        config.d_kv,
        norm_first=True,
        embedding_scale=1.0,
        positions=None,
        bias=bias.contiguous().numpy(),
        first_norm=torch.nn.Identity(),
        last_norm=norm(decoder.final_layer_norm),
        output_scale=config.d_model**-0.5 if scaled else 1.0,
    )


def _read_bart(decoder: Any, config: Any, positions: int, int8: bool) -> Network:
    heads = config.decoder_attention_heads
    scale = (config.d_model // heads) ** -0.5

    def read(layer: Any) -> Layer:
        own, cross = layer.self_attn, layer.encoder_attn
        norms = [layer.self_attn_layer_norm, layer.encoder_attn_layer_norm, layer.final_layer_norm]
        _speed_up(layer, int8)
        return Layer(
            deepcopy(norms),
            _joined(int8, own.q_proj, own.k_proj, own.v_proj, first_scale=scale),
            _joined(int8, own.out_proj),
            _joined(int8, cross.q_proj, first_scale=scale),
            _joined(int8, cross.k_proj, cross.v_proj),
            _joined(int8, cross.out_proj),
            torch.nn.Sequential(layer.fc1, layer.activation_fn, layer.fc2),
        )

    table = decoder.embed_positions
    if config.model_type == "m2m_100":
        rows, norm_first = table.weights[config.pad_token_id + 1 :], True
    else:
        rows, norm_first = table.weight[getattr(table, "offset", 0) :], NORMS[config.model_type][0]
    return Network(
        [read(layer) for layer in decoder.layers],
        heads,
        config.d_model // heads,
        norm_first,
        embedding_scale=config.d_model**0.5 if config.scale_embedding else 1.0,
        positions=rows[:positions].clone(),
        bias=None,
        first_norm=deepcopy(getattr(decoder, "layernorm_embedding", torch.nn.Identity())),
        last_norm=deepcopy(getattr(decoder, "layer_norm", torch.nn.Identity())),
        output_scale=1.0,
    )
