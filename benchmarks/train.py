"""Training speed and dev loss: our loop beside fairseq-train, from the same random weights.

Each gets one thread, and both run at once and are timed in CPU seconds, so that whatever else the
machine does falls on them alike. Loading, start-up and scoring dev are left out on both sides.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import psutil
import torch
from corpora import SHARED, four_domains, require
from reporting import Figure, report

from domainmt.errors import InputError
from domainmt.models.architecture import Architecture
from domainmt.models.backbone import Backbone
from domainmt.models.fairseq import read_weights
from domainmt.models.scratch import create_backbone
from domainmt.models.transformer import load_weights
from domainmt.training.examples import Examples
from domainmt.training.fairseq_trainer import require_fairseq, write_job
from domainmt.training.loop import train
from domainmt.training.pytorch import dev_loss
from domainmt.training.recipe import Recipe

# The published small model and recipe, with a vocabulary, batch and warm-up that fit the data.
ARCHITECTURE = Architecture(vocabulary=8000, width=160, feed_forward=320, heads=4)
RECIPE = Recipe(
    method="full",
    batch_tokens=1024,
    rate=5e-4,
    schedule="inverse-sqrt",
    warmup=0.25,
    label_smoothing=0.1,
    dropout=0.3,
    checks_per_epoch=1,
)


def ours(backbone: Backbone, examples: Examples, updates: int) -> tuple[float, torch.nn.Module]:
    """Target tokens a second, and the trained model."""
    times, no_dev = [], Examples.encode([], backbone.codec)
    trained = train(
        backbone,
        examples,
        no_dev,
        RECIPE,
        updates,
        on_check=lambda _: times.append(time.process_time()),
    )
    batches = islice(examples.endless_batches(RECIPE.batch_tokens, RECIPE.seed), updates)
    speed = sum(map(examples.target_tokens, batches)) / (times[-1] - times[0])
    return speed, trained.tuning.apply(backbone.load_model())


def fairseq(command: list[str]) -> tuple[float, float]:
    """Target tokens a second from its first update's end to its last's, and tokens an update."""
    times, tokens, output = [], [], []
    with psutil.Popen(
        [*command, "--cpu", "--save-interval=1000000"],  # it saves once, at the end
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        text=True,
    ) as process:
        for line in process.stdout:
            output.append(line)
            if figures := line.partition("| train_inner | ")[2]:
                times.append(sum(process.cpu_times()[:2]))
                tokens.append(float(json.loads(figures)["wpb"]))
        if process.wait():
            sys.exit("".join(output[-20:]))
    return sum(tokens[1:]) / (times[-1] - times[0]), sum(tokens) / len(tokens)


def measure(work: Path, data: Path, updates: int) -> list[Figure]:
    parts = four_domains(data, train=2500, dev=100, test=0)
    backbone = create_backbone(parts["train"], "en", "de", ARCHITECTURE, work / "backbone")
    require_fairseq(backbone, RECIPE)
    codec = backbone.codec
    examples, dev = (Examples.encode(parts[part], codec) for part in ("train", "dev"))
    command = write_job(backbone, examples, Examples.encode([], codec), RECIPE, updates, work)
    with ThreadPoolExecutor(1) as pool:
        peer = pool.submit(fairseq, command)
        speed, model = ours(backbone, examples, updates)
        peer_speed, peer_batch = peer.result()
    weights = read_weights(work / "checkpoints" / "checkpoint_last.pt")
    loss, peer_loss = (
        dev_loss(each, codec, dev, RECIPE)
        for each in (model, load_weights(backbone.load_model(), weights))
    )
    batches = islice(examples.endless_batches(RECIPE.batch_tokens, RECIPE.seed), updates)
    return [
        Figure(
            "target tokens an update, ours", sum(map(examples.target_tokens, batches)) / updates
        ),
        Figure("target tokens an update, fairseq", peer_batch),
        Figure("target tokens a CPU second, ours", speed),
        Figure("target tokens a CPU second, fairseq", peer_speed),
        Figure("speed, ours over fairseq's", speed / peer_speed, 1.3),
        Figure(f"dev loss after {updates} updates, ours", loss),
        Figure(f"dev loss after {updates} updates, fairseq", peer_loss),
        Figure("dev loss, fairseq's less ours", peer_loss - loss, 0),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--updates", type=int, default=120)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as work:
        try:
            report(measure(Path(work), require(arguments.data), arguments.updates), arguments.json)
        except InputError as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
