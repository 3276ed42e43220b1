"""Do placeholders survive? Fills a PO file of the checkout's held-out strings, and checks it.

It needs the outputs of `make repro`, and gettext's msgfmt. It also counts what masking costs: the
prose of ../shared/data that is masked by mistake, and the pairs that training leaves out.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import toolkit
from corpora import SHARED, require
from reporting import Figure, report

from domainmt.corpus.reading import read_corpus
from domainmt.corpus.table import read_table
from domainmt.formats.filling import translate_file
from domainmt.models.backbone import Backbone
from domainmt.text.markup import find_markup
from domainmt.text.masking import Masker
from domainmt.text.pair import Pair
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.safeguards import markup_shown
from domainmt.translation.translator import Translator

CHECKOUT = Path(__file__).parents[1]
pypo = toolkit.storage("pypo")


def held_out_catalog(project: Path) -> pypo.pofile:
    """Dev and test strings that hold markup, untranslated, with their catalogs' format flags."""
    tables = (project / f"artifacts/corpus/{part}.parquet" for part in ("dev", "test"))
    wanted = {pair.src for table in tables for pair in read_table(table) if find_markup(pair.src)}
    flags = {
        str(text): [
            flag
            for flag in ("python-format", "python-brace-format", "c-format")
            if unit.hastypecomment(flag)
        ]
        for file in sorted((project / "data").rglob("*.po"))
        for unit in pypo.pofile.parsefile(str(file)).units
        for text in getattr(unit.source, "strings", [unit.source])
    }
    catalog = pypo.pofile()
    catalog.updateheader(add=True, Language="de")
    for text in sorted(wanted):
        unit = catalog.addsourceunit(text)
        # An MO file keeps no flags, so its strings are checked as the Python that they are.
        for flag in flags.get(text, ["python-format"] * ("%" in text) or ["python-brace-format"]):
            unit.settypecomment(flag)
    return catalog


def measure(project: Path, model: Path) -> list[Figure]:
    translator = Translator(Ensemble.load(model))
    masker = Masker.of(translator.ensemble.backbone.codec)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "de.po"
        file.write_bytes(bytes(held_out_catalog(project)))
        translate_file(file, file, translator.translate, "en", "de")
        units = [unit for unit in pypo.pofile.parsefile(str(file)).units if not unit.isheader()]
        # Machine output is marked fuzzy, and msgfmt would otherwise pass over it.
        command = ["msgfmt", "--check-format", "--use-fuzzy", "-o", Path(folder) / "de.mo", file]
        checked = subprocess.run(command, stdout=sys.stderr, check=False)

    total = survived = placed = 0
    for unit in units:
        before, after = (
            Counter(span.text for span in find_markup(str(text)))
            for text in (unit.source, unit.target)
        )
        total += before.total()
        survived += sum(count for piece, count in before.items() if after[piece] == count)
        if "repaired" not in unit.getnotes().lower():
            placed += len(markup_shown(str(unit.source), masker, "en"))
    return [
        Figure("strings with markup", len(units)),
        Figure("pieces of markup", total),
        Figure("% that survive", 100 * survived / total, 100),
        Figure("% placed by the model", 100 * placed / total, 95),
        Figure("passes msgfmt --check-format", int(checked.returncode == 0), 1),
    ]


def false_maskings(pairs: Iterable[Pair], masker: Masker) -> tuple[int, int, int]:
    """The sentences, what is masked in them, and how much of that the translator did not copy.

    The last is an upper bound on the mistakes that matter: prose that stays untranslated.
    """
    sentences = total = false = 0
    for pair in pairs:
        masked = masker.mask(pair.src)
        hidden = [span.text for span in masked.spans]
        hidden += [masked.accelerator.mark] if masked.accelerator else []
        copied = "".join(pair.tgt.split())
        sentences, total = sentences + 1, total + len(hidden)
        false += sum("".join(text.split()) not in copied for text in hidden)
    return sentences, total, false


def costs(project: Path, data: Path) -> list[Figure]:
    masker = Masker.of(Backbone.open(project / "artifacts/backbone").codec)
    corpora = {file.stem: [file] for file in sorted((data / "documents").glob("*.tsv"))} | {
        folder.name: [folder / "train.en", folder / "train.de"]
        for folder in sorted((data / "five-domains").iterdir())
    }
    figures = []
    for name, files in corpora.items():
        sentences, total, false = false_maskings(read_corpus(files, "en", "de"), masker)
        figures += [
            Figure(f"{name}: maskings in {sentences:,} sentences", total),
            Figure(f"{name}: not copied by the translator", false),
        ]
    pairs = read_table(project / "artifacts/corpus/train.parquet")
    lost = sum(masker.mask_pair(pair.src, pair.tgt) is None for pair in pairs)
    return [*figures, Figure("pairs that training leaves out", lost)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", type=Path, default=CHECKOUT)
    parser.add_argument("--system", default="concat-cont")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--no-model", action="store_true", help="only count what masking costs")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    model = arguments.project / "artifacts/ensembles" / arguments.system
    if not (arguments.no_model or (model.is_dir() and shutil.which("msgfmt"))):
        parser.error("run `make repro` first, and install gettext.")
    figures = [] if arguments.no_model else measure(arguments.project, model)
    report([*figures, *costs(arguments.project, require(arguments.data))], arguments.json)


if __name__ == "__main__":
    main()
