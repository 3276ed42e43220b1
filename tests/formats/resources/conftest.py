import csv
import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from domainmt.corpus.reading import Tally, read_corpus
from domainmt.formats.filling import translate_file
from domainmt.formats.resources.places import review_path
from domainmt.text.segment import Translation

MARKUP_OR_WORD = re.compile(r"(<[^<>]*>|&\w+;|%[#@\d$]*\w+@?|%?\{+[^{}]*\}+)|[^\W\d]+")


@dataclass
class App:
    """A folder, and a model that writes in capitals or says what `answers` tells it to."""

    folder: Path
    answers: dict = field(default_factory=dict)
    seen: list = field(default_factory=list)

    def model(self, segments):
        for segment in segments:
            self.seen.append(segment.text)
            capitals = MARKUP_OR_WORD.sub(lambda it: it[1] or it[0].upper(), segment.text)
            answer = self.answers.get(segment.text, capitals)
            yield Translation(answer) if isinstance(answer, str) else answer

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            data = content.encode() if isinstance(content, str) else content
            (self.folder / name).write_bytes(data)
        return self

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def translate(self, source, target, tgt="de", src="en", **options):
        self.seen.clear()
        paths = self.folder / source, self.folder / target
        self.counts = translate_file(*paths, self.model, src, tgt, **options)
        return paths[1].read_bytes().decode(errors="replace")

    def pairs(self, path="", src="en", tgt="de"):
        self.tally = Tally()
        return [pair[:2] for pair in read_corpus([self.folder / path], src, tgt, self.tally)]

    def review(self, name):
        with review_path(self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            return {row["key"]: row for row in csv.DictReader(file)}

    def edit_review(self, name, changes, delimiter=","):
        rows = [row | changes.get(key, {}) for key, row in self.review(name).items()]
        with review_path(self.folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
            writer.writeheader()
            writer.writerows(rows)


@pytest.fixture
def app(tmp_path):
    return App(tmp_path / "app")
