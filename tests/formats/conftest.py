import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import pytest

from domainmt.formats.filling import translate_file
from domainmt.text.segment import Translation

MARKUP_OR_WORD = re.compile(r"(</?\w+/?>|%(?:\(\w*\))?[-#\d$.]*\w|%%|\{[^{}]*\})|[^\W\d]+")


@dataclass
class Filler:
    """Fills files with a model that writes in capitals, or says what `answers` tells it to."""

    folder: Path
    answers: dict = field(default_factory=dict)
    seen: list = field(default_factory=list)

    def translate(self, segments):
        segments = iter(segments)
        while batch := list(islice(segments, 50)):
            self.seen += [segment for segment in batch if segment.text]
            for segment in batch:
                capitals = MARKUP_OR_WORD.sub(lambda it: it[1] or it[0].upper(), segment.text)
                answer = self.answers.get(segment.text, capitals)
                yield Translation(answer) if isinstance(answer, str) else answer

    def __call__(self, name, content, src="en", tgt="de", encoding=None):
        source, self.target = self.folder / name, self.folder / f"out-{name}"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        self.target.unlink(missing_ok=True)
        self.counts = translate_file(source, self.target, self.translate, src, tgt, encoding)
        result = self.target.read_bytes()
        return result.decode() if isinstance(content, str) else result


@pytest.fixture
def fill(tmp_path):
    return Filler(tmp_path)
