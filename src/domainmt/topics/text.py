"""Monolingual text in the source language, which the topic model and denoising learn from."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from domainmt.corpus.table import read_table
from domainmt.text.pair import Pair

Document = list[str]  # its sentences, in order

_MOST_ROWS = 1000  # a file may be one document, and must not be held whole


def read_documents(
    paths: Sequence[Path | str],
    src: str,
    train: Path,
    encoding: str | None = None,
    held_out: Sequence[Path] = (),
) -> Iterator[Document]:
    """The source text under `paths`, or without any, that of the corpus table `train`.

    The sources of the tables `held_out` are left out, since systems are judged on them.
    """
    if not paths:
        return documents_of(read_table(train))
    from domainmt.corpus.reading import read_corpus  # its readers need more than a GPU host has
    from domainmt.corpus.similarity import without_near_duplicates

    pairs = read_corpus(paths, src, None, encoding=encoding)
    return documents_of(without_near_duplicates(pairs, held_out))


def documents_of(pairs: Iterable[Pair]) -> Iterator[Document]:
    """Each run of rows with one id. A row without an id is a document of its own."""
    document: Document = []
    current = None
    for pair in pairs:
        if document and (pair.doc is None or pair.doc != current or len(document) == _MOST_ROWS):
            yield document
            document = []
        document.append(pair.src)
        current = pair.doc
    if document:
        yield document
