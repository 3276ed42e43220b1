"""Train on each of five domains and test on all: the published systems, and more robust ones."""

import argparse
import logging
import random
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

from corpora import SHARED, require, short_pairs
from reporting import Figure, report

from domainmt.corpus.reading import read_corpus
from domainmt.engines.settings import Decoding
from domainmt.evaluation.significance import Bootstrap
from domainmt.models.architecture import Architecture
from domainmt.models.backbone import Backbone
from domainmt.report.robustness import robustness_section
from domainmt.report.sheets import as_markdown
from domainmt.storage import cache_folder, digest_of, read_json, remove
from domainmt.studies.robustness.analyses import analyse
from domainmt.studies.robustness.design import PLAIN, SYSTEMS, Denoised, Design, Start
from domainmt.studies.robustness.domains import Domains
from domainmt.studies.robustness.experiment import run_experiment
from domainmt.studies.robustness.model_store import ModelStore
from domainmt.studies.robustness.results import Outputs, Results, score
from domainmt.text.pair import Pair
from domainmt.topics.fitting import fit_topics
from domainmt.topics.model import TopicModel
from domainmt.topics.pretraining import fuse, pretrain
from domainmt.topics.settings import TopicSettings
from domainmt.topics.text import Document, documents_of
from domainmt.training.noise import Noise
from domainmt.training.recipe import Pretraining, Recipe

log = logging.getLogger("robustness")

DOMAINS = ("it", "koran", "law", "medical", "subtitles")
PILOT = "medical"  # plain fine-tuning gets the rate with the lowest dev loss on this domain
FROM_SCRATCH = ("baseline", "random-init")
ARCHITECTURE = Architecture(1000, 2, 1, width=64, feed_forward=128, heads=4)
ADAPTERS = Recipe(dropout=0.0, checks_per_epoch=1)
FULL = replace(ADAPTERS, method="full")
SCRATCH = replace(FULL, rate=5e-3, label_smoothing=0.1)
PRETRAINING = Pretraining(**asdict(replace(FULL, rate=1e-4)), noise=Noise(tokens=128))


def five_domains(data: Path, train: int, dev: int, test: int) -> Domains:
    """Short pairs, each source once. Dev is cut from train, and no test source is in either."""
    parts: tuple[list[Pair], ...] = [], [], []
    for label in DOMAINS:
        training, testing = (
            {p.src: p for p in short_pairs([stem.with_suffix(s) for s in (".en", ".de")], label)}
            for stem in (data / "five-domains" / label / name for name in ("train", "test"))
        )
        pairs = [pair for src, pair in training.items() if src not in testing]
        random.Random(0).shuffle(pairs)
        for part, own in zip(
            parts, (pairs[dev:][:train], pairs[:dev], islice(testing.values(), test)), strict=True
        ):
            part.extend(pair._replace(doc=None) for pair in own)
    return Domains.cut(*parts, Design(max_train=train))


def news(arguments: argparse.Namespace, sentences: int | None = None) -> Iterator[Document]:
    pairs = read_corpus([arguments.data / "documents" / "news.tsv"], "en", None)
    return documents_of(islice(pairs, sentences))


def topics_of(arguments: argparse.Namespace, backbone: Backbone) -> TopicModel:
    folder = Path(backbone.location).with_name("topics")
    if not folder.exists():
        fit_topics(news(arguments), backbone.codec, TopicSettings()).save(folder)
    return TopicModel.load(folder)


def make_starts(arguments: argparse.Namespace, wanted: list[Denoised]) -> dict[Start, Backbone]:
    """The backbone, and what denoising the news makes of it, without and with topics."""
    work = arguments.work / digest_of(arguments.model)[:8]
    if not (work / "backbone").exists():
        backbone = Backbone(arguments.model, "en", "de")
        backbone.save(backbone.load_model(), work / "backbone")
    starts: dict[Start, Backbone] = {"backbone": Backbone.open(work / "backbone")}
    for start in wanted:
        folder, backbone = work / f"{start}-{arguments.denoise}", starts["backbone"]
        if not folder.exists():
            if start == "fused":
                backbone = fuse(backbone, topics_of(arguments, backbone), False, work / "untrained")
            checks = pretrain(backbone, news(arguments, arguments.denoise), PRETRAINING, folder)
            log.info("%s: %s", start, checks)
            remove(work / "untrained")
        starts[start] = Backbone.open(folder)
    return starts


