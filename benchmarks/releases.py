"""The real job: the catalogs of three programs' old releases, and the strings that new ones add."""

import sys
from pathlib import Path
from zlib import crc32

from domainmt.corpus.reading import read_corpus
from domainmt.storage import cache_folder
from domainmt.text.pair import Pair

sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))
from fetch_corpus import CATALOGS, Catalog, fetch

_INDICO = "indico==3.2.9", "194d2e31ccaabd2b9af7809e67d60d942faee35a6b4de36f0c2c280a32ed84c3"
OLD = (
    Catalog("conferences", *_INDICO, "indico/translations/de_DE/LC_MESSAGES/messages.po"),
    Catalog("conferences", *_INDICO, "indico/translations/de_DE/LC_MESSAGES/messages-react.po"),
    Catalog(
        "genealogy",
        "gramps==5.2.3",
        "d79428681dd01828bb8b06a83d374f1ca2037989b669b12b53571e1dacd9f733",
        "gramps-5.2.3.data/data/share/locale/de/LC_MESSAGES/gramps.mo",
    ),
    Catalog(
        "ticketing",
        "pretix==2024.1.0",
        "8c4f4e9a8a3011831aae4574049bcd185e5e2df1a04fe8dd6b63a5d4fde18741",
        "pretix/locale/de/LC_MESSAGES/django.po",
    ),
)


def next_release() -> dict[str, list[Pair]]:
    """`memory` is the old releases. A fifth of the new strings is `dev`, and the rest `test`."""
    labels = {catalog.label for catalog in OLD}
    old = _pairs("old-releases", OLD)
    later = _pairs("new-releases", tuple(each for each in CATALOGS if each.label in labels))
    known = {pair.src for pair in old}
    parts: dict[str, list[Pair]] = {"memory": old, "dev": [], "test": []}
    for text, pair in {pair.src: pair for pair in later if pair.src not in known}.items():
        parts["test" if crc32(text.encode()) % 5 else "dev"].append(pair)
    return parts


def _pairs(name: str, catalogs: tuple[Catalog, ...]) -> list[Pair]:
    if not (folder := cache_folder("benchmarks") / name).exists():
        fetch(folder, catalogs)
    return list(read_corpus([folder], "en", "de"))
