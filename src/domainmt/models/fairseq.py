"""A fairseq Transformer checkpoint as a backbone. fairseq itself is not needed."""

import copy
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from domainmt.errors import InputError
from domainmt.models.adapters import Tensors
from domainmt.models.dictionaries import read_tokenizer
from domainmt.models.families import NORMS
from domainmt.models.transformer import (
    FIRST_POSITION,
    SIDES,
    fairseq_weights,
    load_weights,
    make_config,
    new_model,
)
from domainmt.models.unpickling import plain, read_pickle
from domainmt.text.languages import language_of

# fairseq's names, and transformers'.
ACTIVATIONS = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_fast": "gelu_new",
    "gelu_accurate": "gelu_new",
    "swish": "swish",
    "tanh": "tanh",
    "linear": "linear",
}
_USUAL_NAMES = ("checkpoint_best.pt", "model.pt", "checkpoint_last.pt")
_MAX_POSITIONS = 1024
_UNSUPPORTED = (
    "adaptive_input",
    "adaptive_softmax_cutoff",
    "cross_self_attention",
    "no_cross_attention",
    "no_decoder_final_norm",
    "no_token_positional_embeddings",
)
# Version numbers, sinusoids, and the copies that the encoder keeps for its fast path.
_IGNORED = re.compile(
    r"\w+\.(version|embed_positions\.(_float_tensor|weights))|encoder\.layers\.\d+\.\w+_(weight|bias)"
)
_OLD_NORMS = {
    "encoder": ("self_attn_layer_norm", "final_layer_norm"),
    "decoder": ("self_attn_layer_norm", "encoder_attn_layer_norm", "final_layer_norm"),
}
_EMBEDDINGS = (
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    "decoder.output_projection.weight",
)


@dataclass(frozen=True)
class Checkpoint:
    file: Path
    config: Any
    tokenizer: Any
    weights: Tensors

    def load_model(self, changes: Mapping[str, Any]) -> Any:
        config = copy.deepcopy(self.config)
        config.update(changes)
        model = new_model(config)
        wanted = fairseq_weights(model, *(len(self.weights[name]) for name in _EMBEDDINGS[:2]))
        for name in sorted(wanted.keys() | self.weights.keys()):
            if name not in self.weights:
                raise _unsupported(f"it lacks the weight {name}", self.file)
            if name not in wanted and not re.fullmatch(r"\w+\.embed_positions\.weight", name):
                raise _unsupported(f"it has the extra weight {name}", self.file)
            if name in wanted and self.weights[name].shape != wanted[name].shape:
                raise _unsupported(f"its weight {name} has an unexpected shape", self.file)
        return load_weights(model, self.weights)


def find_checkpoint(location: str) -> Path | None:
    """The file, if `location` is a .pt file, or a folder with some and no Hugging Face model."""
    path = Path(location)
    if not path.is_dir():
        return path if path.suffix == ".pt" else None
    files = {file.name: file for file in sorted(path.glob("*.pt"))}
    if not files or (path / "config.json").exists():
        return None
    usual = [name for name in _USUAL_NAMES if name in files]
    if not usual and len(files) > 1:
        cause = f"it holds {len(files)} checkpoints, and no {_USUAL_NAMES[0]}"
        raise InputError(cause, f"Name one, such as {max(files.values())}.", file=path)
    return files[(usual or list(files))[0]]


def read_checkpoint(file: Path, src: str, tgt: str | None) -> Checkpoint:
    stored = read_pickle(file)
    settings, weights = _settings(stored, file), _weights(stored, file)
    # Unless fairseq-train was told the languages, it took them from the data and stored neither.
    others = (name.split(".")[1] for name in sorted(f.name for f in file.parent.glob("dict.*.txt")))
    trained = (
        str(settings.get("source_lang") or src),
        str(settings.get("target_lang") or tgt or next((o for o in others if o != src), src)),
    )
    for asked, own in zip((src, tgt), trained, strict=True):
        # Many a model is trained on "src" and "tgt", which say nothing.
        if asked and len(own) == 2 and language_of(own) not in (None, language_of(asked)):
            cause = f"it translates {trained[0]} to {trained[1]}"
            raise InputError(cause, "Change the languages, or the model.", file=file)
    sizes = [len(weights[name]) for name in _EMBEDDINGS[:2]]
    try:
        config = _config(settings, weights, file)
    except KeyError as error:
        cause = f"its architecture, {settings.get('arch')}, has no {error.args[0]}"
        raise _unsupported(cause, file) from None
    except (TypeError, ValueError) as error:
        raise _unsupported(f"its settings make no sense ({error})", file) from None
    return Checkpoint(file, config, read_tokenizer(file.parent, trained, sizes), weights)


def read_weights(file: Path) -> Tensors:
    return _weights(read_pickle(file), file)


