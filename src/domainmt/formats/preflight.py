"""What is asked of an input and an output before a model loads."""

from pathlib import Path

from domainmt.errors import InputError
from domainmt.formats.endings import CONVERSIONS, FORMATS, TEXT, Format, ending_of
from domainmt.formats.receipts import check_untouched
from domainmt.storage import check_output
from domainmt.text.languages import best_match, language_of

_TEXT_ENDINGS = (".txt", ".text", ".src", ".source", ".tgt", ".trg", ".target")
_NO_LANGUAGES = (".ts", ".sh")  # Tsonga and Serbo-Croatian, but far more often code
# An output may have any other name, such as de.po.new. These promise what it would not be.
_NEVER_WRITTEN = {*CONVERSIONS, ".docx", ".odt", ".pdf", ".xml", ".zip"}


def check_files(source: Path, target: Path | None, src: str | None = None) -> Format:
    """The format to fill, if the output can take it.

    An ending such as .en is text. Once `src` is known it must name that language: .pl is Perl too.
    """
    if not source.exists():
        raise InputError("there is no such file", "Check the path.", file=source)
    if source.is_dir():
        raise InputError("it is a folder", "Name a file.", file=source)
    format = _format_of(source, src)
    if target is None:
        return format
    check_output(target, [source] if format is TEXT else [])
    ours, theirs = ending_of(source), ending_of(target)
    if theirs in _NEVER_WRITTEN or FORMATS.get(theirs, TEXT) not in (format, TEXT):
        cause = f"the output has the format of {source.name}, which is not {theirs}"
        remedy = f"End its name in {'.txt' if format is TEXT else ours}."
        raise InputError(cause, remedy, file=target)
    if format is TEXT:
        check_untouched(target)
    return format


def _format_of(path: Path, src: str | None) -> Format:
    """Text is known by its ending too, since keys and code must not be translated as prose."""
    ending = ending_of(path)
    if ending in FORMATS and FORMATS[ending].filler:
        return FORMATS[ending]
    is_language = ending not in (*FORMATS, *_NO_LANGUAGES) and (
        best_match(src, [ending[1:]]) if src else language_of(ending[1:])
    )
    is_stream = not ending and (not path.is_file() or path.parts[:2] == ("/", "dev"))
    if ending in _TEXT_ENDINGS or is_language or is_stream:
        return TEXT
    known = ", ".join(ending for ending, format in FORMATS.items() if format.filler)
    remedy = f"These can: {known}. If it is plain prose, name it .txt or give it on stdin."
    kind = f"{ending} files" if ending else "files with no ending"
    raise InputError(f"{kind} cannot be translated", remedy, file=path)
