"""Deciding from hashes alone what becomes of each row: a part, or the rule that drops it."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from domainmt.corpus.hashing import is_among
from domainmt.corpus.splitting import (
    GENERAL,
    PARTS,
    Splitting,
    cut_passages,
    effective_count,
    hold_out,
    over_cap,
    past_quota,
)
from domainmt.corpus.table import read_batches

log = logging.getLogger(__name__)

AUDITED = ("wrong_language", "conflicting", "misaligned")
RULES = ("empty", "too_long", "length_ratio", "non_alphabetic", *AUDITED, "overlap", "cap")
KEPT = (*PARTS, *GENERAL)
FATES = (*KEPT, *RULES)
_PASSAGE_LENGTHS = (256, 64, 16, 8, 4, 2, 1)


@dataclass(frozen=True)
class Rows:
    """One entry in each array for every row: the corpus's, then those of the user's own parts."""

    fate: np.ndarray  # an index into FATES
    source: np.ndarray  # hash of the source text
    document: np.ndarray  # hash of the document id, or else of its first source text
    has_id: np.ndarray
    is_clean: np.ndarray  # whether it passes the cleaning rules. General text is not tried.
    is_passage: np.ndarray  # whether its document was cut, and the passage stands for one

    def having(self, fate: str) -> np.ndarray:
        return np.flatnonzero(self.fate == FATES.index(fate))

    def send(self, rows: np.ndarray, fate: str) -> None:
        self.fate[rows] = FATES.index(fate)


def separate_own_parts(rows: Rows, own: Collection[str]) -> list[str]:
    """Settings are chosen on dev, so it must hold no test text. Gives the parts that have any."""
    for part in ("dev", "general_dev"):
        if shared := _drop_overlap(rows, part, ("test", "general_test")):
            log.warning("%s pairs of %s are left out, being in a test set too.", shared, part)
    return [part for part in own if len(rows.having(part))]


def split(rows: Rows, splitting: Splitting, own: Sequence[str]) -> None:
    """By whole documents if they can fill the parts, and else by the longest passages that can."""
    clean = rows.having("train")
    documents = rows.document[clean]
    shares = {part: share for part, share in splitting.shares.items() if share and part not in own}
    shares["train"] = 1 - sum(shares.values())
    ranked = [part for part in PARTS if part in shares]

    def attempt(least_documents: int, least_of_share: float) -> bool:
        rows.send(clean, "train")
        for part, chosen in hold_out(rows.document[clean], splitting).items():
            if part not in own:
                rows.send(clean[chosen], part)
        filled = all(len(rows.having(p)) >= least_of_share * shares[p] * len(clean) for p in shares)
        for rank, part in enumerate(ranked):
            _drop_overlap(rows, part, [*own, *ranked[:rank]])
        enough = effective_count(rows.document[clean]) >= least_documents
        return filled and enough and all(len(rows.having(part)) for part in shares)

    # Whole documents make the harder test, so they are given more room to miss their shares.
    if attempt(10, 0.25) or not rows.has_id[clean].any():
        return
    for length in _PASSAGE_LENGTHS:
        first = cut_passages(documents, rows.source[clean], length)
        rows.document[clean] = rows.source[clean[first]]
        if attempt(50, 0.5):
            break
    rows.is_passage[clean] = rows.has_id[clean]
    log.info("Too few documents to split and cluster: they are cut about every %d pairs.", length)


def apply_audit(rows: Rows, audited: np.ndarray) -> None:
    """Dev and test keep their bad pairs, or the backbone would choose what it is judged on."""
    bad = np.flatnonzero(audited != FATES.index("train"))
    rows.is_clean[bad] = False
    trained = bad[rows.fate[bad] == FATES.index("train")]
    rows.fate[trained] = audited[trained]


def apply_caps(rows: Rows, corpus: Path, splitting: Splitting, own: Sequence[str]) -> None:
    caps = {part: cap for part, cap in splitting.caps.items() if cap and part not in own}
    if splitting.quotas:
        _fill_quotas(rows, corpus, caps, splitting.seed)
    else:
        for part, cap in caps.items():
            if len(members := rows.having(part)) > cap:
                rows.send(members[over_cap(rows.document[members], cap, splitting.seed)], "cap")


def _drop_overlap(rows: Rows, part: str, others: Iterable[str]) -> int:
    """Drop the rows of `part` whose source text one of the others has, and count them."""
    members = rows.having(part)
    shared = np.zeros(len(members), bool)
    for other in others:
        shared |= is_among(rows.source[members], rows.source[rows.having(other)])
    rows.send(members[shared], "overlap")
    return int(shared.sum())


def _fill_quotas(rows: Rows, corpus: Path, quotas: dict[str, int], seed: int) -> None:
    numbers: dict[str, int] = {}
    batches = []
    for batch in read_batches(corpus, ["label"]):
        encoded = batch["label"].fill_null("").dictionary_encode()
        own = [numbers.setdefault(label, len(numbers)) for label in encoded.dictionary.to_pylist()]
        batches.append(np.array(own, np.int32)[encoded.indices])
    labels = np.concatenate(batches)
    for part, quota in quotas.items():
        members = rows.having(part)
        rows.send(members[past_quota(rows.document[members], labels[members], quota, seed)], "cap")
        sizes = zip(numbers, np.bincount(labels[members], minlength=len(numbers)), strict=True)
        if short := [f"{label or 'no label'} ({size:,})" for label, size in sizes if size < quota]:
            listed = ", ".join(short[:10]) + ", and more" * (len(short) > 10)
            log.warning("In %s, these have fewer than %s pairs: %s.", part, f"{quota:,}", listed)
