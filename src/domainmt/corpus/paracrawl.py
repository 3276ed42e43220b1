"""ParaCrawl's own TMX files. Unlike OPUS's copy, they give each sentence's web page."""

import os
import urllib.request
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path

from domainmt.corpus.remote import PARACRAWL
from domainmt.errors import InputError
from domainmt.formats.archives import unpacked
from domainmt.formats.base import Request, Source
from domainmt.progress import progress
from domainmt.storage import atomic, cache_folder
from domainmt.text.languages import language_of
from domainmt.text.pair import Pair

_RELEASES = {"7.1": "https://s3.amazonaws.com/web-language-models/paracrawl/release7.1"}
_TIMEOUT = 60  # seconds of silence


def read_paracrawl(name: str, request: Request) -> Iterator[Pair]:
    """Read from the folder in `PARACRAWL_ROOT` if that is set, or else download into a cache."""
    from domainmt.formats.tmx.reader import read_tmx

    release = name.removeprefix(PARACRAWL)
    if release not in _RELEASES:
        remedy = f"Write {PARACRAWL}{max(_RELEASES)}, or put another release's TMX file in data/."
        raise InputError("it is not a release that can be fetched", remedy, file=name)
    languages = {language_of(code) or code for code in (request.src, request.tgt or "en")}
    if len(languages - {"en"}) != 1:
        cause = "it pairs English with one other language"
        raise InputError(cause, "Give both languages, with en as one of them.", file=name)

    file_name = f"en-{min(languages - {'en'})}.tmx.gz"
    if mirror := os.environ.get("PARACRAWL_ROOT"):
        file = Path(mirror, file_name)
        if not file.is_file():
            raise InputError(f"it is not in {mirror}", f"Expected {file_name} there.", file=name)
    elif not (file := cache_folder("paracrawl") / release / file_name).is_file():
        _download(f"{_RELEASES[release]}/{file_name}", file)
    return read_tmx(unpacked(Source.from_path(file), file), request)


def _download(url: str, file: Path) -> None:
    try:
        with (
            atomic(file) as scratch,
            urllib.request.urlopen(url, timeout=_TIMEOUT) as response,
            scratch.open("wb") as stream,
        ):
            size = response.length
            with progress(f"fetching {file.name}", "MiB", total=size and size >> 20) as bar:
                while block := response.read(2**20):
                    stream.write(block)
                    bar.update()
            if size is not None and stream.tell() != size:
                raise OSError("the download was cut short")
    except (OSError, HTTPException) as error:
        remedy = "Check the languages and the network, or set PARACRAWL_ROOT to a local copy."
        raise InputError(f"it cannot be fetched ({error})", remedy, file=url) from None
