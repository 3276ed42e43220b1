"""Copying the user's files into a project, so that they read as they did where they were."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from domainmt.corpus.pairing import with_partners
from domainmt.corpus.planning import REMOTE
from domainmt.pipeline.paths import DATA
from domainmt.storage import copy_folder


def copy_data(paths: Sequence[str], root: Path, src: str, tgt: str) -> list[str]:
    """Fill data/, and give the paths that data.train must list."""
    remote = [path for path in paths if path.startswith(REMOTE)]
    local = [Path(os.path.abspath(path)) for path in paths if path not in remote]  # noqa: PTH100
    (root / DATA).mkdir(parents=True)
    if not local:
        return remote
    if len(local) == 1 and local[0].is_dir():
        copy_folder(local[0], root / DATA)
        return [DATA.name, *remote]

    # Labels come from the names of folders, so the paths keep their places among each other.
    wanted = {partner for path in local for partner in with_partners(path, src, tgt)}
    common = os.path.commonpath([path.parent for path in wanted])
    copies = {path: DATA / path.relative_to(common) for path in wanted}
    for path, copy in copies.items():
        (root / copy).parent.mkdir(parents=True, exist_ok=True)
        (copy_folder if path.is_dir() else shutil.copyfile)(path, root / copy)
    if len(local) == 1:
        return [DATA.name, *remote]
    return [*(copies[path].as_posix() for path in local), *remote]
