"""OPUS corpora by name, through OpusTools. A document is one of the corpus's XML files."""

import gzip
import io
import os
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from domainmt.corpus.remote import OPUS
from domainmt.errors import InputError
from domainmt.formats.archives import zip_members
from domainmt.formats.base import Request, Source
from domainmt.storage import atomic, cache_folder
from domainmt.text.languages import best_match, language_tag, missing_language
from domainmt.text.pair import Pair


@dataclass(frozen=True)
class OpusCorpus:
    name: str
    release: str

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = re.fullmatch(rf"{OPUS}(\w[\w.+-]*)(?:@(\w[\w.-]*))?", text)
        if not parts:
            remedy = "Write opus:NAME or opus:NAME@RELEASE, such as opus:EMEA@v3."
            raise InputError("it is not the name of an OPUS corpus", remedy, file=text)
        return cls(parts[1], parts[2] or "latest")

    def __str__(self) -> str:
        return f"{OPUS}{self.name}@{self.release}"

    def locate(self, root: Path, kind: str, pattern: str) -> dict[str, Path]:
        """Files by name, laid out as in OPUS itself or as `opus_get` saves them."""
        prefix = f"{self.name}_{self.release}_{kind}_"
        saved = {path.name.removeprefix(prefix): path for path in root.glob(prefix + pattern)}
        mirrored = (root / self.name / self.release / kind).glob(pattern)
        return dict(sorted((saved | {path.name: path for path in mirrored}).items()))


def read_opus(corpus: OpusCorpus, request: Request) -> Iterator[Pair]:
    """Read from the folder in `OPUS_ROOT` if that is set, or else download into a cache."""
    from opustools.parse.alignment_parser import AlignmentParser, AlignmentParserError
    from opustools.parse.sentence_parser import SentenceParserError

    if not request.tgt:
        raise InputError(
            "OPUS is read by language pair", "Give a target language.", file=str(corpus)
        )
    mirror = os.environ.get("OPUS_ROOT")
    root = Path(mirror) if mirror else _download(corpus, request.src, request.tgt)
    alignment, languages, reverse = _find_alignment(corpus, root, request.src, request.tgt)
    with ExitStack() as stack:
        sides = [_open_side(corpus, root, language, stack) for language in languages]
        with redirect_stderr(io.StringIO()):  # it reports on measuring the file
            parser = AlignmentParser(stack.enter_context(gzip.open(alignment)))
        try:
            for pair in _pairs(parser, sides, reverse, request):
                if pair.src and pair.tgt:
                    yield pair
                else:
                    request.skipped["unaligned"] += 1
        except (AlignmentParserError, SentenceParserError, KeyError, IndexError) as error:
            cause = f"its XML is damaged ({getattr(error, 'message', repr(error))})"
            raise InputError(cause, f"Fetch its files in {root} again.", file=str(corpus)) from None


def _pairs(
    parser: Any, sides: list[dict[str, Source]], reverse: bool, request: Request
) -> Iterator[Pair]:
    while True:
        links, first_ids, second_ids, _, *names, _ = parser.collect_links()
        if names[0] is None:
            return
        names = [name.removesuffix(".gz") for name in names]
        if any(name not in side for name, side in zip(names, sides, strict=True)):
            request.skipped["document missing"] += len(links)
            continue
        first = _sentences(sides[0][names[0]], first_ids)
        second = _sentences(sides[1][names[1]], second_ids)
        for link in links:
            texts = _join(first, link[0]), _join(second, link[1])
            yield Pair(texts[reverse], texts[not reverse], names[reverse])


def _sentences(document: Source, ids: set[str]) -> dict[str, str]:
    from opustools.parse.sentence_parser import SentenceParser

    with document.open() as stream:
        parser = SentenceParser(stream, preprocessing="raw")
        parser.store_sentences(ids, doc_size=0)  # the size only serves its progress report
    return {key: " ".join(text.split()) for key, (text, _) in parser.sentences.items()}


def _join(sentences: dict[str, str], ids: str) -> str:
    """The text of a link's side, or nothing if part of it is missing."""
    parts = [sentences.get(key, "") for key in ids.split()]
    return " ".join(parts) if all(parts) else ""


