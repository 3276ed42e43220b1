"""Which lines a model was trained on, or holds in its memory.

A changed share or a renamed file moves text between train and dev. So a run keeps the hashes of
the source texts that its models learned from.
"""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from domainmt.corpus.hashing import hash_column, is_among
from domainmt.evaluation.systems import system_named
from domainmt.tracking.store import Store

_TRAIN = "artifacts/corpus/train.parquet"  # as the runs without hashes named it in their tags


def hashes_name(system: str) -> str:
    """The run's artifact for a system. A memory also holds what the cap kept out of train."""
    return "memory-sources.npy" if system_named(system).memory else "train-sources.npy"


def seen_lines(store: Store, run_id: str, system: str, table: Path) -> np.ndarray | None:
    """Whether a run's system has seen each row's source text. None if nothing tells any more."""
    if (run := store.run(run_id)) is None:
        return None
    name = hashes_name(system)
    with tempfile.TemporaryDirectory() as folder, store.files(), store.long_timeout():
        if any(file.path == name for file in store.client.list_artifacts(run_id)):
            known = np.load(store.client.download_artifacts(run_id, name, folder))
        elif train := next(_copies(store.root, run.data.tags.get(f"dvc.{_TRAIN}")), None):
            known = hash_column(train, "src")
        else:
            return None
    return is_among(hash_column(table, "src"), known)


def _copies(root: Path, md5: str | None) -> Iterator[Path]:
    """Where the training table that DVC gave this hash still lies: in place, or in DVC's cache."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    if md5 is None:
        return
    files = [root / _TRAIN]
    with suppress(DvcException), Repo(str(root)) as repo:
        files.append(Path(repo.cache.local.oid_to_path(md5)))
    for file in filter(Path.is_file, files):
        with file.open("rb") as stream:
            if hashlib.file_digest(stream, "md5").hexdigest() == md5:
                yield file
