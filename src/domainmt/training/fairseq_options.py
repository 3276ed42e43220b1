"""A recipe and a model as the options of fairseq-train."""

import math
from typing import Any

from domainmt.compute import hardware
from domainmt.errors import InputError
from domainmt.models.adapters import Tensors
from domainmt.models.fairseq import ACTIVATIONS
from domainmt.models.families import NORMS, is_fairseq
from domainmt.models.transformer import SIDES
from domainmt.training.recipe import BETAS, MAX_GRADIENT_NORM, Recipe
from domainmt.training.schedules import PLATEAU_CHECKS, warmup_updates

Options = dict[str, Any]  # true and false stand for a switch that is given or left out

_NEVER = 10**9


def check_supported(config: Any, recipe: Recipe) -> None:
    refusals = [
        (
            not is_fairseq(config),
            f"train a Hugging Face {config.model_type} model",
            "backbone.name to scratch or a fairseq checkpoint",
        ),
        (recipe.method == "lora", "train LoRA adapters", "baseline.method to full"),
        (
            recipe.precision in ("bfloat16", "int8"),
            f"train in {recipe.precision}",
            "baseline.precision to auto",
        ),
        (
            recipe.schedule == "plateau" and recipe.checks_per_epoch > 1,
            "look for a plateau more than once an epoch",
            "baseline.checks_per_epoch to 1",
        ),
    ]
    for refused, action, change in refusals:
        if refused:
            remedy = f"Set {change}, or baseline.trainer to domainmt."
            raise InputError(f"fairseq cannot {action}", remedy)


def model_options(model: Any, weights: Tensors) -> Options:
    config, output = model.config, model.get_output_embeddings().weight
    pre_norm, embedding_norm = NORMS[config.model_type]
    activations = {own: name for name, own in ACTIVATIONS.items()}
    options = {
        "arch": "transformer",
        "activation-fn": activations[config.activation_function],
        "layernorm-embedding": embedding_norm,
        "no-scale-embedding": not config.scale_embedding,
        "share-all-embeddings": model.get_encoder().embed_tokens.weight is output,
        "share-decoder-input-output-embed": model.get_decoder().embed_tokens.weight is output,
        "max-source-positions": config.max_position_embeddings,
        "max-target-positions": config.max_position_embeddings,
        "dropout": config.dropout,
        "attention-dropout": config.attention_dropout,
        "activation-dropout": config.activation_dropout,
    }
    for side in SIDES:
        options |= {
            f"{side}-layers": getattr(config, f"{side}_layers"),
            f"{side}-embed-dim": config.d_model,
            f"{side}-ffn-embed-dim": getattr(config, f"{side}_ffn_dim"),
            f"{side}-attention-heads": getattr(config, f"{side}_attention_heads"),
            f"{side}-normalize-before": pre_norm,
            f"{side}-learned-pos": f"{side}.embed_positions.weight" in weights,
        }
    return options


def recipe_options(recipe: Recipe, updates: int, target_tokens: int) -> Options:
    schedule = {
        "linear": {"lr-scheduler": "polynomial_decay", "total-num-update": updates},
        "inverse-sqrt": {"lr-scheduler": "inverse_sqrt"},
        "constant": {"lr-scheduler": "fixed"},
        "plateau": {
            "lr-scheduler": "reduce_lr_on_plateau",
            "lr-shrink": 0.5,
            "lr-patience": PLATEAU_CHECKS - 1,
            "lr-threshold": 0,
        },
    }
    return {
        "optimizer": "adam",
        "adam-betas": str(BETAS),
        "clip-norm": MAX_GRADIENT_NORM,
        "lr": recipe.rate,
        "warmup-updates": warmup_updates(recipe, updates),
        **schedule[recipe.schedule],  # type: ignore[dict-item]
        "criterion": "label_smoothed_cross_entropy",
        # fairseq spreads it over the wrong tokens only. This makes its loss the same as ours.
        "label-smoothing": recipe.label_smoothing * (target_tokens - 1) / target_tokens,
        "max-update": updates,
        "max-tokens": recipe.batch_tokens,
        "required-batch-size-multiple": 1,
        "update-freq": recipe.accumulate,
        "fp16": recipe.precision == "auto" and hardware.device() == "cuda",
        "seed": recipe.seed,
    }


def checking_options(recipe: Recipe, updates: int, has_dev: bool) -> Options:
    """When to score dev and save, and which checkpoint is the best."""
    options: Options = {"patience": recipe.patience, "no-epoch-checkpoints": True}
    if recipe.checks_per_epoch > 1:
        checks = max(1, math.ceil(recipe.epochs * recipe.checks_per_epoch))
        interval = math.ceil(updates / checks)
        options |= {"validate-interval": _NEVER, "validate-interval-updates": interval}
        options |= {"save-interval": _NEVER, "save-interval-updates": interval}
        options["keep-interval-updates"] = 1
    if not has_dev:
        options |= {"disable-validation": True, "valid-subset": "train"}
    elif recipe.select_by == "bleu":
        options |= {
            "eval-bleu": True,
            "eval-bleu-args": '{"beam": 1, "max_len_a": 3, "max_len_b": 16}',
            "eval-bleu-remove-bpe": "sentencepiece",
            "best-checkpoint-metric": "bleu",
            "maximize-best-checkpoint-metric": True,
        }
    return options


def command_line(options: Options) -> list[str]:
    return [
        f"--{name}" if value is True else f"--{name}={value}"
        for name, value in options.items()
        if value is not False
    ]
