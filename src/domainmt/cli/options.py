"""What several commands share."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from domainmt.errors import InputError
from domainmt.storage import cache_folder

if TYPE_CHECKING:
    from domainmt.tracking.store import Store

Paths = Annotated[list[str], typer.Argument(help="Files, folders, zip files, or opus:NAME.")]
Src = Annotated[str, typer.Option(help="The source language, such as en.")]
Tgt = Annotated[str, typer.Option(help="The target language, such as de.")]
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


def open_store() -> "Store":
    """The store of the project that holds the working directory, or MLFLOW_TRACKING_URI's."""
    from domainmt.pipeline import paths
    from domainmt.pipeline.params import Tracking, load_params
    from domainmt.tracking.store import Store

    try:
        root = paths.project_root()
    except InputError:
        if not os.environ.get("MLFLOW_TRACKING_URI"):
            raise
        return Store(cache_folder("stores"), Tracking().name)
    return Store(root, load_params(root / paths.PARAMS).tracking.name)
