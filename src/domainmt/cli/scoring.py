"""The compare command."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from domainmt.cli.options import AsJson, Encoding
from domainmt.errors import InputError

if TYPE_CHECKING:
    from domainmt.evaluation.significance import Estimate


def compare(
    reference: Annotated[Path, typer.Argument(help="The reference, one segment on a line.")],
    baseline: Annotated[Path, typer.Argument(help="The output that others are tested against.")],
    systems: Annotated[list[Path], typer.Argument(help="The other outputs.")],
    tgt: Annotated[
        str | None,
        typer.Option(help="The language, for BLEU's tokeniser. By default, the script tells."),
    ] = None,
    docs: Annotated[
        Path | None, typer.Option(help="A document id for each line, to resample whole documents.")
    ] = None,
    resamples: Annotated[int, typer.Option(min=100, max=100_000)] = 1000,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Score by BLEU and chrF, with intervals and significance."""
    from domainmt.evaluation import comparison
    from domainmt.evaluation.metrics import language_by_script
    from domainmt.evaluation.significance import Bootstrap
    from domainmt.evaluation.tables import comparison_table
    from domainmt.text.pair import Pair

    references = _lines(reference, encoding)
    if not any(map(str.strip, references)):
        raise InputError("the reference is empty", "Give one segment on a line.", file=reference)
    files = [baseline, *systems]
    texts = [_lines(file, encoding) for file in files]
    # Blank lines at the end count only where some file has text in them.
    count = min(len(references), max(map(_extent, [references, *texts])))
    outputs: dict[str, list[str]] = {}
    for number, (file, lines) in enumerate(zip(files, texts, strict=True), 1):
        name = f"{file} ({number})" if str(file) in outputs else str(file)
        outputs[name] = _aligned(lines, file, reference, count)
    ids = _aligned(_lines(docs, encoding), docs, reference, count) if docs else [""] * count
    pairs = [
        Pair("", text, doc.strip() or None) for text, doc in zip(references, ids, strict=False)
    ]

    language = tgt or language_by_script(references)
    found = comparison.compare(pairs, outputs, str(baseline), language, Bootstrap(resamples))
    if as_json:
        print(
            json.dumps([_row(*item, found.signatures) for item in found.overall.items()], indent=2)
        )
    else:
        print(comparison_table(found))


def _lines(file: Path, encoding: str | None) -> list[str]:
    from domainmt.formats.base import Source
    from domainmt.formats.encoding import read_lines

    return list(read_lines(Source.from_path(file, encoding)))


def _extent(lines: list[str]) -> int:
    return max((number for number, line in enumerate(lines, 1) if line.strip()), default=0)


def _aligned(lines: list[str], file: Path, reference: Path, count: int) -> list[str]:
    if not _extent(lines) <= count <= len(lines):
        cause = f"it has {len(lines):,} lines, but {reference} has {count:,}"
        raise InputError(cause, "Give one line for each line of the reference.", file=file)
    return lines[:count]


def _row(
    system: str, scores: dict[str, "Estimate"], signatures: dict[str, str]
) -> dict[str, object]:
    bleu, chrf = scores["bleu"], scores["chrf"]
    return {
        "system": system,
        "bleu": bleu.score,
        "chrf": chrf.score,
        "p_value": bleu.p_value,
        "chrf_p_value": chrf.p_value,
        "bleu_interval": [bleu.low, bleu.high],
        "chrf_interval": [chrf.low, chrf.high],
        "signatures": signatures,
    }
