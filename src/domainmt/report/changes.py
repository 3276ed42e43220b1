"""The test sentences that routing improved and worsened most."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from domainmt.report.page import Section, clip
from domainmt.report.verdict import PairedComparison
from domainmt.report.words import pieces, words
from domainmt.text.pair import Pair

_SHOWN = 8
_MIN_WORDS = 6  # in a shorter sentence, any one word swings the score from end to end
_MAX_CHARACTERS = 600

Texts = tuple[str, str, str, str]  # the source, the reference, and the two translations
Marked = list[tuple[str, bool]]  # stretches of a text, and whether each is absent from the other


@dataclass(frozen=True)
class Change:
    source: str
    reference: str
    single: Marked
    routed: Marked
    cluster: int
    gain: float  # chrF


def changes_section(
    paired: PairedComparison,
    pairs: Iterable[Pair],
    outputs: Mapping[str, Iterable[str]],
    clusters: np.ndarray,
) -> Section:
    gains = paired.line_chrf[paired.routed] - paired.line_chrf[paired.single]
    improved, worsened = _Largest(), _Largest()
    rows = zip(pairs, outputs[paired.single], outputs[paired.routed], gains.tolist(), strict=True)
    for line, (pair, single, routed, gain) in enumerate(rows):
        if gain:
            (improved if gain > 0 else worsened).offer(abs(gain), line, (*pair[:2], single, routed))

    def change(line: int, texts: Texts) -> Change:
        source, reference, single, routed = (clip(text, _MAX_CHARACTERS) for text in texts)
        marked = differences(single, routed)
        return Change(source, reference, *marked, int(clusters[line]), float(gains[line]))

    values = {
        "paired": paired,
        "lines": len(gains),
        "better": int((gains > 0).sum()),
        "worse": int((gains < 0).sum()),
        "improved": [change(*each) for each in improved.lines()],
        "worsened": [change(*each) for each in worsened.lines()],
    }
    return Section("changes", "Sentences", values)


def differences(before: str, after: str) -> tuple[Marked, Marked]:
    old, new = pieces(before), pieces(after)
    marked: tuple[Marked, Marked] = [], []
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for step, (tag, old_start, old_end, new_start, new_end) in enumerate(steps):
        texts = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        between_changes = texts[0].isspace() and 0 < step < len(steps) - 1
        changed = tag != "equal" or between_changes
        for side, text in zip(marked, texts, strict=True):
            if side and side[-1][1] == changed:
                side[-1] = side[-1][0] + text, changed
            elif text:
                side.append((text, changed))
    return marked


class _Largest:
    """Lines with distinct sources, by their change. Short ones only fill what room is left."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[tuple[bool, float, int], Texts]] = {}

    def offer(self, size: float, line: int, texts: Texts) -> None:
        source = texts[0]
        entry = (len(words(source)) >= _MIN_WORDS, size, -line), texts
        self._kept[source] = max(entry, self._kept.get(source, entry))
        if len(self._kept) > _SHOWN:
            del self._kept[min(self._kept, key=self._kept.__getitem__)]

    def lines(self) -> list[tuple[int, Texts]]:
        return [(-rank[2], texts) for rank, texts in sorted(self._kept.values(), reverse=True)]
