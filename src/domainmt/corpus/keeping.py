"""Keeping the last run's train, dev and test, so that new pairs cost no training."""

import logging
import shutil
from pathlib import Path

import numpy as np

from domainmt.corpus.hashing import hash_column, hash_pairs, is_among
from domainmt.corpus.splitting import PARTS
from domainmt.errors import InputError

log = logging.getLogger(__name__)

_WORTH_TRAINING = 0.2  # the share of train that would be new
_REMEDY = "Set split.keep to false, and the next run trains."


def held_out_sources(kept: Path) -> np.ndarray:
    """Hashes of what the kept systems are scored on."""
    if not all((kept / f"{part}.parquet").exists() for part in PARTS):
        cause = "split.keep is set, but there is no earlier run to keep"
        raise InputError(cause, f"Fetch one with `dvc pull`. Or: {_REMEDY}", file=kept)
    return np.concatenate([hash_column(kept / f"{part}.parquet", "src") for part in PARTS[1:]])


def restore_parts(kept: Path, out: Path) -> float:
    """Put the kept parts in place of the new ones. Gives the share of train that would be new."""
    trained, fresh = (hash_pairs(folder / "train.parquet") for folder in (kept, out))
    tables = (out / f"{name}.parquet" for name in ("pairs", "held_out"))
    if is_among(trained, np.concatenate([hash_pairs(table) for table in tables])).mean() < 0.5:
        raise InputError("most pairs that the models were trained on are gone", _REMEDY)
    for part in PARTS:
        shutil.copyfile(kept / f"{part}.parquet", out / f"{part}.parquet")
    new = 1 - float(is_among(fresh, trained).mean())
    said = f"Train, dev and test stay as they were. {new:.0%} of train would be new"
    if new >= _WORTH_TRAINING:
        log.warning("%s, so training is worth it. %s", said, _REMEDY)
    else:
        log.info("%s, which is not yet worth training for.", said)
    return new
