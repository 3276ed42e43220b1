"""What several commands share."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from domainmt.errors import InputError

if TYPE_CHECKING:
    from domainmt.project import languages

log = logging.getLogger(__name__)

Paths = Annotated[list[str], typer.Argument(help="Files, folders, zip files, or opus:NAME.")]
Src = Annotated[str, typer.Option(help="The source language, such as en.")]
Tgt = Annotated[str, typer.Option(help="The target language, such as de.")]
Language = Annotated[
    str | None, typer.Option("--tgt", help="Which language, if the project has several.")
]
Languages = Annotated[
    str | None,
    typer.Option("--tgt", help="Which of the project's languages, such as de,fr. By default, all."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _known_encoding(name: str | None) -> str | None:
    if name:
        from domainmt.formats.encoding import check_encoding

        check_encoding(name)
    return name


Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        callback=_known_encoding,
        help="Of files that state none, such as windows-1252. By default, UTF-8.",
    ),
]


def require_files(*files: Path | None) -> None:
    for file in filter(None, files):
        if not file.exists():
            raise InputError("there is no such file", "Check the path.", file=file)


def write_lines(lines: Iterable[str], file: Path | None, back_up: bool = False) -> None:
    from domainmt.formats.saving import writing

    if file is None:
        for line in lines:
            print(line)
        return
    with writing(file, back_up) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)


def for_each_language(
    tgt: str | None, work: Callable[["languages.Language"], None], headings: bool = False
) -> None:
    """Of several languages, one that fails does not stop the rest, and sets the exit code."""
    from domainmt.project import languages

    chosen, failed = languages.languages(tgt), False
    if len(chosen) == 1:
        return work(chosen[0])
    for language in chosen:
        if headings:
            print("\n" * (language != chosen[0]) + f"{language.tgt}:", flush=True)
        try:
            work(language)
        except InputError as error:
            log.error("error: %s: %s", language.tgt, error)
            failed = True
    raise typer.Exit(2 if failed else 0)