def _settings(stored: Any, file: Path) -> dict[str, Any]:
    """The task's and the model's, by the names of fairseq-train's options."""

    def section(value: Any) -> dict[str, Any]:
        found = plain(value)
        return {key: plain(inner) for key, inner in found.items()} if type(found) is dict else {}

    top = stored if isinstance(stored, dict) else {}
    cfg = section(top.get("cfg"))
    task = section(cfg.get("task"))
    settings = section(cfg.get("model")) or section(top.get("args"))
    if not settings:
        raise InputError("it has neither 'cfg' nor 'args', so fairseq did not write it", file=file)
    for side in SIDES:  # a run that Hydra configured nests these
        settings |= {f"{side}_{key}": value for key, value in section(settings.get(side)).items()}
    settings |= {key: task[key] for key in ("source_lang", "target_lang") if task.get(key)}
    kind = task.get("_name") or settings.get("task") or "translation"
    if kind != "translation":
        raise _unsupported(f"it was trained for the task {kind}, not translation", file)
    for name in _UNSUPPORTED:
        if settings.get(name):
            raise _unsupported(f"it was trained with --{name.replace('_', '-')}", file)
    return settings


def _weights(stored: Any, file: Path) -> Tensors:
    """By the names of fairseq 0.12."""
    found = stored.get("model") if isinstance(stored, dict) else None
    weights: Tensors = {}
    for name, weight in found.items() if isinstance(found, dict) else ():
        if not isinstance(weight, torch.Tensor) or _IGNORED.fullmatch(str(name)):
            continue
        name = str(name).replace("decoder.embed_out", _EMBEDDINGS[2])
        for index, norm in enumerate(_OLD_NORMS.get(name.partition(".")[0], ())):
            name = name.replace(f".layer_norms.{index}.", f".{norm}.")
        attention, fused, kind = name.partition(".in_proj_")
        if fused:
            parts = zip("qkv", weight.chunk(3), strict=False)
            weights |= {f"{attention}.{letter}_proj.{kind}": part for letter, part in parts}
        else:
            weights[name] = weight
    for name in _EMBEDDINGS[:2]:
        if name not in weights or weights[name].dim() != 2:
            raise _unsupported(f"it lacks the weight {name}", file)
    weights.setdefault(_EMBEDDINGS[2], weights[_EMBEDDINGS[1]])
    return weights


def _config(settings: Mapping[str, Any], weights: Tensors, file: Path) -> Any:
    """Sizes are read from the weights, and only the rest from the settings."""
    source, target, output = (weights[name] for name in _EMBEDDINGS)
    width = source.shape[1]
    if target.shape[1] != width:
        raise _unsupported("its encoder and decoder differ in width", file)
    pre_norm = {bool(settings.get(f"{side}_normalize_before")) for side in SIDES}
    if len(pre_norm) > 1:
        raise _unsupported("only one of its encoder and decoder has --normalize-before", file)
    activation = str(settings.get("activation_fn") or "relu")
    if activation not in ACTIVATIONS:
        raise _unsupported(f"it was trained with --activation-fn {activation}", file)

    own: dict[str, Any] = {}
    for side in SIDES:
        layer = re.compile(rf"{side}\.layers\.\d+\.fc1\.weight")
        heads = settings[f"{side}_attention_heads"]
        if not isinstance(heads, int) or heads < 1 or width % heads:
            raise _unsupported(f"its {side} has {heads} heads for a width of {width}", file)
        own[f"{side}_layers"] = sum(1 for name in weights if layer.fullmatch(name))
        own[f"{side}_ffn_dim"] = len(weights[f"{side}.layers.0.fc1.weight"])
        own[f"{side}_attention_heads"] = heads
    for name in ("dropout", "attention_dropout", "activation_dropout"):
        own[name] = float(settings.get(name) or 0)
    own["activation_dropout"] = own["activation_dropout"] or float(
        settings.get("relu_dropout") or 0
    )
    learned = [len(weights[name]) - FIRST_POSITION for name in weights if "embed_positions" in name]

    norms = pre_norm.pop(), "encoder.layernorm_embedding.weight" in weights
    family = next(name for name in NORMS if NORMS[name] == norms)
    tied = torch.equal(target, output)
    shared = tied and torch.equal(source, target)
    if family == "marian":  # the others tie all three embeddings or none
        own["share_encoder_decoder_embeddings"] = shared
    return make_config(
        family,
        len(source),
        len(target),
        d_model=width,
        max_position_embeddings=min([_MAX_POSITIONS, *learned]),
        activation_function=ACTIVATIONS[activation],
        scale_embedding=not settings.get("no_scale_embedding"),
        tie_word_embeddings=tied if family == "marian" else shared,
        **own,
    )


def _unsupported(cause: str, file: Path) -> InputError:
    remedy = "Only fairseq's own Transformer for one language pair can be the backbone."
    return InputError(cause, remedy, file=file)
