"""Samples of the real corpora in ../shared/data, which are read where they lie."""

import random
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

from domainmt.corpus.reading import read_corpus
from domainmt.text.pair import Pair

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
MAX_WORDS = 25  # longer pairs would triple the time
DOCUMENT_LINES = 12


def require(data: Path) -> Path:
    if not (data / "five-domains").is_dir():
        sys.exit(f"error: {data} does not hold the benchmark corpora. Name them with --data.")
    return data


def four_domains(data: Path, train: int, dev: int, test: int) -> dict[str, list[Pair]]:
    """So many short pairs a part from each of it, medical, subtitles and chat.

    Dev is cut from the training files. Chat is cut between conversations.
    """
    parts: dict[str, list[Pair]] = {"train": [], "dev": [], "test": []}
    for label in ("it", "medical", "subtitles"):
        folder = data / "five-domains" / label
        training, testing = (
            short_pairs([folder / f"{name}.en", folder / f"{name}.de"], label)
            for name in ("train", "test")
        )
        parts["test"] += islice(testing, test)
        parts["dev"] += islice(training, dev)
        parts["train"] += islice(training, train)

    chat = short_pairs([data / "documents" / "chat.tsv"], "chat")
    conversations = (list(rows) for _, rows in groupby(chat, lambda pair: pair.doc))
    for part, size in (("test", test), ("dev", dev), ("train", train)):
        parts[part] += islice((pair for rows in conversations for pair in rows), size)
    return parts


def short_documents(data: Path, train: int, dev: int, test: int) -> dict[str, list[Pair]]:
    """At least so many pairs a part from each of chat, europarl, news and talks.

    A document is cut to its first short pairs, so that there are many. None is in two parts.
    """
    parts: dict[str, list[Pair]] = {"train": [], "dev": [], "test": []}
    for label in ("chat", "europarl", "news", "talks"):
        pairs = short_pairs([data / "documents" / f"{label}.tsv"], label)
        documents = [
            [pair._replace(doc=f"{label}-{number}") for pair in islice(rows, DOCUMENT_LINES)]
            for number, (_, rows) in enumerate(groupby(pairs, lambda pair: pair.doc))
        ]
        random.Random(0).shuffle(documents)
        for part, size in (("test", test), ("dev", dev), ("train", train)):
            full = len(parts[part]) + size
            while len(parts[part]) < full:
                parts[part] += documents.pop()
    return parts


def short_pairs(paths: Iterable[Path], label: str) -> Iterator[Pair]:
    for pair in read_corpus(list(paths), "en", "de"):
        if max(len(pair.src.split()), len(pair.tgt.split())) <= MAX_WORDS:
            yield pair._replace(label=label)
