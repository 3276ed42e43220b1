"""Sizes that fit a corpus and a machine, and the time that the pipeline will then take."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from timeit import repeat
from typing import Any

import torch

from domainmt.compute import hardware
from domainmt.engines.choice import is_native
from domainmt.evaluation.systems import system_named, trained_as
from domainmt.models.architecture import Architecture
from domainmt.models.backbone import Backbone
from domainmt.pipeline.params import Params

_TRAINING_HOURS = {"cpu": 1.0, "cuda": 12.0}  # what a first run may spend on training
_HELD_OUT = {"cpu": (500, 1000), "cuda": (3000, 3000)}  # caps on dev and test
_MIN_TRAIN = 2000

# The pipeline's rates, as shares of a large matrix product's. Measured with t5-small on a CPU,
# where the native engine's product is in int8. A GPU's are a guess.
_TRAINING_EFFICIENCY = {"native": 0.55, "cpu": 0.6, "cuda": 0.1}
_DECODING_EFFICIENCY = {"native": 0.75, "cpu": 2.0, "cuda": 0.02}
_WITHOUT_VNNI = 1.5  # the product is slower there and the rest is not, so both shares are higher
_AUDITED = 0.15  # the cost of auditing and storing a pair, over that of training on it
_SECONDS_TO_START = 4  # for each stage
_STAGES = 14  # beside two for each system
_OUTSIDE_LAYER = 7.1e6  # weights, taking any outside encoder for one of XLM-R base's size
_TOKENS_A_WORD = 1.4  # for a vocabulary that is yet to be trained


@dataclass(frozen=True)
class Cost:
    """Seconds for one pair."""

    training: float
    decoding: float  # for each hypothesis in the beam
    outside: float = 0.0  # for each layer of an outside encoder


def measure_cost(backbone: Backbone, sources: list[str]) -> Cost:
    """From the model's size, the sentences' length, and this machine's speed."""
    import transformers

    with torch.device("meta"):
        weights = transformers.AutoModelForSeq2SeqLM.from_config(backbone.config).num_parameters()
    tokens = sum(map(len, backbone.codec.encode_source(sources))) / len(sources)
    return _cost(weights, tokens, native=is_native(backbone))


def scratch_cost(size: Architecture, sources: list[str]) -> Cost:
    attention, feed_forward = 4 * size.width**2, 2 * size.width * size.feed_forward
    weights = (
        size.encoder_layers * (attention + feed_forward)
        + size.decoder_layers * (2 * attention + feed_forward)
        + size.vocabulary * size.width
    )
    words = sum(len(source.split()) for source in sources) / len(sources)
    return _cost(weights, _TOKENS_A_WORD * words + 1, passes=3)


def _cost(weights: int, tokens: float, passes: int = 2, native: bool = False) -> Cost:
    """An update costs two forward `passes` with adapters, and three with all weights."""
    device, in_torch = hardware.device(), 2 * tokens / operations_a_second(int8=False)
    kind, a_weight = ("native", 2 * tokens / _native_rate()) if native else (device, in_torch)
    return Cost(
        passes * weights * a_weight / _TRAINING_EFFICIENCY[kind],
        weights * a_weight / _DECODING_EFFICIENCY[kind],
        _OUTSIDE_LAYER * in_torch / _TRAINING_EFFICIENCY[device],
    )


def _native_rate() -> float:
    from domainmt.engines.native.tiles import HAS_VNNI

    return operations_a_second(int8=True) * (1 if HAS_VNNI else _WITHOUT_VNNI)


def operations_a_second(int8: bool) -> float:
    """In a large matrix product on all cores: the native engine's in 8 bits, or torch's."""
    device = hardware.device()
    size, kind = (1024, torch.float32) if device == "cpu" else (4096, torch.float16)
    matrix = torch.ones(size, size, device=device, dtype=kind)
    if not int8:  # reading the result waits for a GPU
        return 2 * size**3 / min(repeat(lambda: float((matrix @ matrix)[0, 0]), number=1, repeat=8))
    from domainmt.engines.native.products import pack_linear, product

    ones, cores = matrix.numpy(), hardware.cores()
    multiply = partial(product, pack_linear(ones, ones[0], int8=True))
    with ThreadPoolExecutor(cores) as pool:
        times = repeat(lambda: list(pool.map(multiply, [ones] * cores)), number=1, repeat=20)
    return 2 * size**3 * cores / min(times)


def fit_sizes(pairs: int, cost: Cost | None, params: Params) -> dict[str, Any]:
    """Changes to params.yaml. Without a `cost`, the cap on training text stays as it is."""
    device = hardware.device()
    most_dev, most_test = _HELD_OUT[device]
    split: dict[str, Any] = {
        # Twice what the caps keep, as cleaning and overlap take some; a tenth of a small corpus.
        "dev_share": _rounded(min(0.1, 2 * most_dev / pairs)),
        "test_share": _rounded(min(0.1, 2 * most_test / pairs)),
        "max_dev": most_dev,
        "max_test": most_test,
    }
    if cost:
        affordable = _TRAINING_HOURS[device] * 3600 / (cost.training * _passes(params))
        split["max_train"] = (
            None if pairs <= affordable else max(_MIN_TRAIN, int(_rounded(affordable)))
        )
    changes = {"split": split}
    if device == "cuda":
        changes |= {stage: {"batch_tokens": 4096} for stage in ("baseline", "experts")}
    if pairs < 1000:
        changes["cluster"] = {"k": 2}
    return changes


def estimate_seconds(pairs: int, cost: Cost, params: Params) -> float:
    split = params.split
    train, dev, test = (
        min(share * pairs, cap or math.inf)
        for share, cap in (
            (1 - split.dev_share - split.test_share, split.max_train),
            (split.dev_share, split.max_dev),
            (split.test_share, split.max_test),
        )
    )
    systems = len(params.systems)
    checked = dev * (params.experts.checks_per_epoch + 1) / 2  # a check has no backward pass
    training = ((train + checked) * _passes(params) + _AUDITED * pairs) * cost.training
    steered = sum(system_named(name).memory for name in params.systems)  # each takes twice as long
    decoding = (dev + test) * (systems + steered) * params.decode.beam * cost.decoding
    outside = any(system_named(name).encoder == "outside" for name in params.systems)
    embedding = (train + dev + test) * outside * params.outside.layer * cost.outside
    return training + embedding + decoding + (_STAGES + 2 * systems) * _SECONDS_TO_START


def _passes(params: Params) -> float:
    own = {trained_as(name, params.systems) for name in params.systems}
    trained = sum(system_named(name).parts != "none" for name in own)
    return params.baseline.epochs + trained * params.experts.epochs


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
