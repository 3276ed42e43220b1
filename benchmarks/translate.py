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
from domainmt.translation.segment import Segment
from domainmt.translation.translator import Translator

BEAM = 5
PEER_BATCH = 32


@dataclass
class Generate:
    """`generate` as its users call it."""

    model: Any
    codec: Codec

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
                early_stopping=True,
                max_new_tokens=3 * len(ids[-1]) + 16,
            )
            done.update(zip(texts, self.codec.decode(outputs.tolist()), strict=True))
        return [[done[sentence]] for sentence in sentences]

    def fits(self, sentence: str) -> bool:
        return True


def measure(folder: Path, data: Path, sentences: int) -> list[Figure]:
    torch.set_num_threads(hardware.cores())
    pairs = four_domains(data, 0, 0, sentences // 4)["test"]
    segments = [Segment(pair.src) for pair in pairs]
    ensemble = Ensemble.load(folder)
    backbone, translator = ensemble.backbone, Translator(ensemble, Decoding(BEAM))
    experts = list(ensemble.expert_digests)
    translator.translate_assigned(["Warm up."] * len(experts), experts)
    list(translator.translate([Segment("Warm up.")]))

    started = time.perf_counter()
    ours = list(translator.translate(segments))
    our_seconds = time.perf_counter() - started

    theirs, their_seconds, masker = {}, 0.0, Masker(backbone.codec.knows)
    for expert in {translation.expert for translation in ours}:
        peer = Generate(ensemble.load_model(expert).to(hardware.device()), backbone.codec)
        rows = [row for row, translation in enumerate(ours) if translation.expert == expert]
        started = time.perf_counter()
        done = translate_safely([pairs[row].src for row in rows], peer, masker, "en", "de")
        their_seconds += time.perf_counter() - started
        theirs.update(zip(rows, done, strict=True))

    metric = bleu_metric("de", [pair.tgt for pair in pairs])
    our_bleu = metric.corpus_score([translation.text for translation in ours], None).score
    their_bleu = metric.corpus_score([theirs[row].text for row in sorted(theirs)], None).score
    return [
        Figure("routed, sentences a second", len(pairs) / our_seconds),
        Figure("generate, sentences a second", len(pairs) / their_seconds),
        Figure("speed, times generate's", their_seconds / our_seconds, 6),
        Figure("routed, BLEU", our_bleu),
        Figure("generate, BLEU", their_bleu),
        Figure("routed - generate, BLEU", our_bleu - their_bleu, -0.3),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).parents[1] / "artifacts/ensembles/routed-sentence"
    parser.add_argument("--model", type=Path, default=default, help="an English-German ensemble")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--sentences", type=int, default=1000)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if not arguments.model.is_dir():
        parser.error(f"{arguments.model} is missing. Run `make repro` first, or give --model.")
    report(measure(arguments.model, require(arguments.data), arguments.sentences), arguments.json)


if __name__ == "__main__":
    main()
