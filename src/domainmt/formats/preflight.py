"""What is asked of an input and an output before a model loads."""

import re
from collections.abc import Sequence
from pathlib import Path

from domainmt.errors import InputError
from domainmt.formats.archives import reporting_faults, unpacked
from domainmt.formats.base import Source
from domainmt.formats.endings import CONVERSIONS, FORMATS, TEXT, Format, ending_of
from domainmt.formats.plain import is_table_to_fill
from domainmt.storage import check_output
from domainmt.text.languages import best_match, language_of

_TEXT_ENDINGS = ("", ".txt", ".text", ".src", ".source", ".tgt", ".trg", ".target", ".tok", ".raw")
# Of the files with no ending, these are settings or code: .env, Dockerfile.
_NO_PROSE = re.compile(r"\..*|[A-Z]\w*file|makefile|dockerfile|config")
_NO_LANGUAGES = (".ts", ".sh")  # Tsonga and Serbo-Croatian, but far more often code
# An output may have any other name, such as de.po.new. These promise what it would not be.
_NEVER_WRITTEN = {*CONVERSIONS, ".docx", ".odt", ".pdf", ".xml", ".zip"}


def check_paths(
    source: Path | None,
    target: Path | None,
    memory: Sequence[Path],
    glossary: Path | None,
    encoding: str | None,
    corrections: Path | None = None,
) -> bool:
    """Refuse all that can be refused with no model, and say whether the input is plain text."""
    for file in filter(None, (source, glossary, corrections, *memory)):
        if not file.exists():
            raise InputError("there is no such file", "Check the path.", file=file)
    if source and source.is_dir():
        check_folders(source, target)
        return False
    format = check_files(source, target, encoding) if source else TEXT
    # These are only added to, so they may also serve as the memory.
    in_place = source and target and target.exists() and target.samefile(source)
    check_output(target, [glossary, corrections, *(() if in_place or format.dialect else memory)])
    return format is TEXT


def check_files(
    source: Path, target: Path | None, encoding: str | None, src: str | None = None
) -> Format:
    """The format to fill, if the output can take it.

    An ending such as .en is text. Once `src` is known it must name that language: .pl is Perl too.
    """
    if not source.exists():
        raise InputError("there is no such file", "Check the path.", file=source)
    if source.is_dir():
        raise InputError("it is a folder", "Name a file.", file=source)
    format = _format_of(source, src)
    if ending_of(source) == ".txt" and source.is_file():
        with reporting_faults(str(source)):
            if is_table_to_fill(unpacked(Source.from_path(source, encoding), source)):
                format = FORMATS[".tsv"]
    if format.dialect:
        from domainmt.formats.resources.files import check_resource

        check_resource(source, encoding)
    if target is None:
        return format
    check_output(target, [] if format.kind == "bilingual" else [source])
    ours, theirs = ending_of(source), ending_of(target)
    if FORMATS.get(theirs, None if theirs in _NEVER_WRITTEN else TEXT) not in (format, TEXT):
        cause = f"the output has the format of {source.name}, which is not {theirs}"
        remedy = f"End its name in {'.txt' if format is TEXT else ours}."
        raise InputError(cause, remedy, file=target)
    return format


def check_folders(source: Path, target: Path | None) -> Path:
    """The folder for the outputs, which may be that of the inputs."""
    if target is None:
        raise InputError("it is a folder", "Name a folder for the outputs too.", file=source)
    if target.exists() and not target.is_dir():
        raise InputError("it is a file, and the input is a folder", "Name a folder.", file=target)
    check_output(target / ".any")
    return target


def _format_of(path: Path, src: str | None) -> Format:
    """Text is known by its ending too, since keys and code must not be translated as prose."""
    ending = ending_of(path)
    if ending in FORMATS and (FORMATS[ending].filler or FORMATS[ending].dialect):
        return FORMATS[ending]
    is_language = ending not in (*FORMATS, *_NO_LANGUAGES) and language_of(ending[1:])
    if is_language and (not src or best_match(src, [ending[1:]])):
        return TEXT
    if ending in _TEXT_ENDINGS and (ending or not _is_code(path)):
        return TEXT
    known = ", ".join(
        ending for ending, format in FORMATS.items() if format.filler or format.dialect
    )
    remedy = f"These can: {known}. If it is plain prose, name it .txt or give it on stdin."
    cause = f"{ending} files cannot be translated" if ending else "code cannot be translated"
    raise InputError(f"{cause} from '{src}'" if is_language else cause, remedy, file=path)


def _is_code(path: Path) -> bool:
    if not path.is_file() or path.parts[:2] == ("/", "dev"):  # a stream can be read only once
        return False
    with reporting_faults(str(path)), path.open("rb") as stream:
        return bool(_NO_PROSE.fullmatch(path.name)) or stream.read(2).startswith((b"#!", b"<?"))
