"""Translations of a corpus, stored as JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from domainmt.storage import atomic, json_line
from domainmt.text.segment import Translation


def explained(translation: Translation) -> dict[str, Any]:
    return {"text": translation.text, **asdict(translation)}


def write_outputs(file: Path, translations: Iterable[Translation]) -> None:
    with atomic(file) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(json_line(explained(each)) + "\n" for each in translations)


def read_translations(file: Path) -> Iterator[dict[str, Any]]:
    with file.open("rb") as lines:
        yield from map(json.loads, lines)


def read_texts(file: Path) -> Iterator[str]:
    return (each["text"] for each in read_translations(file))


def read_outputs(file: Path) -> list[str]:
    return list(read_texts(file))
