"""Commands on text, with no pipeline: import and discover."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from domainmt.cli.options import AsJson, Encoding, Language, Paths, Src, Tgt, write_lines
from domainmt.errors import InputError
from domainmt.storage import check_output, json_line

log = logging.getLogger(__name__)

_FROM_ITS_FOLDER = b"folder"  # the receipt of an output that lies among the files it was made from


def import_files(
    paths: Paths,
    src: Src,
    tgt: Tgt,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .parquet or .jsonl file to write.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Read parallel text, and print each pair as JSON."""
    from domainmt.corpus.reading import Tally, read_corpus
    from domainmt.formats.endings import ending_of

    _check_output(output, paths, src, tgt)
    tally = Tally()
    pairs = read_corpus(paths, src, tgt, tally, encoding=encoding, output=output)
    if output and output.suffix.lower() == ".parquet":
        from domainmt.corpus.table import write_table

        write_table(pairs, output)
    elif not output or ending_of(output) in ("", ".jsonl", ".ndjson", ".json"):
        write_lines((json_line(pair._asdict()) for pair in pairs), output)
    else:
        raise InputError(
            "import writes Parquet or JSON Lines", "End it in .parquet or .jsonl.", file=output
        )
    _note_output(output, paths)
    tally.report()


def dropped(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, stdout.")
    ] = None,
    tgt: Language = None,
) -> None:
    """Print the pairs that were dropped, and by which rule."""
    from pyarrow import parquet

    from domainmt.pipeline.paths import part_table
    from domainmt.project.languages import one_language

    folder = one_language(tgt).folder
    table = folder / part_table("dropped")
    if not table.exists():
        remedy = f"Run `dvc repro prepare` in {folder}."
        raise InputError("the corpus has not been prepared", remedy, file=table)
    check_output(output, [table.parent])
    batches = parquet.ParquetFile(table).iter_batches()
    write_lines((json_line(row) for batch in batches for row in batch.to_pylist()), output)


def discover(
    paths: Paths,
    src: Src,
    tgt: Annotated[str | None, typer.Option(help="Read pairs, and not source text alone.")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The model whose encoder is used. By default, t5-small or OPUS-MT."),
    ] = None,
    k: Annotated[str, typer.Option(metavar="N|auto", help="The number of domains.")] = "auto",
    level: Annotated[
        Literal["sentence", "document"], typer.Option(help="What is clustered.")
    ] = "sentence",
    method: Annotated[Literal["paper", "best"], typer.Option(help="See docs/domains.md.")] = "best",
    layer: Annotated[
        str | None,
        typer.Option(metavar="N|auto", help="The encoder layer. By default, two thirds up."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write each row with its cluster, as JSON Lines."),
    ] = None,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Find the domains in text, with no pipeline."""
    for name, value in (("k", k), ("layer", layer or "auto")):
        if value != "auto" and not value.isdecimal():
            raise InputError(f"--{name} cannot be '{value}'", "Give a whole number, or auto.")
    _check_output(output, [*paths, model] if model else paths, src, tgt)
    import tempfile

    from domainmt.corpus.reading import Tally, read_corpus
    from domainmt.corpus.table import read_table, write_table
    from domainmt.domains.listing import cluster_table
    from domainmt.domains.purity import label_counts, purity
    from domainmt.domains.settings import Clustering

    clustering, tally = Clustering("auto" if k == "auto" else int(k), method, seed=seed), Tally()
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "corpus.parquet"
        write_table(read_corpus(paths, src, tgt, tally, encoding=encoding, output=output), table)
        tally.report()

        from domainmt.domains.discovery import find_domains
        from domainmt.domains.embedding import Embedder
        from domainmt.domains.survey import choose_layer, corpus_weights
        from domainmt.models.backbone import Backbone
        from domainmt.project.backbones import encoder_for

        backbone = Backbone(model or encoder_for(src), src, None)
        weights = corpus_weights(backbone, table) if method == "best" else None
        number = int(layer) if layer and layer != "auto" else None
        if layer == "auto":
            number, _ = choose_layer(backbone, table)
            log.info("Chose layer %d.", number)
        embedder = Embedder(backbone, number, token_weights=weights)
        vectors = embedder.embed_table(table, Path(folder) / "vectors.npy")
        router, assigned = find_domains(table, vectors, level, embedder.layer, clustering)
        score = purity(label_counts(assigned, (pair.label for pair in read_table(table))))
        if output:
            rows = zip(read_table(table), assigned.tolist(), strict=True)
            write_lines((json_line({**pair._asdict(), "cluster": n}) for pair, n in rows), output)
            _note_output(output, paths)

    if as_json:
        found = {"k": len(router.clusters), "clusters": [asdict(each) for each in router.clusters]}
        print(
            json.dumps(
                found if score is None else {**found, "purity": round(score, 2)},
                indent=2,
                ensure_ascii=False,
            )
        )
    else:
        print(
            cluster_table(router.clusters) + ("" if score is None else f"\n\nPurity: {score:.1f}")
        )


def _check_output(output: Path | None, paths: list[str], src: str, tgt: str | None) -> None:
    from domainmt.corpus.pairing import with_partners
    from domainmt.formats.receipts import receipt_for

    if output:
        check_output(output)
        files = [file for path in paths for file in with_partners(Path(path), src, tgt)]
        is_ours = receipt_for(output) == _FROM_ITS_FOLDER
        check_output(output, (file for file in files if not (is_ours and file.is_dir())))


def _note_output(output: Path | None, paths: list[str]) -> None:
    """Let the same command run again, and tell its last output from the folder's own files."""
    from domainmt.formats.receipts import keep_receipt

    if output and any(output.resolve().is_relative_to(Path(path).resolve()) for path in paths):
        keep_receipt(output, _FROM_ITS_FOLDER)
