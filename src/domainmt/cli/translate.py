"""The translate command."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from domainmt.cli import models
from domainmt.cli.options import Encoding, write_lines
from domainmt.storage import check_output, json_line, naming_full_disk
from domainmt.text.segment import Segment, Translation
from domainmt.translation.model_cache import LOADED
from domainmt.translation.outputs import explained

if TYPE_CHECKING:
    from domainmt.translation.ensemble import Ensemble

log = logging.getLogger(__name__)


def translate(
    model: models.Model = None,
    src: models.Src = None,
    tgt: models.Tgt = None,
    source: Annotated[
        Path | None,
        typer.Option("--input", "-i", help="A file or a folder. By default, text on stdin."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A file or a folder. By default, stdout.")
    ] = None,
    min_quality: Annotated[
        float, typer.Option(min=0, max=1, help="Leave segments of a lower quality untranslated.")
    ] = 0,
    redo_fuzzy: Annotated[
        bool,
        typer.Option("--redo-fuzzy", help="Translate stale PO entries, and keep their old text."),
    ] = False,
    level: Annotated[
        Literal["sentence", "document"] | None,
        typer.Option(help="What is routed together. By default, as the ensemble was trained."),
    ] = None,
    explain: Annotated[
        bool,
        typer.Option(
            "--explain", help="Print JSON lines: text, quality, flags, matches, expert, why."
        ),
    ] = False,
    memory: models.Memories = None,
    glossary: models.Glossary = None,
    corrections: models.Corrections = None,
    encoding: Encoding = None,
    beam: models.Beam = None,
    engine: models.Engine = None,
    max_loaded: models.MaxLoaded = LOADED,
) -> None:
    """Translate text, a file, or a folder of files."""
    from domainmt.formats.folder import translate_path
    from domainmt.formats.preflight import check_paths
    from domainmt.project import opening

    by_line = check_paths(source, output, memory or (), glossary, encoding, corrections)
    if output and not source:
        _check_stdin_output(output)
    found = opening.find_model(model, src, tgt)
    options = opening.Options(beam, engine, memory, glossary, max_loaded, encoding, corrections)
    translator = cache(partial(opening.open_translator, found, options))  # once there is a gap

    def translations(segments: Iterable[Segment], **pace: Any) -> Iterator[Translation]:
        done = translator().translate(segments, level, **pace)
        return _naming_lines(done) if by_line and not pace else done

    if source is None:
        show = partial(_explained, found.ensemble) if explain else partial(_line, min_quality)
        _translate_stdin(translations, show, output, encoding)
        return

    def explaining(segments: Iterable[Segment]) -> Iterator[Translation]:
        for translation in translations(segments):
            # Formats other than text send an empty segment for each thing that they keep.
            if translation.text or by_line:
                print(_explained(found.ensemble, translation))
            yield translation

    summary = translate_path(
        source,
        output or (Path(os.devnull) if explain else None),  # stdout has the explanations
        explaining if explain else translations,
        found.ensemble.backbone.src,
        found.ensemble.backbone.tgt or "",
        encoding,
        min_quality=min_quality,
        redo_fuzzy=redo_fuzzy,
        made_with=[*opening.made_with(found, options), level] if source.is_dir() else (),
        glossary=glossary,
    )
    log.info("%s", summary)
    if summary.failed:
        raise typer.Exit(2)


def _check_stdin_output(output: Path) -> None:
    with suppress(OSError):  # the output may be new, and stdin no file
        if os.path.samestat(os.fstat(sys.stdin.fileno()), output.stat()):
            check_output(output, [output])


def _translate_stdin(
    translate: Callable[..., Iterator[Translation]],
    show: Callable[[Translation], str],
    output: Path | None,
    encoding: str | None,
) -> None:
    from domainmt.formats.base import Source
    from domainmt.formats.encoding import read_lines
    from domainmt.formats.plain import segments_of
    from domainmt.formats.receipts import is_untouched, keep_receipt
    from domainmt.progress import progress

    with tempfile.TemporaryDirectory() as folder:
        if sys.stdin.isatty():  # answer each line as it is typed
            translations = _noted(translate(segments_of(sys.stdin, "stdin"), read_ahead=1))
        else:  # through a file, so that a fault in its last line is found before any decoding
            spooled = Path(folder) / "stdin"
            with naming_full_disk(Path(folder).parent), spooled.open("wb") as stream:
                shutil.copyfileobj(sys.stdin.buffer, stream)
            source = Source("stdin", lambda: spooled.open("rb"), encoding)
            count = sum(1 for _ in segments_of(read_lines(source), "stdin"))
            done = translate(segments_of(read_lines(source), "stdin"))
            translations = iter(progress("translating", "lines", done, count))
        back_up = bool(output and not is_untouched(output))
        write_lines(map(show, translations), output, back_up)
    if output:
        keep_receipt(output)


def _line(min_quality: float, translation: Translation) -> str:
    from domainmt.formats.job import is_poor

    return "" if is_poor(translation, min_quality) else translation.text


def _naming_lines(translations: Iterable[Translation]) -> Iterator[Translation]:
    """Text has no place for notes, so the lines that need review are named at its end."""
    flagged = []
    for line, translation in enumerate(translations, 1):
        if translation.flags:
            flagged.append(f"line {line}: check {', '.join(translation.flags)}")
        yield translation
    if flagged:
        log.warning(
            "%s\nSegments that are flagged for review: %d.", "\n".join(flagged), len(flagged)
        )


def _noted(translations: Iterable[Translation]) -> Iterator[Translation]:
    for translation in translations:
        yield translation
        if translation.note:
            log.warning("%s", translation.note)


def _explained(ensemble: "Ensemble", translation: Translation) -> str:
    from domainmt.translation.routing import cluster_name, explain

    name, why = cluster_name(ensemble, translation.cluster), explain(ensemble, translation)
    return json_line({**explained(translation), "cluster_name": name, "why": why})
