"""Routed translation beside transformers' `generate`, on the same weights, beam and cores.

Both get the same masked sentences, in batches sorted by length. Our time includes routing; the
peer is handed each sentence's expert. Loading models is timed for neither.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from corpora import SHARED, four_domains, require
from reporting import Figure, report

from domainmt import hardware
from domainmt.evaluation.metrics import bleu_metric
from domainmt.models.codec import Codec
from domainmt.translation.decoding import Decoding
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.masking import Masker
from domainmt.translation.safeguards import translate_safely
from domainmt.translation.segment import Segment, Translation
from domainmt.translation.translator import Translator

BEAM = 5
PEER_BATCH = 32


@dataclass(frozen=True)
class Timed:
    translations: list[Translation]
    seconds: float


@dataclass
class Generate:
    """`generate` as its users call it."""

    model: Any
    codec: Codec
    early_stopping: bool  # True ends a search when CTranslate2 would; the default goes on longer

    def decode(self, sentences: Sequence[str], *, retry: bool = False) -> list[list[str]]:
        if retry:  # the peer is spared the time of second attempts
            return [[] for _ in sentences]
        encoded = sorted(
            zip(self.codec.encode_source(sentences), sentences, strict=True),
            key=lambda row: len(row[0]),
        )
        done = {}
        for first in range(0, len(encoded), PEER_BATCH):
            ids, texts = zip(*encoded[first : first + PEER_BATCH], strict=True)
            batch = self.codec.tokenizer.pad({"input_ids": list(ids)}, return_tensors="pt")
            start = torch.tensor([self.codec.framing.decoder_start] * len(ids))
            outputs = self.model.generate(
                **batch.to(self.model.device),
                decoder_input_ids=start.to(self.model.device),
                num_beams=BEAM,
                early_stopping=self.early_stopping,
                max_new_tokens=3 * len(ids[-1]) + 16,
            )
            done.update(zip(texts, self.codec.decode(outputs.tolist()), strict=True))
        return [[done[sentence]] for sentence in sentences]

    def fits(self, sentence: str) -> bool:
        return True


def ours(ensemble: Ensemble, texts: Sequence[str], shortlist: bool) -> Timed:
    translator = Translator(ensemble, Decoding(BEAM, shortlist=shortlist))
    translator.warm()
    started = time.perf_counter()
    done = list(translator.translate(map(Segment, texts)))
    return Timed(done, time.perf_counter() - started)


def theirs(
    ensemble: Ensemble, texts: Sequence[str], experts: Sequence[int | None], early_stopping: bool
) -> Timed:
    codec, done, seconds = ensemble.backbone.codec, {}, 0.0
    masker = Masker(codec.knows, codec.writes)
    for expert in set(experts):
        peer = Generate(ensemble.load_model(expert).to(hardware.device()), codec, early_stopping)
        rows = [row for row, own in enumerate(experts) if own == expert]
        started = time.perf_counter()
        found = translate_safely([texts[row] for row in rows], peer, masker, "en", "de")
        seconds += time.perf_counter() - started
        done.update(zip(rows, found, strict=True))
    return Timed([done[row] for row in range(len(texts))], seconds)


def measure(folder: Path, data: Path, sentences: int) -> list[Figure]:
    torch.set_num_threads(hardware.cores())
    pairs = four_domains(data, 0, 0, sentences // 4)["test"]
    ensemble, texts = Ensemble.load(folder), [pair.src for pair in pairs]
    routed = ours(ensemble, texts, shortlist=True)
    experts = [translation.expert for translation in routed.translations]
    peers = {
        "generate": theirs(ensemble, texts, experts, early_stopping=False),
        "generate, stopping early": theirs(ensemble, texts, experts, early_stopping=True),
    }
    runs = {"routed": routed, "routed, no shortlist": ours(ensemble, texts, False), **peers}

    metric = bleu_metric("de", [pair.tgt for pair in pairs])
    bleu = {
        name: metric.corpus_score([each.text for each in run.translations], None).score
        for name, run in runs.items()
    }
    return [
        *(Figure(f"{name}: sentences a second", len(texts) / runs[name].seconds) for name in runs),
        *(Figure(f"{name}: BLEU", bleu[name]) for name in runs),
        *(Figure(f"times {name}", runs[name].seconds / routed.seconds, 6) for name in peers),
        *(Figure(f"BLEU above {name}", bleu["routed"] - bleu[name], -0.3) for name in peers),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).parents[1] / "artifacts/ensembles/routed-sentence"
    parser.add_argument("--model", type=Path, default=default, help="an English-German ensemble")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--sentences", type=int, default=600)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if not arguments.model.is_dir():
        parser.error(f"{arguments.model} is missing. Run `make repro` first, or give --model.")
    report(measure(arguments.model, require(arguments.data), arguments.sentences), arguments.json)


if __name__ == "__main__":
    main()