def _find_alignment(
    corpus: OpusCorpus, root: Path, src: str, tgt: str
) -> tuple[Path, list[str], bool]:
    """The alignment file, its two languages, and whether the source is the second of them."""
    files = corpus.locate(root, "xml", "*-*.xml.gz")
    if not files:
        remedy = f"Expected {corpus.name}/{corpus.release}/xml/L1-L2.xml.gz there."
        raise InputError(f"it is not in {root}", remedy, file=str(corpus))
    pairs = {tuple(name.removesuffix(".xml.gz").split("-")): path for name, path in files.items()}
    texts = [name.removesuffix(".zip") for name in corpus.locate(root, "raw", "*.zip")]
    ours, theirs = _best_pair(corpus, pairs, texts, src, tgt)
    first, second = next(pair for pair in pairs if set(pair) == {ours, theirs})
    return pairs[first, second], [first, second], second == ours


def _best_pair(
    corpus: OpusCorpus, aligned: Collection[tuple[str, ...]], texts: list[str], src: str, tgt: str
) -> tuple[str, str]:
    """The source and the target in the corpus's own spelling, such as `pt_br` or `en_GB`.

    An alignment can name a language of which there is no text, so those that have both go first.
    """
    for pairs in ([pair for pair in aligned if set(pair) <= set(texts)], aligned):
        partners = defaultdict(list)
        for first, second in (pair for pair in pairs if len(pair) == 2):
            partners[first].append(second)
            partners[second].append(first)
        targets = {own: found for own in partners if (found := best_match(tgt, partners[own]))}
        if ours := best_match(src, sorted(targets)):
            return ours, targets[ours]
    for language in (src, tgt):
        if not best_match(language, partners):
            raise missing_language(language, partners, str(corpus))
    cause = f"it has no alignment of '{src}' with '{tgt}'"
    raise InputError(cause, "Choose another corpus, or other languages.", file=str(corpus))


def _open_side(
    corpus: OpusCorpus, root: Path, language: str, stack: ExitStack
) -> dict[str, Source]:
    """One language's untokenised documents, by the names that the alignment uses."""
    archive = corpus.locate(root, "raw", "*.zip").get(f"{language}.zip")
    if archive is None:
        remedy = f"Expected {corpus.name}/{corpus.release}/raw/{language}.zip there."
        raise InputError(f"its text in '{language}' is not in {root}", remedy, file=str(corpus))
    members = zip_members(Source.from_path(archive), stack)
    return {name.removeprefix(f"{corpus.name}/raw/"): member for name, member in members.items()}


def _download(corpus: OpusCorpus, src: str, tgt: str) -> Path:
    """The folder that holds this pair's files. It appears only when they are all there."""
    from opustools import OpusGet

    first, second = sorted(map(language_tag, (src, tgt)))
    folder = cache_folder("opus") / f"{corpus.name}_{corpus.release}_{first}-{second}"
    if folder.is_dir():
        return folder
    remedy = "Check the name, the languages and the network, or set OPUS_ROOT to a local copy."
    with atomic(folder) as fetched:
        getter = OpusGet(None, None, corpus.name, corpus.release, "raw", download_dir=fetched)
        getter.suppress_prompts = True
        try:
            with redirect_stdout(sys.stderr):
                listed = getter.get_response(getter.url)["corpora"]
                getter.download(_files_of_pair(corpus, listed, src, tgt), "")
            archives = list(corpus.locate(fetched, "raw", "*.zip").values())
            if not corpus.locate(fetched, "xml", "*.xml.gz") or len(archives) < 2:
                raise OSError(f"no files for {first}-{second}")
            if not all(map(zipfile.is_zipfile, archives)):
                raise OSError("the download was cut short")
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"it cannot be fetched ({error})", remedy, file=str(corpus)) from None
    return folder


def _files_of_pair(corpus: OpusCorpus, listed: list[dict], src: str, tgt: str) -> list[dict]:
    """Of all that OPUS lists for a corpus, an alignment and the text of its two languages."""
    if not listed:
        raise OSError("OPUS lists no such corpus or release")
    aligned = [(file["source"], file["target"]) for file in listed if file["target"]]
    texts = [file["source"] for file in listed if not file["target"]]
    ours, theirs = _best_pair(corpus, aligned, texts, src, tgt)
    wanted = ({ours, theirs}, {ours, ""}, {theirs, ""})
    return [file for file in listed if {file["source"], file["target"]} in wanted]
