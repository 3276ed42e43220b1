"""Copying the user's files into a project, so that they read as they did where they were."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from domainmt.corpus.pairing import with_partners
from domainmt.corpus.remote import REMOTE
from domainmt.pipeline.paths import DATA
from domainmt.storage import copy_folder


def copy_data(paths: Sequence[str], root: Path, src: str, tgts: Sequence[str]) -> dict[str, str]:
    """Fill data/, and give each path as data.train must list it."""
    remote = {path: path for path in paths if path.startswith(REMOTE)}
    local = {path: Path(os.path.abspath(path)) for path in paths if path not in remote}  # noqa: PTH100
    (root / DATA).mkdir(parents=True)
    if not local:
        return remote
    [first, *others] = local.values()
    if first.is_dir() and not others:
        copy_folder(first, root / DATA)
        return dict.fromkeys(local, DATA.name) | remote

    # Labels come from the names of folders, so the paths keep their places among each other.
    wanted = {
        file for path in local.values() for tgt in tgts for file in with_partners(path, src, tgt)
    }
    common = os.path.commonpath([path.parent for path in wanted])
    copies = {path: DATA / path.relative_to(common) for path in wanted}
    for path, copy in copies.items():
        (root / copy).parent.mkdir(parents=True, exist_ok=True)
        (copy_folder if path.is_dir() else shutil.copyfile)(path, root / copy)
    listed = {name: (copies[path] if others else DATA).as_posix() for name, path in local.items()}
    return listed | remote
