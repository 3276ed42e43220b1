"""Embed every source sentence with the baseline's encoder, and the outside one if it is wanted.

DVC keeps this stage's output between runs. An encoder's vectors are made again only when what they
came from has changed, so a new system, or a new baseline, costs no second pass of the other.
"""

from pathlib import Path

from domainmt.corpus.table import count_rows
from domainmt.evaluation.systems import Encoder, system_named
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import BASELINE, EMBEDDINGS, PARAMS, PARTS, part_table
from domainmt.pipeline.vectors import (
    METADATA,
    metadata,
    method_of,
    vectors_file,
)
from domainmt.storage import digest, digest_of, remove


def run(context: Context) -> Metrics:
    params, hashes = context.params, dict(context.inputs)
    baseline = hashes.pop(BASELINE.as_posix())
    del hashes[PARAMS.name]
    methods: dict[Encoder, set[str]] = {"baseline": {params.cluster.method}}
    for system in map(system_named, params.systems):
        if system.parts == "cluster":
            methods.setdefault(system.encoder, set()).add(method_of(system, params))
    origins = {"baseline": digest_of([hashes, baseline, params.embed.layer])}
    if "outside" in methods:
        name = params.outside.name
        weights = digest(Path(name)) if Path(name).is_dir() else name
        origins["outside"] = digest_of([hashes, weights, params.outside.layer])

    for path in EMBEDDINGS.glob("*"):
        described = (path / METADATA).is_file()
        if not described or metadata(path.name)["origin"] != origins.get(path.name):
            remove(path)
    for encoder, wanted in methods.items():
        if not (EMBEDDINGS / encoder).exists():
            from domainmt.pipeline.embedding import prepare_encoder

            prepare_encoder(encoder, origins[encoder], params)
        for method in ("best", "paper"):
            files = {part: vectors_file(encoder, method, part) for part in PARTS}
            if method not in wanted:
                for file in files.values():
                    remove(file)
            elif missing := {part: file for part, file in files.items() if not file.exists()}:
                from domainmt.pipeline.embedding import embed_parts

                embed_parts(context, encoder, method, missing)
    return {
        "sentences": sum(count_rows(part_table(part)) for part in PARTS),
        **{key: {name: metadata(name)[key] for name in methods} for key in ("layer", "width")},
    }
