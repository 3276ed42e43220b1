"""A Word document: a zip archive, of which only the parts that hold text are changed."""

import io
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from zipfile import BadZipFile, ZipFile

import langcodes
from lxml import etree

from domainmt.errors import InputError
from domainmt.formats.base import Source
from domainmt.formats.documents.phrasebook import Phrasebook
from domainmt.formats.documents.word import Story
from domainmt.formats.job import Job
from domainmt.formats.limits import check_unpacked
from domainmt.text.languages import best_match, language_tag

MAX_XML = 50 * 2**20  # bytes of text and styles, which are held in memory as a tree

_PART = re.compile(
    r"(?:wordprocessingml\.|ms-word\.document\.macroEnabled\.)(?:document\.)?"
    r"(main|header|footer|footnotes|endnotes|styles)\+xml"
)
# By name or id: code, in Word's and pandoc's styles, and what translation tools leave alone.
_KEPT_STYLE = re.compile(
    r"(?i).*(?:(?<![a-z])code(?![a-z])|verbatim|preformatted|(?:no|not)[ _-]?translat).*"
    r"|HTML ?(?:Code|Keyboard|Sample|Typewriter|Variable)|Macro ?Text|tw4win(?:Ex|In)ternal"
    r"|(?-i:[A-Z]\w+Tok)"
)


def rewrite_docx(job: Job, book: Phrasebook) -> dict[str, bytes]:
    """The parts that have changed, by their names."""
    with _opened(job.source) as archive:
        parts = _parts(archive, job.source.name)
    roots = [root for name, (kind, root) in parts.items() if kind == "styles"]
    kept = {
        style.get(style.tag + "Id")
        for root in roots
        for style in root.iterfind("{*}style")
        if any(map(_KEPT_STYLE.fullmatch, style.xpath("*[local-name() = 'name']/@*")))
    }
    changed = {}
    for name, (kind, root) in parts.items():
        story = Story(book, kept - {None})
        rewritten = [story.rewrite(paragraph) for paragraph in list(root.iter(_tag(root, "p")))]
        rewritten += map(story.describe, root.iter("{*}docPr"))
        if any(rewritten) or (kind == "styles" and book.has_changes):
            _set_language(root, job.src, job.tgt)
            changed[name] = etree.tostring(root.getroottree(), encoding="UTF-8", standalone=True)
    return changed


def packed(source: Source, changed: dict[str, bytes]) -> bytes:
    result = io.BytesIO()
    with _opened(source) as archive, ZipFile(result, "w") as out:
        for member in archive.infolist():
            with archive.open(member) as old, out.open(copy(member), "w") as new:
                shutil.copyfileobj(
                    io.BytesIO(changed[member.filename]) if member.filename in changed else old, new
                )
    return result.getvalue()


@contextmanager
def _opened(source: Source) -> Iterator[ZipFile]:
    try:
        with source.open() as stream:
            archive = ZipFile(io.BytesIO(data := stream.read()))
        check_unpacked(sum(each.file_size for each in archive.infolist()), len(data), source.name)
        yield archive
    except (
        BadZipFile,
        EOFError,
        LookupError,
        RuntimeError,
        SyntaxError,
        ValueError,
        zlib.error,
    ) as error:
        cause = f"it is not a sound Word document, or not what its name says ({error})"
        remedy = "Save it again as .docx, without a password."
        raise InputError(cause, remedy, file=source.name) from None


def _parts(archive: ZipFile, file: str) -> dict[str, tuple[str, etree._Element]]:
    """Each with its kind, the main text first."""
    members = {member.filename.lower(): member for member in archive.infolist()}
    size = 0

    def parsed(name: str) -> etree._Element:
        nonlocal size
        if (size := size + archive.getinfo(name).file_size) > MAX_XML:
            cause = f"its text unpacks to more than the limit of {MAX_XML:,} bytes"
            raise InputError(cause, "Split it into chapters.", file=file)
        root = etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))
        if root.getroottree().docinfo.doctype:
            raise ValueError(f"{name} has a DTD")
        return root

    kinds = {}
    for entry in parsed("[Content_Types].xml"):
        # Some programs make the main part's type the default for .xml.
        name = entry.get("PartName", "word/document.xml").lstrip("/").lower()
        if (match := _PART.search(entry.get("ContentType", ""))) and name in members:
            kinds[members[name].filename] = match[1]
    if "main" not in kinds.values():
        raise ValueError("it has no main text")
    order = sorted(kinds, key=lambda name: kinds[name] != "main")
    return {name: (kinds[name], parsed(name)) for name in order}


def _tag(root: etree._Element, name: str) -> str:
    return f"{{{etree.QName(root).namespace}}}{name}"


def _set_language(root: etree._Element, src: str, tgt: str) -> None:
    """Or Word would check the spelling, and hyphenate, as if it were still the source."""
    language = langcodes.Language.get(language_tag(tgt), normalize=False)
    tag = str(language.update_dict({"territory": language.maximize().territory}))
    for element in root.iter(_tag(root, "lang")):
        if best_match(src, [element.get(_tag(root, "val"), "")]):
            element.set(_tag(root, "val"), tag)
