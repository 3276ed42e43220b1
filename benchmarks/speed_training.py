"""Training an expert: the default recipe beside Seq2SeqTrainer's full fine-tuning.

Both start from t5-small and make one pass over the same tokens of medical text, on the same cores.
Seq2SeqTrainer keeps its defaults but for the rate. Loading and scoring are timed for neither.
"""

import argparse
import re
import sys
import tempfile
import time
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from corpora import SHARED, require, short_pairs
from pipelines import T5
from reporting import Figure, report

from domainmt.compute import hardware
from domainmt.engines.pytorch import TorchEngine
from domainmt.models.backbone import Backbone
from domainmt.pipeline.params import load_params
from domainmt.project.sizing import operations_a_second
from domainmt.training.budget import total_updates
from domainmt.training.examples import Examples
from domainmt.training.loop import train
from domainmt.training.recipe import Recipe
from domainmt.training.validation import greedy_bleu

PARAMS = Path(__file__).resolve().parents[1] / "params.yaml"
PAIRS, DEV = 640, 300
PEER_RATE = 3e-4  # usual for T5, which learns slowly at the trainer's default of 5e-5


def ours(backbone: Backbone, examples: Examples) -> tuple[float, Any]:
    """Seconds, and the trained model."""
    recipe, times = replace(load_params(PARAMS).experts, epochs=1), []
    no_dev, updates = Examples.encode([], backbone.codec), total_updates(examples, recipe)
    trained = train(
        backbone,
        examples,
        no_dev,
        recipe,
        updates,
        on_check=lambda _: times.append(time.perf_counter()),
    )
    return times[-1] - times[0], trained.tuning.apply(backbone.load_model())


def products(backbone: Backbone, examples: Examples) -> int:
    """The multiplications by frozen weights in one pass: forwards, and but for the last, back."""
    sources, targets = np.diff(examples.bounds).sum(0).tolist()
    count = targets * backbone.weights()["shared.weight"].size
    for name, weight in backbone.weights().items():
        if ".block." in name and weight.ndim == 2 and "relative" not in name:
            of_source = name.startswith("encoder") or re.search(r"EncDecAttention\.[kv]", name)
            count += 2 * weight.size * (sources if of_source else targets)
    return count


def full_rate(backbone: Backbone, examples: Examples) -> float:
    """Target tokens a second when our loop trains every weight, as the published recipe does."""
    recipe, times = Recipe(method="full", batch_tokens=2048, rate=1e-4, label_smoothing=0.1), []
    no_dev = Examples.encode([], backbone.codec)
    batches = examples.batches(recipe.batch_tokens)
    train(
        backbone,
        examples,
        no_dev,
        recipe,
        len(batches),
        on_check=lambda _: times.append(time.perf_counter()),
    )
    return sum(map(examples.target_tokens, batches)) / (times[-1] - times[0])


def theirs(backbone: Backbone, examples: Examples, rate: float) -> tuple[float, Any]:
    model, sides = backbone.load_model(), examples.pairs()
    with tempfile.TemporaryDirectory() as work, redirect_stdout(sys.stderr):
        arguments = transformers.Seq2SeqTrainingArguments(
            work, num_train_epochs=1, learning_rate=rate, save_strategy="no", report_to="none"
        )
        trainer = transformers.Seq2SeqTrainer(
            model,
            arguments,
            data_collator=transformers.DataCollatorForSeq2Seq(backbone.tokenizer, model),
            train_dataset=[{"input_ids": source, "labels": target} for source, target in sides],
        )
        return trainer.train().metrics["train_runtime"], model.eval()


def measure(
    data: Path, pairs: int = PAIRS, dev: int = DEV, rate: float = PEER_RATE
) -> list[Figure]:
    torch.set_num_threads(hardware.cores())
    folder, backbone = data / "five-domains" / "medical", Backbone(T5, "en", "de")
    text = short_pairs([folder / "train.en", folder / "train.de"], "medical")
    held, examples = (Examples.encode(islice(text, size), backbone.codec) for size in (dev, pairs))
    # The peer goes first, as our loop changes how the process keeps freed memory.
    peer_seconds, peer_model = theirs(backbone, examples, rate)
    seconds, model = ours(backbone, examples)
    rate = 2 * products(backbone, examples) / seconds
    shares = [100 * rate / operations_a_second(int8) for int8 in (True, False)]
    full = full_rate(backbone, examples.where(np.arange(pairs) % 2 == 0))
    before, bleu, peer_bleu = (
        greedy_bleu(TorchEngine(one.to(hardware.device()), backbone.codec), backbone, held)
        for one in (backbone.load_model(), model, peer_model)
    )
    return [
        Figure("training, pairs a second, ours", len(examples) / seconds),
        Figure("training, pairs a second, Seq2SeqTrainer", len(examples) / peer_seconds),
        Figure("training, speed over Seq2SeqTrainer's", peer_seconds / seconds, 9.2),
        Figure("training, % of a large product's rate in 8 bits", shares[0]),
        Figure("training, % of a large product's rate in float32", shares[1]),
        Figure("training, dev BLEU before", before),
        Figure("training, dev BLEU, ours", bleu),
        Figure("training, dev BLEU, Seq2SeqTrainer", peer_bleu),
        Figure("training, dev BLEU, ours less Seq2SeqTrainer's", bleu - peer_bleu, 0),
        Figure("training all weights, target tokens a second, ours", full),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--pairs", type=int, default=PAIRS)
    parser.add_argument("--dev", type=int, default=DEV)
    parser.add_argument("--rate", type=float, default=PEER_RATE, help="Seq2SeqTrainer's")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    figures = measure(require(arguments.data), arguments.pairs, arguments.dev, arguments.rate)
    report(figures, arguments.json)


if __name__ == "__main__":
    main()
