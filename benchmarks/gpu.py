"""Training, embedding and decoding on one GPU, beside plain transformers on the same weights.

It needs no dvc, mlflow, ctranslate2 or network: the model is a Transformer-base with random weights
and the text is made up. Such a model ends no translation, so both sides search every sentence to
its length limit. Both use bfloat16 where the GPU has it. Each rate is taken after a warm-up.
"""

import argparse
import string
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from reporting import Figure, report

from domainmt.compute import hardware
from domainmt.domains.embedding import Embedder
from domainmt.engines.base import Search, output_limit
from domainmt.engines.pytorch import TorchEngine
from domainmt.models.architecture import Architecture
from domainmt.models.backbone import Backbone
from domainmt.models.padding import pad_rows
from domainmt.models.scratch import create_backbone
from domainmt.text.pair import Pair
from domainmt.training.examples import Examples
from domainmt.training.loop import train
from domainmt.training.recipe import Recipe

BEAM = 5
PEER_BATCH = 32
DEVICE = hardware.device()


@dataclass(frozen=True)
class Size:
    architecture: Architecture
    pairs: int
    words: int  # in a sentence, on average
    batch_tokens: int
    updates: int  # timed, after a fifth as many that are not
    embedded: int
    decoded: int
    matrix: int  # the side of the product that finds the peak


BASE = Size(Architecture(), 100_000, 18, 15_000, 100, 50_000, 1000, 8192)
TINY = Size(Architecture(200, 2, 2, 32, 64, 2), 200, 3, 256, 5, 64, 8, 128)


def made_up(size: Size) -> list[Pair]:
    """Words of random letters, with the frequencies of Zipf's law."""
    rng, letters = np.random.default_rng(0), list(string.ascii_lowercase)
    count = 2 * size.architecture.vocabulary
    lexicon = np.array(["".join(rng.choice(letters, rng.integers(3, 9))) for _ in range(count)])
    shares = 1 / np.arange(1, count + 1)
    lengths = 1 + rng.gamma(4, size.words / 4, size.pairs).astype(int).repeat(2)
    words = rng.choice(lexicon, lengths.sum(), p=shares / shares.sum())
    lines = [" ".join(line) for line in np.split(words, lengths.cumsum()[:-1])]
    return [Pair(src, tgt) for src, tgt in zip(lines[::2], lines[1::2], strict=True)]


