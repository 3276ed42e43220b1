"""The one table of file endings, and the reader and the filler behind each."""

import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import IO, Any, Literal

from domainmt.formats.archives import compression_of
from domainmt.formats.base import Request, Source
from domainmt.formats.job import Job
from domainmt.text.pair import Pair


@dataclass(frozen=True)
class Format:
    """Functions by name, so that a format's libraries load only when one of its files is met."""

    reader: str | None = None
    filler: str | None = None
    merger: str | None = None  # joins an input and an existing output, if `Job.carry` will not do
    # A file holds both languages and may be filled in place, one language by key, or one as prose.
    kind: Literal["bilingual", "resource", "document"] = "bilingual"
    dialect: str | None = None  # of a resource file, which has this for a reader and a filler

    def read(self, source: Source, request: Request) -> Iterator[Pair]:
        """A pair's `doc` is unique only within its file, and its `label` is one that it states."""
        pairs: Iterator[Pair] = find(self.reader)(source, request)
        return pairs

    def fill(self, job: Job, out: IO[bytes]) -> None:
        find(self.filler)(job, out)

    def merge(self, job: Job, existing: Source, out: IO[bytes]) -> None:
        find(self.merger)(job, existing, out)


TEXT = Format("plain:read_text", "plain:fill_text", kind="document")
_TABLE = {
    ".tmx": Format("tmx.reader:read_tmx", "tmx.filler:fill_tmx"),
    ".xlf .xliff .sdlxliff .mqxliff .mxliff": Format(
        "xliff.reader:read_xliff", "xliff.filler:fill_xliff"
    ),
    ".po .pot": Format("po.reader:read_po", "po.filler:fill_po", "po.merging:merge_po"),
    ".mo": Format("po.reader:read_mo"),
    ".tsv .tab .csv": Format("delimited:read_delimited", "delimited:fill_delimited"),
    ".xlsx .xlsm": Format("xlsx.reader:read_xlsx", "xlsx.filler:fill_xlsx"),
    ".jsonl .ndjson": Format("jsonl:read_jsonl", "jsonl:fill_jsonl"),
    ".parquet": Format("parquet:read_parquet"),
    ".txt": TEXT,
    ".json": Format(kind="resource", dialect="json_messages:DIALECT"),
    ".arb": Format(kind="resource", dialect="json_messages:ARB"),
    ".xml": Format(kind="resource", dialect="android:DIALECT"),
    ".strings": Format(kind="resource", dialect="apple_strings:DIALECT"),
    ".xcstrings": Format(dialect="xcstrings:DIALECT"),
    ".properties": Format(kind="resource", dialect="properties:DIALECT"),
    ".yml .yaml": Format(kind="resource", dialect="rails:DIALECT"),
    ".ts": Format(dialect="qt:DIALECT"),
    ".resx .resw": Format(kind="resource", dialect="resx:DIALECT"),
    ".ftl": Format(kind="resource", dialect="fluent:DIALECT"),
    ".md .markdown": Format(filler="documents.fillers:fill_markdown", kind="document"),
    ".html .htm .xhtml": Format(filler="documents.fillers:fill_html", kind="document"),
    ".docx .docm .dotx": Format(filler="documents.fillers:fill_docx", kind="document"),
    ".srt": Format(filler="subtitles:fill_srt", kind="document"),
    ".vtt": Format(filler="subtitles:fill_vtt", kind="document"),
}
FORMATS = {ending: format for endings, format in _TABLE.items() for ending in endings.split()}

# What to do with a file that is near to one of these formats.
CONVERSIONS = {
    **dict.fromkeys([".xls", ".ods", ".numbers"], "Save it as .xlsx or .csv."),
    **dict.fromkeys([".tar", ".tgz", ".7z", ".rar", ".zst"], "Unpack it first."),
    **dict.fromkeys([".doc", ".odt", ".rtf"], "Save it as .docx."),
    ".sdltm": "Export it as TMX.",
}


def ending_of(path: PurePath) -> str:
    """In lower case, and without that of any compression."""
    return PurePath(path.stem if compression_of(path) else path.name).suffix.lower()


def find(name: str | None) -> Any:
    return pkgutil.resolve_name(f"domainmt.formats.{name}")
