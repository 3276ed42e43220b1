"""A small Transformer from scratch: does it learn to translate, and to tell domains apart?"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from corpora import SHARED, require, short_pairs
from reporting import Figure, report
from sacrebleu import corpus_chrf

from domainmt.domains.clustering import fit_router
from domainmt.domains.embedding import Embedder
from domainmt.domains.purity import label_counts, purity
from domainmt.domains.settings import Clustering
from domainmt.engines.choice import open_engine
from domainmt.engines.decoder import TextDecoder
from domainmt.engines.settings import Decoding
from domainmt.models.architecture import Architecture
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.scratch import create_backbone
from domainmt.models.tuning import Tuning
from domainmt.storage import digest
from domainmt.text.masking import Masker
from domainmt.text.pair import Pair
from domainmt.training.budget import total_updates
from domainmt.training.examples import Examples
from domainmt.training.loop import train
from domainmt.training.recipe import Recipe

DOMAINS = ("it", "koran", "law", "medical", "subtitles")
TRAIN, DEV, CLUSTERED = 2400, 100, 600  # pairs a domain, at most
ARCHITECTURE = Architecture(
    vocabulary=2000, encoder_layers=3, decoder_layers=2, width=128, feed_forward=256, heads=4
)
RECIPE = Recipe(
    method="full",
    epochs=9,
    batch_tokens=1024,
    rate=2e-3,
    warmup=0.12,
    label_smoothing=0.1,
    dropout=0.1,
    checks_per_epoch=1,
)

Parts = dict[str, list[Pair]]


def five_domains(data: Path) -> Parts:
    """Short pairs, each source once. Dev is cut from the training files."""
    parts: Parts = {"train": [], "clustered": [], "dev": [], "test": []}
    for label in DOMAINS:
        training, testing = (
            {
                pair.src: pair
                for pair in short_pairs([stem.with_suffix(s) for s in (".en", ".de")], label)
            }
            for stem in (data / "five-domains" / label / name for name in ("train", "test"))
        )
        pairs = list(training.values())
        parts["dev"] += pairs[:DEV]
        parts["train"] += pairs[DEV : DEV + TRAIN]
        parts["clustered"] += pairs[DEV : DEV + CLUSTERED]
        parts["test"] += [pair for src, pair in testing.items() if src not in training]
    return parts


def train_stages(work: Path, parts: Parts) -> dict[str, Backbone]:
    """The model untrained, after one epoch, and at its best checkpoint."""
    untrained = create_backbone(parts["train"], "en", "de", ARCHITECTURE, work / "untrained")
    examples, dev = (Examples.encode(parts[part], untrained.codec) for part in ("train", "dev"))

    def save(tuning: Tuning, name: str) -> None:
        untrained.save(tuning.apply(untrained.load_model()), work / name)

    trained = train(
        untrained,
        examples,
        dev,
        RECIPE,
        total_updates(examples, RECIPE),
        state_file=work / "state.safetensors",
        on_check=lambda check: print(check, file=sys.stderr),
        on_first_epoch=lambda tuning: save(tuning, "first epoch"),
    )
    save(trained.tuning, "trained")
    return {name: Backbone.open(work / name) for name in ("untrained", "first epoch", "trained")}


def chrf(backbone: Backbone, pairs: list[Pair]) -> float:
    """Of the model's own output, without the safeguards that would copy the source."""
    codec, key = backbone.codec, digest(Path(backbone.location))
    decoder = TextDecoder(open_engine(Tuned(backbone), key, "auto"), codec, Decoding())
    masker = Masker.of(codec)
    masked = [masker.mask(pair.src) for pair in pairs]
    best = (found[0] if found else "" for found in decoder.decode([each.text for each in masked]))
    outputs = [masker.restore(each, text) or text for each, text in zip(masked, best, strict=True)]
    return corpus_chrf(outputs, [[pair.tgt for pair in pairs]]).score


def best_purity(name: str, backbone: Backbone, parts: Parts) -> dict[str, float]:
    """For each method, the purity on test of the encoder layer that is purest on dev."""
    found: dict[str, list[list[float]]] = {"paper": [], "best": []}
    for layer in range(1, ARCHITECTURE.encoder_layers + 1):
        embedder = Embedder(backbone, layer)
        fitted, *held_out = (
            embedder.embed([pair.src for pair in parts[part]])
            for part in ("clustered", "dev", "test")
        )
        for method, layers in found.items():
            clustering = Clustering(len(DOMAINS), method)
            router = fit_router(fitted, np.arange(len(fitted)), "sentence", layer, clustering)
            clusters = (
                router.route(vectors, np.arange(len(vectors))).clusters for vectors in held_out
            )
            dev, test = (
                purity(label_counts(own, (pair.label for pair in parts[part])))
                for own, part in zip(clusters, ("dev", "test"), strict=True)
            )
            print(
                f"{name}, layer {layer}, {method}: dev {dev:.1f}, test {test:.1f}", file=sys.stderr
            )
            layers.append([dev, test])
    return {method: max(layers, key=lambda both: both[0])[1] for method, layers in found.items()}


def measure(work: Path, data: Path) -> list[Figure]:
    parts = five_domains(data)
    stages = train_stages(work, parts)
    scores = {name: chrf(backbone, parts["dev"]) for name, backbone in stages.items()}
    purities = {name: best_purity(name, backbone, parts) for name, backbone in stages.items()}
    figures = [Figure("training pairs", len(parts["train"]))]
    figures += [Figure(f"dev chrF, {name}", score) for name, score in scores.items()]
    figures.append(
        Figure("dev chrF, gain after epoch 1", scores["trained"] - scores["first epoch"], 5)
    )
    for method, untrained in purities["untrained"].items():
        figures += [Figure(f"purity ({method}), {name}", purities[name][method]) for name in stages]
        figures.append(
            Figure(f"purity ({method}), gain", purities["trained"][method] - untrained, 10)
        )
    return [*figures, Figure("CPU minutes", time.process_time() / 60)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--work", type=Path, help="keep the models here, or resume their training")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        report(measure(arguments.work or Path(scratch), require(arguments.data)), arguments.json)


if __name__ == "__main__":
    main()