def now() -> float:
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def rate(work: Callable[[Sequence], object], items: Sequence) -> float:
    work(items[: len(items) // 5])
    started = now()
    work(items)
    return len(items) / (now() - started)


def autocast() -> torch.autocast:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=hardware.has_bfloat16())


def plain_model(backbone: Backbone) -> torch.nn.Module:
    return backbone.load_model().to(DEVICE, torch.bfloat16 if hardware.has_bfloat16() else None)


def measured_peak(side: int) -> float:
    kind = torch.bfloat16 if hardware.has_bfloat16() else None
    matrix = torch.randn(side, side, device=DEVICE, dtype=kind)
    return (
        2 * side**3 * rate(lambda times: [(matrix @ matrix)[0, 0].item() for _ in times], range(50))
    )


def training_flops(shape: Architecture, vocabulary: int, lengths: np.ndarray) -> float:
    """Of the forward and backward passes over real tokens. `lengths` is (pairs, 2)."""
    (source, target), width = lengths.T.astype(float), shape.width
    layer = 4 * width**2 + 2 * width * shape.feed_forward
    encoder = source * layer + 2 * width * source**2
    decoder = target * layer + 2 * width**2 * (source + target)
    decoder += 2 * width * target * (target / 2 + source)
    products = shape.encoder_layers * encoder + shape.decoder_layers * decoder
    return 6 * float((products + target * width * vocabulary).sum())


def training(backbone: Backbone, pairs: list[Pair], size: Size, peak: float) -> list[Figure]:
    recipe = Recipe(
        method="full", batch_tokens=size.batch_tokens, rate=1e-4, label_smoothing=0.1, dropout=0.1
    )
    examples, no_dev = (Examples.encode(part, backbone.codec) for part in (pairs, []))
    warm = size.updates // 5
    batches = examples.endless_batches(recipe.batch_tokens, recipe.seed)
    batches, ends = list(islice(batches, warm + size.updates)), []
    train(backbone, examples, no_dev, recipe, len(batches), on_update=lambda _: ends.append(now()))
    peer_ends = plain_training(backbone, examples, batches, recipe)

    timed = np.concatenate(batches[warm:])
    ours, peer = (times[-1] - times[warm - 1] for times in (ends, peer_ends))
    tokens = examples.target_tokens(timed)
    vocabulary, lengths = backbone.config.vocab_size, np.diff(examples.bounds[timed])
    flops = training_flops(size.architecture, vocabulary, lengths)
    return [
        *beside("training, target tokens a second", tokens / ours, tokens / peer),
        Figure("training, % of peak FLOPs", 100 * flops / ours / peak),
    ]


def plain_training(
    backbone: Backbone, examples: Examples, batches: list[np.ndarray], recipe: Recipe
) -> list[float]:
    """When each update ended, of the same batches."""
    model, pad = backbone.load_model(recipe.dropout).to(DEVICE).train(), backbone.codec.pad
    optimizer, ends = torch.optim.AdamW(model.parameters(), recipe.rate, fused=True), []
    for batch in batches:
        sources, mask = pad_rows(examples.sources(batch), pad, DEVICE)
        labels, _ = pad_rows(examples.targets(batch), -100, DEVICE)
        with autocast():
            model(input_ids=sources, attention_mask=mask, labels=labels).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        ends.append(now())
    return ends


def embedding(backbone: Backbone, texts: list[str]) -> list[Figure]:
    """The peer runs the whole encoder, on batches in the order of the text."""
    embedder, encoder = Embedder(backbone), plain_model(backbone).get_encoder()

    @torch.no_grad()
    def plain(texts: Sequence[str]) -> None:
        for first in range(0, len(texts), PEER_BATCH):
            batch = backbone.tokenizer(
                texts[first : first + PEER_BATCH], padding=True, return_tensors="pt"
            ).to(DEVICE)
            states = encoder(**batch, output_hidden_states=True).hidden_states[embedder.layer]
            mask = batch["attention_mask"][..., None]
            ((states * mask).sum(1) / mask.sum(1)).cpu()

    return beside("embedding, sentences a second", rate(embedder.embed, texts), rate(plain, texts))


def decoding(backbone: Backbone, texts: list[str]) -> list[Figure]:
    """The peer is `generate`, on batches sorted by length."""
    codec, model = backbone.codec, plain_model(backbone)
    engine, sources = TorchEngine(plain_model(backbone), codec), codec.encode_source(texts)

    def plain(sources: Sequence[list[int]]) -> None:
        ordered = sorted(sources, key=len)
        for first in range(0, len(ordered), PEER_BATCH):
            ids, mask = pad_rows(ordered[first : first + PEER_BATCH], codec.pad, DEVICE)
            limit = output_limit(ids.shape[1], codec)
            model.generate(ids, attention_mask=mask.long(), num_beams=BEAM, max_new_tokens=limit)

    ours = rate(lambda part: engine.search(part, Search(BEAM)), sources)
    return beside("decoding, sentences a second", ours, rate(plain, sources))


def beside(name: str, ours: float, peer: float) -> list[Figure]:
    return [
        Figure(f"{name}, ours", ours),
        Figure(f"{name}, transformers", peer),
        Figure(f"{name.partition(',')[0]}, ours over transformers'", ours / peer),
    ]


def measure(work: Path, size: Size, stated_peak: float | None) -> list[Figure]:
    pairs = made_up(size)
    backbone = create_backbone(pairs, "en", "de", size.architecture, work / "backbone")
    peak = stated_peak * 1e12 if stated_peak else measured_peak(size.matrix)
    texts = [pair.src for pair in pairs]
    return [
        Figure(
            f"peak TFLOP/s, {'as stated' if stated_peak else 'of one large product'}", peak / 1e12
        ),
        *training(backbone, pairs, size, peak),
        *embedding(backbone, texts[: size.embedded]),
        *decoding(backbone, texts[: size.decoded]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peak", type=float, help="the maker's dense TFLOP/s; else it is measured")
    parser.add_argument(
        "--tiny", action="store_true", help="only check that it runs, on any device"
    )
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if DEVICE != "cuda" and not arguments.tiny:
        parser.error("torch sees no GPU. --tiny checks on the CPU that the benchmark runs.")
    name = torch.cuda.get_device_name() if DEVICE == "cuda" else hardware.processor_name()
    print(f"{name}, torch {torch.__version__}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as work:
        figures = measure(Path(work), TINY if arguments.tiny else BASE, arguments.peak)
    report(figures, arguments.json)


if __name__ == "__main__":
    main()
