"""The translate command."""

import logging
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from domainmt.cli.options import json_line, open_store, write_lines
from domainmt.errors import InputError
from domainmt.translation.decoding import Decoding
from domainmt.translation.segment import Segment, Translate, Translation

if TYPE_CHECKING:
    from domainmt.translation.translator import Translator

log = logging.getLogger(__name__)


def translate(
    model: Annotated[
        str | None,
        typer.Option(
            metavar="FOLDER|URI", help="An ensemble or an MLflow model. By default, the champion."
        ),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            "--input",
            "-i",
            help="Text, TSV, CSV, xlsx, JSON Lines, PO, XLIFF or TMX. By default, text on stdin.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, stdout.")
    ] = None,
    level: Annotated[
        Literal["sentence", "document"] | None,
        typer.Option(help="What is routed together. By default, as the ensemble was trained."),
    ] = None,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Print JSON lines: text, expert, confidence, fallback."),
    ] = False,
    memory: Annotated[
        list[Path] | None, typer.Option(help="Reuse its exact matches. May be repeated.")
    ] = None,
    glossary: Annotated[
        Path | None, typer.Option(help="Terms to fix, or to leave untranslated.")
    ] = None,
    beam: Annotated[
        int | None, typer.Option(min=1, max=64, help="By default, as evaluated, else 5.")
    ] = None,
    engine: Annotated[Literal["auto", "ctranslate2", "torch"], typer.Option()] = "auto",
) -> None:
    """Route text to the experts, and translate it."""
    for file in filter(None, (source, glossary, *(memory or ()))):
        if not file.exists():
            raise InputError("there is no such file", "Check the path.", file=file)
    if output and output.is_dir():
        raise InputError("it is a folder", "Name the file to write.", file=output)
    folder, decoding = _find_model(model)
    decoding = Decoding(beam or decoding.beam, decoding.length_penalty, engine)
    translator = _open(folder, decoding, memory, glossary)

    if source is None:
        _translate_stdin(translator, level, explain, output)
        return
    backbone = translator.ensemble.backbone
    _translate_file(
        lambda segments: translator.translate(segments, level),
        source,
        output,
        (backbone.src, backbone.tgt or ""),
        explain,
    )


def _find_model(model: str | None) -> tuple[Path, Decoding]:
    if model and ":/" not in model:
        folder = Path(model)
        if not folder.is_dir():
            remedy = "Give an ensemble's folder, or a URI such as models:/domainmt@champion."
            raise InputError(f"there is no model '{model}'", remedy)
        if not (folder / "MLmodel").exists():
            return folder, Decoding()
    from domainmt.tracking.packaging import fetch_model, unpack_model
    from domainmt.tracking.registry import champion_uri

    if not model or ":/" in model:
        store = open_store()
        folder = fetch_model(store, model or champion_uri(store))
    return unpack_model(folder)


def _open(
    folder: Path, decoding: Decoding, memory: list[Path] | None, glossary: Path | None
) -> "Translator":
    from domainmt.translation.ensemble import Ensemble
    from domainmt.translation.glossary import read_glossary
    from domainmt.translation.memory import read_memory
    from domainmt.translation.translator import Translator

    ensemble = Ensemble.load(folder)
    src, tgt = ensemble.backbone.src, ensemble.backbone.tgt or ""
    return Translator(
        ensemble,
        decoding,
        glossary=read_glossary(glossary, src, tgt) if glossary else None,
        memory=read_memory(memory, src, tgt) if memory else None,
    )


def _translate_stdin(
    translator: "Translator",
    level: Literal["sentence", "document"] | None,
    explain: bool,
    output: Path | None,
) -> None:
    from domainmt.corpus.decoding import read_lines
    from domainmt.corpus.readers.base import Source
    from domainmt.translation.files.text import segments_of

    with tempfile.TemporaryDirectory() as folder:
        if sys.stdin.isatty():  # answer each line as it is typed
            lines = (line.rstrip("\n") for line in sys.stdin)
            translations = translator.translate(segments_of(lines), level, read_ahead=1)
        else:  # through a file, since the encoding is found by reading ahead
            spooled = Path(folder) / "stdin"
            with spooled.open("wb") as stream:
                shutil.copyfileobj(sys.stdin.buffer, stream)
            segments = segments_of(read_lines(Source("stdin", lambda: spooled.open("rb"))))
            translations = _watched(translator.translate(segments, level))
        write_lines(map(_explained if explain else lambda each: each.text, translations), output)


def _translate_file(
    translate: Translate,
    source: Path,
    output: Path | None,
    languages: tuple[str, str],
    explain: bool,
) -> None:
    """With `explain`, stdout has the explanations, and the file is written only if asked for."""
    from domainmt.translation.files.filling import is_plain_text, translate_file

    line_by_line = is_plain_text(source)

    def explaining(segments: Iterable[Segment]) -> Iterator[Translation]:
        for translation in _watched(translate(segments)):
            # Formats other than text send an empty segment for each thing that they keep.
            if explain and (translation.text or line_by_line):
                print(_explained(translation))
            yield translation

    with tempfile.TemporaryDirectory() as folder:
        target = output or Path(folder) / source.name
        counts = translate_file(source, target, explaining, *languages)
        if not (output or explain):
            with target.open("rb") as stream:
                shutil.copyfileobj(stream, sys.stdout.buffer)
    log.info(
        "%s.", ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "Nothing to do"
    )


def _watched(translations: Iterable[Translation]) -> Iterator[Translation]:
    from domainmt.progress import progress

    repaired = 0
    with progress("translating", "segments") as bar:
        for translation in translations:
            bar.update(bool(translation.text))
            repaired += translation.repaired
            yield translation
    if repaired:
        log.warning("Segments that were repaired by rule, and need a look: %d.", repaired)


def _explained(translation: Translation) -> str:
    return json_line(asdict(translation))
