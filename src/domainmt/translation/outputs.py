"""Translations of a corpus: making them, and storing them as JSON Lines."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from domainmt.corpus.pair import Pair
from domainmt.progress import progress
from domainmt.storage import json_line, write_text
from domainmt.translation.segment import Segment, Translation

if TYPE_CHECKING:
    from domainmt.translation.translator import Translator

_STEP = 500  # sentences between updates of the progress bar


def translate_pairs(
    translator: "Translator",
    pairs: Sequence[Pair],
    title: str,
    clusters: Sequence[int] | None = None,
) -> list[Translation]:
    """Translate the source side, by the ensemble's own routing unless `clusters` are given."""
    translations: Iterable[Translation]
    if clusters is None:
        segments = (Segment(pair.src, pair.doc) for pair in pairs)
        translations = translator.translate(segments, read_ahead=_STEP)
    else:
        steps = (slice(first, first + _STEP) for first in range(0, len(pairs), _STEP))
        translations = (
            translation
            for step in steps
            for translation in translator.translate_assigned(
                [pair.src for pair in pairs[step]], clusters[step]
            )
        )
    return list(progress(title, "sentences", translations, len(pairs)))


def write_outputs(file: Path, translations: Iterable[Translation]) -> None:
    write_text(file, "".join(json_line(asdict(each)) + "\n" for each in translations))


def read_outputs(file: Path) -> list[str]:
    with file.open("rb") as lines:
        return [json.loads(line)["text"] for line in lines]
