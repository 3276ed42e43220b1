"""Do the checks find damage, and spare good translations? And what do they do to a model's?

The checks were tuned on the corpora in `documents` and on the checkout's train and dev sets. This
reports on others: WMT22 and the checkout's test set. It needs the outputs of `make repro`.
"""

import argparse
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import sacrebleu
from corpora import SHARED, require
from damage import DAMAGES, Damage, any_omission
from reporting import Figure, report

from domainmt.corpus.table import read_table
from domainmt.engines.decoder import TextDecoder
from domainmt.text.capitals import NormalCase
from domainmt.text.checks import failed_checks
from domainmt.text.masking import Masker
from domainmt.text.segment import Match, Segment, Translation
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.safeguards import Decoder
from domainmt.translation.translator import Runner, Translator

CHECKOUT = Path(__file__).parents[1]
Pairs = list[tuple[str, str]]


def held_out(data: Path, project: Path) -> dict[str, Pairs]:
    files = (data / "wmt22-en-de" / name for name in ("source.en", "reference.de"))
    wmt22 = zip(*(file.read_text("utf-8").splitlines() for file in files), strict=True)
    test = read_table(project / "artifacts/corpus/test.parquet")
    corpora = {"wmt22": list(wmt22), "catalogs": [(pair.src, pair.tgt) for pair in test]}
    return {name: random.Random(0).sample(pairs, len(pairs)) for name, pairs in corpora.items()}


def aligned(pairs: Pairs) -> Pairs:
    """Many titles of diseases have their chapter's heading, before a colon, on one side only."""
    return [(source, target) for source, target in pairs if (":" in source) == (":" in target)]


def flagged(pairs: Pairs) -> list[bool]:
    return [bool(failed_checks(source, target, "en", "de")) for source, target in pairs]


def damaged(pairs: Pairs, damage: Damage, most: int) -> Pairs:
    rng, references = random.Random(0), [reference for _, reference in pairs]
    spoilt = ((source, damage(source, reference, references, rng)) for source, reference in pairs)
    return [(source, text) for source, text in spoilt if text is not None][:most]


def on_references(corpora: dict[str, Pairs], most: int) -> list[Figure]:
    masker, figures, found, spared, sound = Masker(lambda _: True), [], [], [], []
    for name, pairs in corpora.items():
        pairs = [(masker.mask(source).text, masker.mask(target).text) for source, target in pairs]
        passed = [not each for each in flagged(pairs)]
        spared += passed
        figures.append(_share(f"{name}: % of undamaged that pass", passed, 97))
        if name == "catalogs":
            passed = [not each for each in flagged(aligned(pairs))]
            figures.append(_share(f"{name}: likewise, without one-sided headings", passed, 97))
        sound += passed
        for damage in (*DAMAGES, any_omission):
            if caught := flagged(damaged(pairs, damage, most)):
                found += caught if damage in DAMAGES else []
                figures.append(_share(f"{name}: % flagged, {damage.__name__}", caught))
    return [
        _share("% of damaged that are flagged", found, 90),
        _share("% of undamaged that pass", spared, 97),
        _share("likewise, without one-sided headings", sound, 97),
        *figures,
    ]


def _share(name: str, outcomes: list[bool], target: float | None = None) -> Figure:
    return Figure(f"{name} (of {len(outcomes)})", 100 * sum(outcomes) / len(outcomes), target)


@dataclass
class Remembering(Runner):
    """Decodes each sentence once, so that the second run takes only the time that checks add."""

    beams: dict[tuple[int, str, bool], list[str]] = field(default_factory=dict)

    def decoder(self, decoder: TextDecoder) -> Decoder:
        return _Remembered(decoder, self.beams)


@dataclass(frozen=True)
class _Remembered:
    decoder: TextDecoder
    beams: dict[tuple[int, str, bool], list[str]]

    def decode(self, sentences: Sequence[str], *, retry: bool = False) -> list[list[str]]:
        keys = [(id(self.decoder.engine), sentence, retry) for sentence in sentences]
        if new := [key for key in keys if key not in self.beams]:
            beams = self.decoder.decode([sentence for _, sentence, _ in new], retry=retry)
            self.beams.update(zip(new, beams, strict=True))
        return [self.beams[key] for key in keys]

    def fits(self, sentence: str) -> bool:
        return self.decoder.fits(sentence)

    def matches(self, sentence: str) -> Sequence[Match]:
        return self.decoder.matches(sentence)


def without_and_with(
    translator: Translator, sources: list[str]
) -> tuple[list[Translation], list[Translation], float]:
    """The translations without the checks and with them, and the ratio of their speeds."""
    runner, segments = Remembering(), list(map(Segment, sources))
    started = time.process_time()
    with (
        patch("domainmt.translation.hypotheses.failed_checks", lambda *_: ()),
        patch("domainmt.translation.hypotheses.with_local_thousands", lambda _, text, *__: text),
        patch("domainmt.translation.safeguards.normal_case", lambda text, _: NormalCase(text)),
        patch("domainmt.text.checks.coverage._SUSPECT", float("inf")),
    ):
        plain = list(translator.translate(segments, runner=runner))
    halfway = time.process_time()
    checked = list(translator.translate(segments, runner=runner))
    return plain, checked, (halfway - started) / (time.process_time() - started)


def on_a_model(corpora: dict[str, Pairs], model: Path, size: int, out: Path | None) -> list[Figure]:
    translator, figures, lines = Translator(Ensemble.load(model)), [], []
    translator.warm()
    for name, pairs in corpora.items():
        sources, references = map(list, zip(*pairs[:size], strict=True))
        plain, checked, speed = without_and_with(translator, sources)
        before, after = (
            sacrebleu.corpus_bleu([each.text for each in translations], [references]).score
            for translations in (plain, checked)
        )
        figures += [
            Figure(f"{name}: BLEU without the checks", before),
            Figure(f"{name}: BLEU with them", after, before),
            Figure(f"{name}: speed with them, against without", speed),
            _share(f"{name}: % of translations with no flag", [not t.flags for t in checked]),
        ]
        for source, old, new in zip(sources, plain, checked, strict=True):
            lines.append("\t".join((name, source, old.text, new.text, " ".join(new.flags))) + "\n")
    if out:
        out.write_text("".join(lines), "utf-8")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--project", type=Path, default=CHECKOUT)
    parser.add_argument("--model", type=Path, help="An ensemble. The project's baseline.")
    parser.add_argument("--damaged", type=int, default=300, help="At most, by kind and corpus.")
    parser.add_argument("--sentences", type=int, default=300, help="To translate, by corpus.")
    parser.add_argument("--out", type=Path, help="For the translations, to read for lost clauses.")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    model = arguments.model or arguments.project / "artifacts/ensembles/concat"
    if not (arguments.project / "artifacts/corpus").is_dir() or (
        arguments.sentences and not model.is_dir()
    ):
        parser.error("run `make repro` first.")
    corpora = held_out(require(arguments.data), arguments.project)
    figures = on_references(corpora, arguments.damaged) if arguments.damaged else []
    if arguments.sentences:
        figures += on_a_model(corpora, model, arguments.sentences, arguments.out)
    report(figures, arguments.json)


if __name__ == "__main__":
    main()
