"""The settings of one training run."""

from dataclasses import dataclass, field
from typing import Literal

from domainmt.training.noise import Noise

BETAS = 0.9, 0.98  # Adam's
MAX_GRADIENT_NORM = 1.0


@dataclass(frozen=True)
class Recipe:
    """docs/params.md explains each setting."""

    method: Literal["lora", "full"] = "lora"
    rank: int = field(default=16, metadata={"ge": 1})
    scale: float = field(default=12, metadata={"gt": 0})
    epochs: float = field(default=1, metadata={"ge": 0})
    batch_tokens: int = field(default=512, metadata={"ge": 1})
    accumulate: int = field(default=1, metadata={"ge": 1})
    rate: float = field(default=2e-3, metadata={"gt": 0})
    schedule: Literal["linear", "inverse-sqrt", "plateau", "constant"] = "linear"
    warmup: float = field(default=0.1, metadata={"ge": 0})  # updates; under 1, a share of them
    label_smoothing: float = field(default=0.0, metadata={"ge": 0, "lt": 1})
    dropout: float | None = field(default=None, metadata={"ge": 0, "lt": 1})
    select_by: Literal["loss", "bleu"] = "loss"
    checks_per_epoch: int = field(default=2, metadata={"ge": 1})
    patience: int = field(default=5, metadata={"ge": 1})  # checks without a gain
    precision: Literal["auto", "float32", "bfloat16", "int8"] = "auto"
    seed: int = field(default=0, metadata={"ge": 0})


@dataclass(frozen=True)
class Pretraining(Recipe):
    """Continued denoising pretraining. With no epochs, a model is only fused."""

    noise: Noise = Noise()  # noqa: RUF009
    fuse_decoder: bool = False
