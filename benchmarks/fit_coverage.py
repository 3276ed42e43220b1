"""Fit the weights in text/checks/coverage.py, on no text that `checks.py` reports on.

It needs the outputs of `make repro`.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from checks import CHECKOUT, Pairs, aligned, damaged
from corpora import SHARED, require
from damage import invention, omission
from sklearn.linear_model import LogisticRegression

from domainmt.corpus.table import read_table
from domainmt.text.checks.coverage import _signs
from domainmt.text.checks.lexicon import Wording
from domainmt.text.masking import Masker


def tuning_text(data: Path, project: Path) -> list[Pairs]:
    corpora = []
    for name in ("chat", "news"):
        lines = (data / f"documents/{name}.tsv").read_text("utf-8").split("\n")[1:]
        rows = (line.split("\t") for line in lines if line)
        corpora.append(random.Random(0).sample(sorted({(row[1], row[2]) for row in rows}), 1500))
    for name in ("dev", "train"):
        table = read_table(project / f"artifacts/corpus/{name}.parquet")
        pairs = aligned([(pair.src, pair.tgt) for pair in table])
        corpora.append(random.Random(0).sample(pairs, min(len(pairs), 1500)))
    mask = Masker(lambda _: True).mask
    return [[(mask(src).text, mask(tgt).text) for src, tgt in pairs] for pairs in corpora]


def signs(pairs: Pairs, order: int) -> np.ndarray:
    wordings = ((Wording.of(src, "en"), Wording.of(tgt, "de")) for src, tgt in pairs)
    return np.array([_signs(*each[::order]) for each in wordings])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--project", type=Path, default=CHECKOUT)
    arguments = parser.parse_args()
    corpora = tuning_text(require(arguments.data), arguments.project)
    sound = [pair for pairs in corpora for pair in pairs]
    for damage, order in ((omission, 1), (invention, -1)):
        good = signs(sound, order)
        bad = signs([pair for pairs in corpora for pair in damaged(pairs, damage, 300)], order)
        labels = [False] * len(good) + [True] * len(bad)
        [weights] = LogisticRegression(C=10).fit(np.vstack([good, bad]), labels).coef_
        print(damage.__name__, weights.round(2))
        for enough in np.arange(5, 8, 0.25):
            false, found = ((each @ weights > enough).mean() for each in (good, bad))
            print(f"  over {enough}: {false:.2%} of sound ones, {found:.0%} of damaged ones")


if __name__ == "__main__":
    main()
