"""Reading and writing a resource file, and telling it from settings and data of the same ending."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import inf
from pathlib import Path, PurePath
from typing import IO, Self

from domainmt.errors import InputError
from domainmt.formats.archives import reporting_faults, unpacked
from domainmt.formats.base import Source, Unsuited
from domainmt.formats.encoding import encoding_of, read_blocks
from domainmt.formats.endings import FORMATS, ending_of, find
from domainmt.formats.resources.places import places_of, stated_languages
from domainmt.formats.resources.plurals import with_forms
from domainmt.formats.resources.tree import Dialect, Tree, reads_as_prose
from domainmt.formats.saving import newline_in, save
from domainmt.text.languages import best_match, language_of

MAX_SIZE = 32 * 2**20  # bytes. Unlike a corpus, it is held whole.

_SHORT = 20
_SCALAR = re.compile(r"(?<![^\s:,\[])(?:-?[\d.]+|true|false)\Z")
_BEFORE_XML = b"\0\t\n\r \xef\xbb\xbf\xfe\xff"  # space and BOMs
_SETTINGS = re.compile(
    r"""(?ix) (?:package(?:-lock)?|composer|[jt]sconfig(?:\..*)?|manifest|dataset_info)\.json
    | (?:mkdocs|_?config|application(?:-.*)?)\.ya?ml | donottranslate.*\.xml
    | (?:application(?:-.*)?|log4j2?|logging|gradle.*|local|build|pom|sonar-project)\.properties"""
)


@dataclass(frozen=True)
class Resource:
    source: Source
    path: PurePath
    dialect: Dialect
    is_bilingual: bool
    encoding: str
    newline: str
    tree: Tree

    @classmethod
    def read(cls, source: Source, path: PurePath, ending: str | None = None) -> Self:
        format = FORMATS[ending or ending_of(path)]
        dialect: Dialect = find(f"resources.{format.dialect}")
        with reporting_faults(source.name), source.open() as stream:
            data = stream.read(MAX_SIZE + 1)
        if cause := _why_unsuited(path.name, data, is_xml=bool(dialect.declaration)):
            raise Unsuited(cause, file=source.name)
        if len(data) > MAX_SIZE:
            cause = f"it is larger than the limit of {MAX_SIZE >> 20} MiB for a resource file"
            raise InputError(cause, "Split it.", file=source.name)
        source = Source(
            source.name, lambda: io.BytesIO(data), source.encoding or dialect.legacy_encoding
        )
        with naming(source.name):
            encoding = encoding_of(source, dialect.declaration)
            text = "".join(read_blocks(source, encoding))
            tree = dialect.parse(re.sub(r"\r\n?", "\n", text).rstrip("\x1a"))
        return cls(
            source, path, dialect, format.kind == "bilingual", encoding, newline_in(text), tree
        )

    @classmethod
    def at(cls, path: Path, encoding: str | None, ending: str | None = None) -> Self:
        return cls.read(unpacked(Source.from_path(path, encoding), path), path.absolute(), ending)

    @property
    def languages(self) -> list[str]:
        """What the file says of itself, or else what its path does."""
        return list(self.tree.languages) or stated_languages(self.path)

    @property
    def texts(self) -> list[str]:
        return list(self.tree.texts.values())

    def other_language(self, wanted: str) -> str | None:
        """The one that it is in, if not `wanted`. Its text must bear out a path such as `hr/`."""
        stated = self.languages
        if not stated or best_match(wanted, stated):
            return None
        if self.tree.languages:
            return stated[0]
        theirs, ours = (self.likelihoods.get(language_of(it), -inf) for it in (stated[0], wanted))
        return stated[0] if theirs > ours else None

    @cached_property
    def likelihoods(self) -> dict[str | None, float]:
        """Of each language that the identifier knows: their logs, over the root of the bytes."""
        import py3langid

        sample = "\n".join(text[:200] for text in self.texts[:200]).encode()
        ranked = py3langid.rank(sample) if sample else ()
        return {language: score / len(sample) ** 0.5 for language, score in ranked}

    def template(self, src: str, tgt: str) -> Tree:
        """The file as it would be in the target language, but for its texts."""
        with naming(self.source.name):
            tree = self._parsed(self.dialect.localise(self.tree, src, tgt), self.tree)
            return self._parsed(with_forms(tree, src, tgt), tree)

    def _parsed(self, text: str, known: Tree) -> Tree:
        return known if text == known.text else self.dialect.parse(text)

    def check(self, language: str | None = None) -> Self:
        """Refuse what only has a resource file's syntax."""
        has_entries = self.tree.is_evident and not all(n.is_fixed for n in self.tree.root.children)
        if not (self.texts or has_entries or self.is_bilingual):
            cause = "it holds no texts to translate"
        elif not (self.tree.is_evident or self._has_prose(language)):
            cause = "it seems to hold settings or data, and no texts to translate"
        else:
            return self
        name = (
            f"en{ending_of(self.path)}" if self.dialect.legacy_encoding is None else "messages_en"
        )
        remedy = f"If it does, name it after its language, as in {name}." if self.texts else ""
        raise Unsuited(cause, remedy, file=self.source.name)

    def _has_prose(self, language: str | None) -> bool:
        """The less its path says, the more its values must read as prose."""

        def is_meant(tag: str | None) -> bool:  # sa.json is no Sanskrit if English is wanted
            return bool(tag and (best_match(language, [tag]) if language else language_of(tag)))

        if is_meant(self.path.name.partition(".")[0]):
            return True
        tree, texts = self.tree, self.texts
        others = [node for _, node in tree.root.walk() if not (node.value or node.children)]
        scalars = sum(bool(_SCALAR.search(tree.text, node.start, node.end)) for node in others)
        # A short list may be the days of the week, but a list of objects is a table.
        keys = [key[1:] if len(texts) > _SHORT else key[1:-1] for key in tree.texts]
        in_lists = sum(any(map(str.isdigit, key)) for key in keys)
        if scalars > len(texts) / 5 or in_lists > len(texts) * 4 / 5:
            return False
        share = sum(map(reads_as_prose, texts)) / len(texts)
        if any(is_meant(place.language) for place in places_of(self.path)):
            return share >= 1 / 3
        return share > 1 / 2 and self.dialect.is_often_unnamed

    def write(self, tree: Tree, out: IO[bytes]) -> None:
        """In its own encoding, with the format's escapes for what that lacks."""
        text, encoding = tree.text.replace("\n", self.newline), self.encoding
        if self.dialect.escape:
            escape = self.dialect.escape
            text = re.sub(r"[^\0-\x7f]", lambda it: _fitted(it[0], encoding) or escape(it[0]), text)
        elif not (self.dialect.declaration or _fitted(text, encoding)):
            encoding = "utf-8"
        save([text], out, self.source, encoding, "xmlcharrefreplace")


def _why_unsuited(name: str, data: bytes, is_xml: bool) -> str | None:
    if _SETTINGS.fullmatch(name):
        return "by its name it holds settings, and no texts to translate"
    if data.startswith(b"bplist"):
        return "it is compiled, and only the project's own copy can be read"
    if is_xml and not data.lstrip(_BEFORE_XML).startswith(b"<"):  # TypeScript, or video
        return "it is not a resource file, which with this ending is XML"
    return None


def _fitted(text: str, encoding: str) -> str:
    try:
        codecs.encode(text, encoding)
    except UnicodeEncodeError:
        return ""
    return text


@contextmanager
def naming(file: str) -> Iterator[None]:
    """The formats see only text, so their errors get the file's name here."""
    try:
        yield
    except InputError as error:
        kind = Unsuited if isinstance(error, Unsuited) else InputError
        raise kind(error.cause, error.remedy, file=file, line=error.line) from None
    except RecursionError:
        raise InputError("it is nested too deeply", "Check that it is whole.", file=file) from None


def check_resource(source: Path, encoding: str | None) -> None:
    if source.is_file():
        Resource.at(source, encoding).check()
