"""Each library that writes for us, on a small file system of its own that is full."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.projects import CHECKOUT, sh

pytestmark = pytest.mark.slow

PRIVATE = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
MOUNT = 'mount -t tmpfs -o size=8m none "$0"'
WRITERS = [
    "text", "table", "array", "memory map", "expert", "backbone", "ensemble", "engine", "record",
    "store", "new store",
]  # fmt: skip


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    disk = str(tmp_path_factory.mktemp("disk"))
    if not shutil.which("unshare") or subprocess.run([*PRIVATE, MOUNT, disk]).returncode:
        pytest.skip("this user may not mount a file system in a namespace")
    script = f'{MOUNT} && "$1" -m tests.test_full_disk "$0"'
    return json.loads(sh(CHECKOUT, *PRIVATE, script, disk, sys.executable))


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_is_named_and_earlier_outputs_stay_whole(outcomes, writer):
    message, whole = outcomes[writer]
    assert "the disk is full" in message
    assert whole


@pytest.mark.parametrize("writer", ["filling", "spooling"])
def test_a_full_temporary_folder_is_not_blamed_on_the_outputs_disk(outcomes, writer):
    assert "the temporary folder's disk is full" in outcomes[writer]


def write_with_a_full_temporary_folder(disk):
    from domainmt.formats.filling import translate_file
    from domainmt.storage import atomic

    def spool():
        with atomic(output), tempfile.TemporaryFile() as file:
            file.write(bytes(10**6))

    found = {}
    with tempfile.TemporaryDirectory() as roomy, patch.object(tempfile, "tempdir", str(disk)):
        source, output = Path(roomy, "a.txt"), Path(roomy, "b.txt")
        source.write_text("word\n" * 10**5)
        fill = partial(translate_file, source, output, None, "en", "de")
        for name, write in (("filling", fill), ("spooling", spool)):
            with pytest.raises(OSError) as raised:
                write()
            found[name] = str(raised.value)
    return found


def write_to_a_full_disk(disk):
    import numpy as np

    from domainmt.corpus.table import write_table
    from domainmt.engines.conversion import converted
    from domainmt.errors import InputError
    from domainmt.models.tuning import Tuning
    from domainmt.storage import atomic, digest, write_text
    from domainmt.tracking.delivery import deliver
    from domainmt.tracking.store import Store
    from domainmt.translation.ensemble import Ensemble
    from tests import tiny
    from tests.test_stored_formats import TODAY
    from tests.tracking.records import stage

    os.environ["DOMAINMT_CACHE"] = str(disk / "cache")
    ensemble, out, store = Ensemble.load(TODAY), disk / "out", Store(disk, "domainmt")
    backbone, model = ensemble.backbone, ensemble.tuned(None).load_model()

    def in_folder(write):
        with atomic(out / "folder") as folder:
            folder.mkdir()
            write(folder / "vectors.npy")

    def record(size):
        with stage(store, "import") as run:
            run.set_tags({f"tag{number}": "x" * 4000 for number in range(size)})

    write_table(tiny.corpus(100), disk / "corpus.parquet")
    write_text(out / "file", "earlier")
    write_text(out / "folder" / "file", "earlier")
    record(50)
    assert store.runs("") == []
    writers = {
        "text": lambda: write_text(out / "file", "x" * 10**5),
        "table": lambda: write_table(tiny.corpus(1000), out / "file"),
        "array": lambda: in_folder(lambda file: np.save(file, np.ones(10**5))),
        "memory map": lambda: in_folder(
            lambda file: ensemble.embedder.embed_table(disk / "corpus.parquet", file)
        ),
        "expert": lambda: Tuning.load(TODAY / "experts" / "1").save(out / "folder"),
        "backbone": lambda: backbone.save(model, out / "folder"),
        "ensemble": lambda: Ensemble.assemble(out / "folder", TODAY / "backbone", {}, "none"),
        "engine": lambda: converted("key", lambda: model, backbone.codec, "float32"),
        "store": lambda: deliver(disk),
        "new store": lambda: Store(disk / "other", "domainmt").client,
        "record": lambda: record(50),
    }
    before, found = digest(out), {}
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    os.truncate(disk / "filler", (disk / "filler").stat().st_size - 2**14)  # so each gets started
    for name, write in writers.items():
        try:
            write()
            message = "no error"
        except (InputError, OSError) as error:  # what the command line prints without a traceback
            message = str(error)
        found[name] = [message, digest(out) == before]

    found |= write_with_a_full_temporary_folder(disk)

    (disk / "filler").unlink()
    deliver(disk)
    delivered = store.runs("tags.tag49 LIKE 'x%' and attributes.status = 'FINISHED'")
    found["store"][1] &= len(delivered) == 1
    found["engine"][1] &= not any((disk / "cache" / "engines").iterdir())
    return found


if __name__ == "__main__":
    print(json.dumps(write_to_a_full_disk(Path(sys.argv[1]))))
