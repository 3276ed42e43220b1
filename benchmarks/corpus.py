"""Speed and memory of importing and preparing a corpus, and of reading TMX.

The text is generated: words drawn by Zipf's law, in sentences of about 19 words, with some
boilerplate, some faulty pairs, and documents that interleave.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import toolkit
from reporting import Figure, report

from domainmt.corpus.cleaning import Cleaning
from domainmt.corpus.prepare import prepare
from domainmt.corpus.reading import read_corpus
from domainmt.corpus.splitting import Splitting
from domainmt.corpus.table import write_table

CHUNK = 20_000  # pairs generated at once
TMX_UNITS = 100_000
TMX_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n<header creationtool="benchmark"'
    ' creationtoolversion="1" segtype="sentence" o-tmf="none" adminlang="en" srclang="en"'
    ' datatype="plaintext"/>\n<body>\n'
)
TMX_UNIT = """<tu>
<tuv xml:lang="en"><seg>{1}</seg></tuv>
<tuv xml:lang="de"><seg>{2}</seg></tuv>
</tu>
"""


@dataclass(frozen=True)
class Cost:
    wall: float  # seconds
    cpu: float  # seconds
    memory: float  # GB at the peak


def generate(pairs: int) -> Iterator[tuple[str, str, str]]:
    """Rows of a document id, a source and a target."""
    random = np.random.default_rng(0)
    vocabularies = [
        make_words(random, letters) for letters in ("etaoinshrdlucmw", "enisratdhulgäü")
    ]
    for start in range(0, pairs, CHUNK):
        count = min(CHUNK, pairs - start)
        lengths = np.ceil(random.lognormal(2.75, 0.6, count)).astype(int)
        offsets = pa.array(np.append(0, lengths.cumsum()), pa.int32())
        sides = []
        for words in vocabularies:
            ranks = (len(words) ** random.random(lengths.sum())).astype(int) - 1
            sentences = pc.binary_join(pa.ListArray.from_arrays(offsets, words.take(ranks)), " ")
            sides.append([f"{text.capitalize()}." for text in sentences.to_pylist()])
        for row in random.integers(count, size=count // 100):
            sides[0][row] = f"See section {row % 500} for further details."
        for row in random.integers(count, size=count // 100):
            sides[1][row] = f"{row} / {row}"
        documents = (start + np.arange(count) + random.integers(40, size=count)) // 30
        yield from zip(map(str, documents), *sides, strict=True)


def make_words(random: np.random.Generator, letters: str) -> pa.Array:
    """Words by rank. The common ones are short."""
    lengths = 2 + random.poisson(np.log(np.arange(1, 50_001)) * 0.55)
    return pa.array(["".join(random.choice(list(letters), length)) for length in lengths])


def write_rows(path: Path, pairs: int, head: str, row: str, foot: str = "") -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(head)
        file.writelines(row.format(*cells) for cells in generate(pairs))
        file.write(foot)


def import_and_prepare(path: Path, pairs: int) -> None:
    table = path.with_name("corpus.parquet")
    write_table(read_corpus([path], "en", "de"), table)
    path.unlink()  # disk space
    counts = prepare(table, path.parent, "en", "de", Cleaning(), Splitting())
    assert counts["read"] == pairs == counts["kept"] + sum(counts["dropped"].values())


def read_tmx(path: Path) -> None:
    assert sum(1 for _ in read_corpus([path], "en", "de")) == TMX_UNITS


def read_tmx_with_toolkit(path: Path) -> None:
    tmxfile = toolkit.storage("tmx").tmxfile

    with path.open("rb") as stream:
        assert sum(1 for unit in tmxfile(stream).units if unit.source and unit.target) == TMX_UNITS


def timed(work: Callable[..., None], *arguments: object) -> Cost:
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - wall, time.process_time() - cpu, peak / 1e9)


def in_new_process(work: Callable[..., None], *arguments: object) -> Cost:
    """The cost of a piece of work, with a peak of memory that is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(timed, work, *arguments).result()


def measure_pipeline(pairs: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "corpus.tsv"
        in_new_process(write_rows, path, pairs, "doc\ten\tde\n", "{}\t{}\t{}\n")
        return in_new_process(import_and_prepare, path, pairs)


def pipeline_figures(pairs: int, cost: Cost, memory_limit: float) -> list[Figure]:
    return [
        Figure(f"{pairs:,} pairs: seconds", cost.wall),
        Figure(f"{pairs:,} pairs: CPU seconds", cost.cpu),
        Figure(f"{pairs:,} pairs: peak GB", cost.memory),
        Figure(f"{pairs:,} pairs: {memory_limit} GB over peak", memory_limit / cost.memory, 1),
    ]


def tmx_figures() -> list[Figure]:
    """The best of three turns each, in CPU time."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "memory.tmx"
        in_new_process(write_rows, path, TMX_UNITS, TMX_HEAD, TMX_UNIT, "</body>\n</tmx>\n")
        readers = read_tmx, read_tmx_with_toolkit
        turns = [[in_new_process(read, path).cpu for read in readers] for _ in range(3)]
    ours, theirs = np.min(turns, axis=0).tolist()
    return [
        Figure("TMX units a second", TMX_UNITS / ours),
        Figure("TMX units a second, translate-toolkit", TMX_UNITS / theirs),
        Figure("TMX speed over translate-toolkit's", theirs / ours, 3),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000, help="size of the smaller corpus")
    parser.add_argument("--quick", action="store_true", help="leave out the tenfold corpus")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    small = measure_pipeline(options.pairs)
    figures = pipeline_figures(options.pairs, small, 1)
    figures.append(Figure("million pairs a minute", options.pairs / 1e6 / small.wall * 60, 1))
    if not options.quick:
        large = measure_pipeline(10 * options.pairs)
        figures += pipeline_figures(10 * options.pairs, large, 2)
        # Linear growth gives 1. The margin is for noise, and for sorting's log factor.
        figures.append(
            Figure("CPU rate at tenfold size, relative", 10 * small.cpu / large.cpu, 0.8)
        )
    report(figures + tmx_figures(), options.json)


if __name__ == "__main__":
    main()
