"""The translate command."""

import logging
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from domainmt.cli import models
from domainmt.cli.options import require_files, write_lines
from domainmt.errors import InputError
from domainmt.storage import json_line
from domainmt.text.segment import Segment, Translate, Translation
from domainmt.translation.model_cache import LOADED
from domainmt.translation.outputs import explained

if TYPE_CHECKING:
    from domainmt.translation.ensemble import Ensemble
    from domainmt.translation.translator import Translator

log = logging.getLogger(__name__)

Explain = Callable[[Translation], str] | None


def translate(
    model: models.Model = None,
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
        typer.Option(
            "--explain", help="Print JSON lines: text, expert, confidence, fallback, why."
        ),
    ] = False,
    memory: models.Memories = None,
    glossary: models.Glossary = None,
    beam: models.Beam = None,
    engine: models.Engine = "auto",
    max_loaded: models.MaxLoaded = LOADED,
) -> None:
    """Route text to the experts, and translate it."""
    require_files(source, glossary, *(memory or ()))
    if output and output.is_dir():
        raise InputError("it is a folder", "Name the file to write.", file=output)
    translator = models.open_translator(
        *models.find_model(model), beam, engine, memory, glossary, max_loaded
    )
    explainer = partial(_explained, translator.ensemble) if explain else None

    if source is None:
        _translate_stdin(translator, level, explainer, output)
        return
    backbone = translator.ensemble.backbone
    _translate_file(
        lambda segments: translator.translate(segments, level),
        source,
        output,
        (backbone.src, backbone.tgt or ""),
        explainer,
    )


def _translate_stdin(
    translator: "Translator",
    level: Literal["sentence", "document"] | None,
    explain: Explain,
    output: Path | None,
) -> None:
    from domainmt.formats.base import Source
    from domainmt.formats.encoding import read_lines
    from domainmt.formats.plain.filler import segments_of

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
        write_lines(map(explain or (lambda each: each.text), translations), output)


def _translate_file(
    translate: Translate,
    source: Path,
    output: Path | None,
    languages: tuple[str, str],
    explain: Explain,
) -> None:
    """With `explain`, stdout has the explanations, and the file is written only if asked for."""
    from domainmt.formats.filling import is_plain_text, translate_file

    line_by_line = is_plain_text(source)

    def explaining(segments: Iterable[Segment]) -> Iterator[Translation]:
        for translation in _watched(translate(segments)):
            # Formats other than text send an empty segment for each thing that they keep.
            if explain and (translation.text or line_by_line):
                print(explain(translation))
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


def _explained(ensemble: "Ensemble", translation: Translation) -> str:
    from domainmt.translation.routing import cluster_name, explain

    name, why = cluster_name(ensemble, translation.cluster), explain(ensemble, translation)
    return json_line({**explained(translation), "cluster_name": name, "why": why})
