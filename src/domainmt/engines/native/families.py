"""Where each family of models keeps the parts of its encoder and its decoder."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy import float32, ndarray

from domainmt.engines.native.layers import NO_NORM, Kind, Norm, Stack
from domainmt.models.families import NORMS, is_fairseq
from domainmt.models.weights import Weights

Side = Literal["encoder", "decoder"]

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
_LAYER_NORM_EPSILON = 1e-5  # torch's default


class Joined(NamedTuple):
    """Linear layers of one size that read the same inputs, and are run as one."""

    names: tuple[str, ...]
    first_scale: float = 1.0  # of the first one's outputs

    def read(self, weights: Weights) -> tuple[ndarray, ndarray]:
        """The weight, which is (outputs, inputs), and the bias."""
        weight = np.concatenate([weights[f"{name}.weight"] for name in self.names])
        size = len(weight) // len(self.names)
        bias = np.concatenate([bias_of(weights, f"{name}.bias", size) for name in self.names])
        if self.first_scale != 1:
            weight[:size] *= self.first_scale
            bias[:size] *= self.first_scale
        return weight, bias


class Plan(NamedTuple):
    """A `Block`, with the names of its linear layers in place of their weights."""

    kind: Kind
    norm: Norm
    norm_first: bool
    into: Joined
    out: Joined
    source: Joined | None = None
    gated: bool = False

    @property
    def rectifies(self) -> bool:
        return self.kind == Kind.RELU and not self.gated


def unknown_part(settings: Any) -> str | None:
    """What keeps a model from being read."""
    if settings.model_type not in _FAMILIES:
        return f"{settings.model_type} models"
    return None if (name := _activation(settings)) in _ACTIVATIONS else f"the activation {name}"


def read_side(settings: Any, weights: Weights, side: Side) -> tuple[Stack, list[Plan]]:
    return (_read_t5 if settings.model_type in _T5 else _read_bart)(settings, weights, side)


def bias_of(weights: Weights, name: str, size: int) -> ndarray:
    """Zeros if there is none."""
    return weights[name].flatten() if name in weights else np.zeros(size, float32)


def _activation(settings: Any) -> str:
    is_t5 = settings.model_type in _T5
    return str(settings.dense_act_fn if is_t5 else settings.activation_function)


def _joined(part: str, *layers: str, first_scale: float = 1.0) -> Joined:
    return Joined(tuple(f"{part}.{layer}" for layer in layers), first_scale)


def _norm(weights: Weights, epsilon: float, centre: bool, name: str, scale: float = 1.0) -> Norm:
    gain = weights[f"{name}.weight"]
    shift = bias_of(weights, f"{name}.bias", len(gain))
    return Norm(gain * scale, shift * scale, float(epsilon), centre)


def _read_t5(settings: Any, weights: Weights, side: Side) -> tuple[Stack, list[Plan]]:
    norm, decodes = partial(_norm, weights, settings.layer_norm_epsilon, False), side == "decoder"

    def plans(layer: str) -> Iterator[Plan]:
        def plan(kind: Kind, place: int, name: str, into: list[str], out: str) -> Plan:
            part, own = f"{layer}.{place}.{name}", norm(f"{layer}.{place}.layer_norm")
            return Plan(kind, own, True, _joined(part, *into), _joined(part, out))

        yield plan(Kind.SELF_ATTENTION, 0, "SelfAttention", ["q", "k", "v"], "o")
        if decodes:
            cross = plan(Kind.CROSS_ATTENTION, 1, "EncDecAttention", ["q"], "o")
            yield cross._replace(source=_joined(f"{layer}.1.EncDecAttention", "k", "v"))
        kind, gated = _ACTIVATIONS[_activation(settings)], settings.is_gated_act
        into = ["wi_0", "wi_1"] if gated else ["wi"]
        yield plan(kind, 1 + decodes, "DenseReluDense", into, "wo")._replace(gated=gated)

    by_bucket = weights[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    buckets = _buckets(settings.relative_attention_max_distance, len(by_bucket), decodes)
    scaled = decodes and getattr(settings, "scale_decoder_outputs", False)
    last_norm = norm(f"{side}.final_layer_norm", settings.d_model**-0.5 if scaled else 1.0)
    bias, no_positions = by_bucket[buckets].T.copy(), np.empty((0, 0), float32)
    layers = range(settings.num_decoder_layers if decodes else settings.num_layers)
    stack = Stack(settings.d_kv, 1.0, no_positions, bias, NO_NORM, last_norm)
    return stack, [plan for n in layers for plan in plans(f"{side}.block.{n}.layer")]


def _buckets(reach: int, count: int, backwards_only: bool) -> ndarray:
    """T5's for each offset up to `reach`: one for each small distance, and then ever wider ones."""
    offsets = np.arange(-reach, reach + 1)
    count, distances = (count, (-offsets).clip(0)) if backwards_only else (count // 2, abs(offsets))
    small = count // 2
    shares = np.log(distances.clip(small) / small) / math.log(reach / small)
    wide = (small + (shares * (count - small) + 1e-6).astype(int)).clip(max=count - 1)
    ahead = 0 if backwards_only else count * (offsets > 0)
    return np.asarray(np.where(distances < small, distances, wide) + ahead)


def _read_bart(settings: Any, weights: Weights, side: Side) -> tuple[Stack, list[Plan]]:
    norm, root = partial(_norm, weights, _LAYER_NORM_EPSILON, True), f"model.{side}"
    norm_first, norms_embeddings = NORMS.get(settings.model_type, (True, False))
    heads, width = getattr(settings, f"{side}_attention_heads"), settings.d_model

    def attention(kind: Kind, part: str, *others: str) -> Plan:
        into = _joined(part, "q_proj", *others, first_scale=(width // heads) ** -0.5)
        return Plan(kind, norm(f"{part}_layer_norm"), norm_first, into, _joined(part, "out_proj"))

    def plans(layer: str) -> Iterator[Plan]:
        yield attention(Kind.SELF_ATTENTION, f"{layer}.self_attn", "k_proj", "v_proj")
        if side == "decoder":
            cross = attention(Kind.CROSS_ATTENTION, f"{layer}.encoder_attn")
            yield cross._replace(source=_joined(f"{layer}.encoder_attn", "k_proj", "v_proj"))
        kind, own = _ACTIVATIONS[_activation(settings)], norm(f"{layer}.final_layer_norm")
        yield Plan(kind, own, norm_first, _joined(layer, "fc1"), _joined(layer, "fc2"))

    stack = Stack(
        width // heads,
        math.sqrt(width) if settings.scale_embedding else 1.0,
        _positions(settings, weights, f"{root}.embed_positions.weight"),
        np.zeros((heads, 1), float32),
        norm(f"{root}.layernorm_embedding") if norms_embeddings else NO_NORM,
        norm(f"{root}.layer_norm") if norm_first else NO_NORM,
    )
    layers = range(getattr(settings, f"{side}_layers"))
    return stack, [plan for n in layers for plan in plans(f"{root}.layers.{n}")]


def _positions(settings: Any, weights: Weights, name: str) -> ndarray:
    """(positions, width). Marian and M2M-100 do not store their sinusoids."""
    count, m2m = settings.max_position_embeddings, settings.model_type == "m2m_100"
    if name in weights or is_fairseq(settings) or settings.model_type in ("bart", "mbart"):
        return weights[name][-count:].copy()  # BART's has two rows before them
    half, first = settings.d_model // 2, settings.pad_token_id + 1 if m2m else 0
    angles = np.outer(first + np.arange(count), 10000.0 ** (-np.arange(half) / (half - m2m)))
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(float32)
