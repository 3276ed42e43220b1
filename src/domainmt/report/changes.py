"""The test sentences that routing improved and worsened most."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from domainmt.corpus.pair import Pair
from domainmt.report.page import Section, clip
from domainmt.report.verdict import Duel
from domainmt.report.words import pieces, words

_SHOWN = 8
_MIN_WORDS = 6  # in a shorter sentence, any one word swings the score from end to end
_MAX_CHARACTERS = 600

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
    duel: Duel, pairs: Sequence[Pair], outputs: Mapping[str, Sequence[str]], clusters: np.ndarray
) -> Section:
    gains = duel.line_chrf[duel.routed] - duel.line_chrf[duel.single]

    def change(line: int) -> Change:
        texts = (*pairs[line][:2], outputs[duel.single][line], outputs[duel.routed][line])
        source, reference, single, routed = (clip(text, _MAX_CHARACTERS) for text in texts)
        marked = differences(single, routed)
        return Change(source, reference, *marked, int(clusters[line]), float(gains[line]))

    values = {
        "duel": duel,
        "lines": len(pairs),
        "better": int((gains > 0).sum()),
        "worse": int((gains < 0).sum()),
        "improved": [change(line) for line in _largest(gains, pairs)],
        "worsened": [change(line) for line in _largest(-gains, pairs)],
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


def _largest(gains: np.ndarray, pairs: Sequence[Pair]) -> list[int]:
    """Lines with distinct sources, by gain. Short ones only fill what room is left."""
    long: dict[str, int] = {}
    short: dict[str, int] = {}
    for line in np.argsort(-gains, kind="stable").tolist():
        if gains[line] <= 0 or len(long) == _SHOWN:
            break
        source = pairs[line].src
        (long if len(words(source)) >= _MIN_WORDS else short).setdefault(source, line)
    return [*long.values(), *short.values()][:_SHOWN]
