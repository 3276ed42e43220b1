"""Routed translation beside transformers' `generate` and bare CTranslate2, on the same cores.

All get the same masked sentences and beam, and the peers get batches sorted by length. Our time
includes routing. `generate` is handed each sentence's expert; CTranslate2 has the shared model
alone, in int8. Loading models is timed for none.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from corpora import SHARED, four_domains, require
from reporting import Figure, report

from domainmt.compute import hardware
from domainmt.engines.choice import open_engine
from domainmt.engines.decoder import TextDecoder
from domainmt.engines.settings import Decoding
from domainmt.evaluation.metrics import bleu_metric
from domainmt.models.codec import Codec
from domainmt.models.padding import pad_rows
from domainmt.text.masking import Masker
from domainmt.text.segment import Match, Route, Segment, Translation
from domainmt.translation.ensemble import Ensemble, Model
from domainmt.translation.routing import assigned_route
from domainmt.translation.safeguards import translate_safely
from domainmt.translation.translator import Translator

BEAM = 5
PEER_BATCH = 32
MODEL = Path(__file__).parents[1] / "artifacts/ensembles/concat"


@dataclass(frozen=True)
class Timed:
    translations: list[Translation]
    seconds: float


@dataclass
class Peer:
    """A decoder that is spared second attempts, and is timed without the handling of the text."""

    translate: Callable[[Sequence[str]], list[list[str]]]
    seconds: float = 0.0

    def decode(self, sentences: Sequence[str], *, retry: bool = False) -> list[list[str]]:
        started = time.perf_counter()
        found = [[] for _ in sentences] if retry else self.translate(sentences)
        self.seconds += time.perf_counter() - started
        return found

    def matches(self, sentence: str) -> Sequence[Match]:
        return ()

    def fits(self, sentence: str) -> bool:
        return True


def generate(model: Any, codec: Codec, sentences: Sequence[str]) -> list[list[str]]:
    """`generate` as its users call it."""
    encoded = sorted(
        zip(codec.encode_source(sentences), sentences, strict=True), key=lambda row: len(row[0])
    )
    done = {}
    for first in range(0, len(encoded), PEER_BATCH):
        ids, texts = zip(*encoded[first : first + PEER_BATCH], strict=True)
        padded, mask = pad_rows(ids, codec.pad, model.device)
        start = torch.tensor([codec.framing.decoder_start] * len(ids))
        outputs = model.generate(
            input_ids=padded,
            attention_mask=mask.long(),
            decoder_input_ids=start.to(model.device),
            num_beams=BEAM,
            max_new_tokens=3 * len(ids[-1]) + 16,
        )
        done.update(zip(texts, codec.decode(outputs.tolist()), strict=True))
    return [[done[sentence]] for sentence in sentences]


def through(peer: Peer, codec: Codec, texts: Sequence[str]) -> Timed:
    found = translate_safely(texts, peer, Masker.of(codec), "en", "de")
    return Timed(found, peer.seconds)


def routed(ensemble: Ensemble, texts: Sequence[str], decoding: Decoding) -> Timed:
    translator = Translator(ensemble, decoding, loaded=None)
    translator.warm()
    started = time.perf_counter()
    done = list(translator.translate(map(Segment, texts)))
    return Timed(done, time.perf_counter() - started)


def on_generate(ensemble: Ensemble, texts: Sequence[str], routes: Sequence[Route]) -> Timed:
    models: list[Model] = ["fallback" if r.reason == "strange" else r.expert for r in routes]
    codec, done, seconds = ensemble.backbone.codec, {}, 0.0
    for model in set(models):
        peer = Peer(
            partial(generate, ensemble.tuned(model).load_model().to(hardware.device()), codec)
        )
        rows = [row for row, own in enumerate(models) if own == model]
        timed = through(peer, codec, [texts[row] for row in rows])
        seconds += timed.seconds
        done.update(zip(rows, timed.translations, strict=True))
    return Timed([done[row] for row in range(len(texts))], seconds)


def on_ctranslate2(ensemble: Ensemble, texts: Sequence[str]) -> Timed:
    """With a single-threaded worker for each core, which is its fastest setting."""
    backbone, model = ensemble.backbone, assigned_route(ensemble, 0).expert
    engine = open_engine(ensemble.tuned(model), ensemble.model_key(model), "ctranslate2")
    decoder = TextDecoder(engine, backbone.codec, Decoding(BEAM, shortlist=False))
    decoder.decode(texts[:1])
    return through(Peer(decoder.decode), backbone.codec, texts)


def measure(folder: Path = MODEL, data: Path = SHARED, sentences: int = 600) -> list[Figure]:
    torch.set_num_threads(hardware.cores())
    pairs = four_domains(data, 0, 0, sentences // 4)["test"]
    ensemble, texts = Ensemble.load(folder), [pair.src for pair in pairs]
    ours = routed(ensemble, texts, Decoding(BEAM))
    runs = {
        "routed": ours,
        "routed, not pruned": routed(ensemble, texts, Decoding(BEAM, margin=1000)),
        "bare CTranslate2": on_ctranslate2(ensemble, texts),
        "generate": on_generate(ensemble, texts, ours.translations),
    }
    metric = bleu_metric("de", [pair.tgt for pair in pairs])
    bleu = {
        name: metric.corpus_score([each.text for each in run.translations], None).score
        for name, run in runs.items()
    }
    return [
        *(Figure(f"{name}: sentences a second", len(texts) / runs[name].seconds) for name in runs),
        *(Figure(f"{name}: BLEU", bleu[name]) for name in runs),
        Figure("routed: times generate", runs["generate"].seconds / ours.seconds, 10),
        Figure("routed: BLEU above generate", bleu["routed"] - bleu["generate"], -0.3),
        Figure("routed: times CTranslate2", runs["bare CTranslate2"].seconds / ours.seconds, 1.15),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=MODEL, help="an English-German ensemble")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--sentences", type=int, default=600)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if not arguments.model.is_dir():
        parser.error(f"{arguments.model} is missing. Run `make repro` first, or give --model.")
    report(measure(arguments.model, require(arguments.data), arguments.sentences), arguments.json)


if __name__ == "__main__":
    main()
