"""The translate command."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from domainmt.cli import models
from domainmt.cli.options import Encoding, require_files, write_lines
from domainmt.storage import check_output, json_line, naming_full_disk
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
    src: models.Src = None,
    tgt: models.Tgt = None,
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
    encoding: Encoding = None,
    beam: models.Beam = None,
    engine: models.Engine = None,
    max_loaded: models.MaxLoaded = LOADED,
) -> None:
    """Route text to the experts, and translate it."""
    from domainmt.formats.preflight import check_files

    require_files(source, glossary, *(memory or ()))
    in_place = source and output and output.exists() and output.samefile(source)
    check_output(output, [glossary] if in_place else [glossary, *(memory or ())])
    if source:
        check_files(source, output, encoding)
    elif output:
        _check_stdin_output(output)
    translator = models.open_translator(
        *models.find_model(model, src, tgt),
        beam,
        engine,
        memory,
        glossary,
        max_loaded,
        encoding=encoding,
    )
    explainer = partial(_explained, translator.ensemble) if explain else None

    if source is None:
        _translate_stdin(translator, level, explainer, output, encoding)
        return
    backbone = translator.ensemble.backbone
    _translate_file(
        lambda segments: translator.translate(segments, level),
        source,
        output,
        (backbone.src, backbone.tgt or ""),
        explainer,
        encoding,
    )


def _check_stdin_output(output: Path) -> None:
    with suppress(OSError):  # the output may be new, and stdin no file
        if os.path.samestat(os.fstat(sys.stdin.fileno()), output.stat()):
            check_output(output, [output])


def _translate_stdin(
    translator: "Translator",
    level: Literal["sentence", "document"] | None,
    explain: Explain,
    output: Path | None,
    encoding: str | None,
) -> None:
    from domainmt.formats.base import Source
    from domainmt.formats.encoding import read_lines
    from domainmt.formats.plain import segments_of
    from domainmt.formats.receipts import is_untouched, keep_receipt

    with tempfile.TemporaryDirectory() as folder:
        if sys.stdin.isatty():  # answer each line as it is typed
            typed = segments_of(sys.stdin, "stdin")
            translations = _noted(translator.translate(typed, level, read_ahead=1))
        else:  # through a file, so that a fault in its last line is found before any decoding
            spooled = Path(folder) / "stdin"
            with naming_full_disk(Path(folder).parent), spooled.open("wb") as stream:
                shutil.copyfileobj(sys.stdin.buffer, stream)
            source = Source("stdin", lambda: spooled.open("rb"), encoding)
            for _ in segments_of(read_lines(source), "stdin"):
                pass
            segments = segments_of(read_lines(source), "stdin")
            translations = _watched(translator.translate(segments, level), by_line=True)
        lines = map(explain or (lambda each: each.text), translations)
        write_lines(lines, output, back_up=bool(output and not is_untouched(output)))
    if output:
        keep_receipt(output)


def _translate_file(
    translate: Translate,
    source: Path,
    output: Path | None,
    languages: tuple[str, str],
    explain: Explain,
    encoding: str | None,
) -> None:
    """With `explain`, stdout has the explanations, and the file is written only if asked for."""
    from domainmt.formats.endings import TEXT
    from domainmt.formats.filling import translate_file
    from domainmt.formats.preflight import check_files

    by_line = check_files(source, None, encoding) is TEXT

    def explaining(segments: Iterable[Segment]) -> Iterator[Translation]:
        for translation in _watched(translate(segments), by_line):
            # Formats other than text send an empty segment for each thing that they keep.
            if explain and (translation.text or by_line):
                print(explain(translation))
            yield translation

    target = output or (Path(os.devnull) if explain else None)
    counts = translate_file(source, target, explaining, *languages, encoding)
    log.info(
        "%s.", ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "Nothing to do"
    )


def _watched(translations: Iterable[Translation], by_line: bool) -> Iterator[Translation]:
    """Show progress, and then what needs review. Text has no place for notes, so name its lines."""
    from domainmt.progress import progress

    repaired, flagged = 0, []
    with progress("translating", "segments") as bar:
        for line, translation in enumerate(translations, 1):
            bar.update(bool(translation.text))
            repaired += translation.repaired
            if translation.flags or (by_line and translation.repaired):
                flagged.append((line, translation.flags or ("repaired",)))
            yield translation
    for line, flags in flagged if by_line else ():
        log.warning("line %d: check %s", line, ", ".join(flags))
    if repaired:
        log.warning("Segments that were repaired by rule, and need a look: %d.", repaired)
    if flagged:
        log.warning("Segments that are flagged for review: %d.", len(flagged))


def _noted(translations: Iterable[Translation]) -> Iterator[Translation]:
    for translation in translations:
        yield translation
        if translation.note:
            log.warning("%s", translation.note)


def _explained(ensemble: "Ensemble", translation: Translation) -> str:
    from domainmt.translation.routing import cluster_name, explain

    name, why = cluster_name(ensemble, translation.cluster), explain(ensemble, translation)
    return json_line({**explained(translation), "cluster_name": name, "why": why})