def best_rate(store: ModelStore, rates: list[float]) -> float:
    losses = {}
    for rate in rates:
        design = replace(store.design, full=replace(FULL, rate=rate))
        tuning = replace(store, design=design).train(PLAIN, [PILOT])
        losses[rate] = read_json(tuning.with_name("curve.json"))["checks"][-1]["dev_loss"]
    log.info("Dev loss of full fine-tuning on %s, by rate: %s", PILOT, losses)
    return min(losses, key=losses.__getitem__)


def make_workshops(arguments: argparse.Namespace) -> list[ModelStore]:
    """One for the pretrained systems. Those from scratch are cheaper, and get more pairs."""
    workshops = []
    for scratch, train in ((False, arguments.train), (True, arguments.scratch_train)):
        systems, left_out = (
            tuple(name for name in names if (name in FROM_SCRATCH) == scratch)
            for names in (arguments.systems, arguments.leave_one_out)
        )
        recipe = replace(SCRATCH, epochs=arguments.scratch_epochs)
        design = Design(systems, left_out, shrink=True, adapters=ADAPTERS, scratch=recipe)
        domains = five_domains(arguments.data, train, arguments.dev, arguments.test)
        starts = make_starts(arguments, design.denoised)
        store = ModelStore(arguments.work, starts, domains, design, ARCHITECTURE, Decoding(beam=1))
        if (systems or left_out) and not scratch:
            full = replace(FULL, rate=best_rate(store, arguments.rates))
            store = replace(store, design=replace(design, full=full))
        workshops.append(store)
    return workshops


def measure(arguments: argparse.Namespace) -> Results:
    def note(system: str) -> None:
        log.info("%s is done, after %.1f CPU minutes.", system, time.process_time() / 60)

    outputs, workshops = Outputs({}, {}, {}), make_workshops(arguments)
    for store in workshops:
        for merged, own in zip(outputs, run_experiment(store, note), strict=True):
            merged.update(own)
    domains, backbone = workshops[0].domains, workshops[0].starts["backbone"]
    analyses = analyse(domains, news(arguments), topics_of(arguments, backbone), backbone.codec)
    return replace(score(domains.parts["test"], outputs, "de", Bootstrap()), analyses=analyses)


def figures_of(results: Results) -> list[Figure]:
    figures = []
    for system, scores in results.grid.scores.items() if results.grid else ():
        means = scores["bleu"].means
        figures.append(Figure(f"{system}, BLEU in domain", means["inside"].score))
        figures.append(Figure(f"{system}, BLEU out of domain", means["outside"].score))
    if results.grid and (kept := "robust" in results.grid.scores and results.grid.kept("robust")):
        gain = results.grid.scores["robust"]["bleu"].means["outside"].gain
        figures.append(Figure("robust, out-of-domain gain on ft", gain, 1.0))
        figures.append(Figure("robust, % kept of ft's in-domain gain", 100 * kept, 80))
    return figures


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=lambda name: require(Path(name)), default=str(SHARED))
    add("--work", type=Path, default=cache_folder("robustness"), help="where a run resumes from")
    add("--model", default="google-t5/t5-small")
    add("--systems", nargs="*", choices=SYSTEMS, default=list(SYSTEMS))
    add("--leave-one-out", nargs="*", choices=SYSTEMS, default=[], help="systems for that test")
    add("--train", type=int, default=550, help="pairs a model")
    add("--dev", type=int, default=50, help="pairs a domain")
    add("--test", type=int, default=120, help="pairs a domain")
    add("--rates", nargs="+", type=float, default=[3e-4, 1e-3], help="for full fine-tuning")
    add("--denoise", type=int, default=600, help="sentences of news")
    add("--scratch-train", type=int, default=2000, help="pairs a model")
    add("--scratch-epochs", type=float, default=3)
    add("--json", action="store_true")
    return parser.parse_args()


def main() -> None:
    arguments = parse()
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    results = measure(arguments)
    for sheet in robustness_section(results).sheets.values():
        print(as_markdown(sheet), file=sys.stderr if arguments.json else sys.stdout)
    report([*figures_of(results), Figure("CPU minutes", time.process_time() / 60)], arguments.json)


if __name__ == "__main__":
    main()
