"""From the imported corpus to train, dev and test, with every row accounted for.

A first pass reduces each row to a few hashes, on which its fate is decided: a part, or the rule
that drops it. A second pass sends the text there. The text is never in memory all at once.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from domainmt.corpus.characters import Characters
from domainmt.corpus.cleaning import Cleaning, find_faults
from domainmt.corpus.fates import (
    FATES,
    KEPT,
    RULES,
    Rows,
    apply_audit,
    apply_caps,
    separate_own_parts,
    split,
)
from domainmt.corpus.grouping import open_reordering, positions_by_document
from domainmt.corpus.hashing import hash_texts, is_among
from domainmt.corpus.renaming import follow_renames
from domainmt.corpus.similarity import find_near_duplicates
from domainmt.corpus.splitting import GENERAL, PARTS, Splitting
from domainmt.corpus.table import SCHEMA, count_rows, open_writer, read_batches
from domainmt.errors import InputError
from domainmt.progress import progress


def prepare(
    corpus: Path,
    out: Path,
    src: str,
    tgt: str,
    cleaning: Cleaning,
    splitting: Splitting,
    record: Path | None = None,
    audited: np.ndarray | None = None,
    scored: np.ndarray | None = None,
    **own: Path,
) -> dict[str, Any]:
    """Write a `.parquet` in `out` for each part and for what is dropped, and return their counts.

    `pairs.parquet` is train without its cap, and `held_out.parquet` every other clean pair but
    general text. By the file `record`, a renamed file keeps its split. `audited` has the audit's
    fate for each of the corpus's rows. Sources whose hashes are `scored` are held out too.

    `own` has the user's tables for dev, test, general_dev and general_test. They are neither
    cleaned nor capped. A general part that is not given is empty.
    """
    tables = {"train": corpus, **own}
    for part, path in tables.items():
        if not count_rows(path):
            what = f"the {part} set" if part in own else "the corpus"
            raise InputError(f"{what} is empty", "Give files that hold translations.", file=path)

    rows = _survey(tables, (src, tgt), cleaning)
    if record:
        follow_renames(corpus, rows.source, rows.document, record)
    given = separate_own_parts(rows, own)
    split(rows, splitting, given)
    if audited is not None:
        apply_audit(rows, audited)
    if scored is not None:
        train = rows.having("train")
        rows.send(train[is_among(rows.source[train], scored)], "overlap")
    trainable = rows.fate == FATES.index("train")
    apply_caps(rows, corpus, splitting, given)

    counts = _count(rows)
    _check_parts(rows, counts, splitting)
    _write(rows, trainable, tables, out)
    del rows  # the count below needs the memory
    first, *held_out = (out / f"{part}.parquet" for part in PARTS)
    near = (int(marks.sum()) for marks in find_near_duplicates(first, held_out))
    return {**counts, "near_duplicates": dict(zip(PARTS[1:], near, strict=True))}


def _batches(tables: dict[str, Path], title: str) -> Iterator[tuple[str, pa.RecordBatch]]:
    with progress(title, "pairs", total=sum(map(count_rows, tables.values()))) as bar:
        for part, path in tables.items():
            for batch in read_batches(path):
                yield part, batch
                bar.update(len(batch))


def _survey(tables: dict[str, Path], languages: tuple[str, str], cleaning: Cleaning) -> Rows:
    """Hash every row, and apply the cleaning rules to those of the corpus."""
    total, start = sum(map(count_rows, tables.values())), 0
    source, document = np.empty((2, total), np.uint64)
    rows = Rows(np.empty(total, np.uint8), source, document, *np.zeros((3, total), bool))
    for part, batch in _batches(tables, "cleaning"):
        span, start = slice(start, start + len(batch)), start + len(batch)
        rows.fate[span] = FATES.index(part)
        if part in PARTS:
            sides = Characters.of(batch["src"]), Characters.of(batch["tgt"])
            faults = find_faults(*sides, languages, cleaning)
            rows.is_clean[span] = ~np.any(list(faults.values()), axis=0)
        if part == "train":
            for rule, broken in reversed(faults.items()):
                rows.fate[span][broken] = FATES.index(rule)  # the first rule is written last

        ids = batch["doc"].fill_null("").dictionary_encode()
        rows.has_id[span] = np.asarray(ids.dictionary.to_pylist(), bool)[ids.indices]
        source[span] = hash_texts(batch["src"])
        by_id = hash_texts(ids.dictionary)[ids.indices]
        document[span] = np.where(rows.has_id[span], by_id, source[span])
    return rows


def _count(rows: Rows) -> dict[str, Any]:
    parts = {part: rows.having(part) for part in KEPT}
    return {
        "read": len(rows.fate),
        "kept": sum(map(len, parts.values())),
        "dropped": {rule: len(rows.having(rule)) for rule in RULES},
        "parts": {
            part: {"pairs": len(members), "documents": _count_documents(rows, members)}
            for part, members in parts.items()
            if part in PARTS or len(members)
        },
    }


def _count_documents(rows: Rows, members: np.ndarray) -> int:
    with_id = members[rows.has_id[members]]
    return len(np.unique(rows.document[with_id])) + len(members) - len(with_id)


def _check_parts(rows: Rows, counts: dict[str, Any], splitting: Splitting) -> None:
    empty = [part for part in PARTS if not counts["parts"][part]["pairs"]]
    if not empty:
        return
    part, distinct = empty[0], len(np.unique(rows.source))
    if distinct < min(counts["read"] / 2, 100) and splitting.shares.get(part, True):
        cause = f"the {counts['read']:,} pairs have only {distinct:,} different source texts"
        raise InputError(f"{cause}, which leaves none for {part}", "Add text that is no duplicate.")
    dropped = ", ".join(f"{n:,} {rule}" for rule, n in counts["dropped"].items() if n) or "none"
    documents = sum(figures["documents"] for figures in counts["parts"].values())
    cause = (
        f"no pairs are left for {part}: of {counts['read']:,} read, the other parts have "
        f"{counts['kept']:,} in {documents:,} documents (dropped: {dropped})"
    )
    if part == "train":
        raise InputError(cause, "Add data, loosen the cleaning rules, or hold out less.")
    share = f"{part}_share (now {getattr(splitting, f'{part}_share')})"
    raise InputError(cause, f"Add data, raise {share}, try another seed, or give a {part} file.")


def _write(rows: Rows, trainable: np.ndarray, tables: dict[str, Path], out: Path) -> None:
    masks = {part: rows.fate == FATES.index(part) for part in KEPT} | {"pairs": trainable}
    with ExitStack() as stack:
        writers = {}
        for name, mask in masks.items():
            positions = positions_by_document(rows.document[mask], rows.has_id[mask])
            writers[name] = stack.enter_context(open_reordering(out / f"{name}.parquet", positions))
        general = rows.source[np.concatenate([rows.having(part) for part in GENERAL])]
        masks["held_out"] = rows.is_clean & ~trainable & ~is_among(rows.source, general)
        writers["held_out"] = stack.enter_context(open_writer(out / "held_out.parquet")).write
        with_rule = SCHEMA.append(pa.field("rule", pa.string()))
        dropped = stack.enter_context(open_writer(out / "dropped.parquet", with_rule))

        start = 0
        for _, batch in _batches(tables, "splitting"):
            span, start = slice(start, start + len(batch)), start + len(batch)
            batch = _name_passages(batch, rows.is_passage[span], rows.document[span])
            for name, write in writers.items():
                if (chosen := masks[name][span]).any():
                    write(batch.filter(chosen))
            if (chosen := rows.fate[span] >= len(KEPT)).any():
                rules = pa.array(FATES).take(rows.fate[span][chosen])
                dropped.write(batch.filter(chosen).append_column("rule", rules))


def _name_passages(batch: pa.RecordBatch, cut: np.ndarray, hashes: np.ndarray) -> pa.RecordBatch:
    """Give each passage an id of its own, so that later stages take it for a document."""
    if not cut.any():
        return batch
    rows = zip(batch["doc"].to_pylist(), cut.tolist(), hashes.tolist(), strict=True)
    ids = [f"{doc}@{key >> 32:08x}" if is_cut else doc for doc, is_cut, key in rows]
    return batch.set_column(SCHEMA.get_field_index("doc"), "doc", pa.array(ids, pa.string()))
