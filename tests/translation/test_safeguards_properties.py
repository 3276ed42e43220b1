"""The guarantees hold for generated markup, whatever the decoder does."""

import random
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from domainmt.text.markup import keeps_markup
from domainmt.text.masking import Masker
from domainmt.translation.safeguards import translate_safely

MASKER = Masker(lambda character: " " < character <= "z" and character not in "<\\^`")
WORDS = [
    "Open",
    "the",
    "file",
    "now",
    "and",
    "wait",
    "here,",
    "Done.",
    "Why?",
    "a line that is long enough to\nwrap",
]
UNNUMBERED = ["%s", "%d", "%5.2f", "{}"]
OTHER = ["%%", "%1$s", "%(name)s", "{0}", "{name:>3}", "{{x}}", "${x}", "%7", "&amp;", "<x2/>",
         "<br>", "<pad/>", "[1]", "[2]", "😀", "👩‍👩‍👧", "東京", "Привет"]  # fmt: skip
ADDRESSES = ["https://example.org/a?b=1", "ann@example.org"]
TAGS = [("<b>", "</b>"), ("<g1>", "</g1>"), ('<a href="x">', "</a>")]
ALL = [*UNNUMBERED, *OTHER, *ADDRESSES, *(tag for pair in TAGS for tag in pair)]
ANY = re.compile("|".join(map(re.escape, sorted(ALL, key=len, reverse=True))))
MARKER = re.compile(r"\[\d+\]")

leaves = st.sampled_from(WORDS) | st.sampled_from(
    [*UNNUMBERED, *OTHER, *(f" {address} " for address in ADDRESSES)]
)
spaces = st.sampled_from([" ", " ", " ", " ", "", "\n", "\t", "  "])


def runs(items):
    return st.lists(st.tuples(items, spaces).map("".join), max_size=8).map("".join)


def tagged(items):
    return st.tuples(st.sampled_from(TAGS), runs(items)).map(lambda x: x[1].join(x[0]))


texts = runs(st.recursive(leaves, tagged, max_leaves=8))


def shuffled(text, rng):
    words = MARKER.sub(r" \g<0> ", text).split()
    return " ".join(rng.sample(words, len(words)))


FAULTS = [
    lambda text, rng: [text],
    lambda text, rng: [],
    lambda text, rng: ["", " "],
    lambda text, rng: [MARKER.sub(lambda m: rng.choice([m[0], "", m[0] * 2, "[99]"]), text)],
    lambda text, rng: [MARKER.sub("", text)],
    lambda text, rng: [shuffled(text, rng), shuffled(text, rng)],
    lambda text, rng: [shuffled(text, rng).replace(" ", "")],
    lambda text, rng: [text + " loop" * 12],
    lambda text, rng: [text.replace(" ", rng.choice(["\n", "\t", "\u2028", "\r"]))],
    lambda text, rng: [text.replace(" ", rng.choice([" %s ", " {", "} ", " <unk> ", " <b> "]), 1)],
    lambda text, rng: [MARKER.sub(rng.choice([r"%\g<0>", r"$\g<0>", r"\g<0>0"]), text)],
]


class Hostile:
    def __init__(self, seed, faults=FAULTS):
        self.rng, self.faults = random.Random(seed), faults

    def matches(self, sentence):
        return ()

    def fits(self, sentence):
        return len(sentence) <= 60

    def decode(self, sentences, *, retry=False):
        assert all(map(self.fits, sentences))
        return [self.rng.choice(self.faults)(text.upper(), self.rng) for text in sentences]


def is_well_nested(pieces):
    closer_of, expected = dict(TAGS), []
    for piece in pieces:
        if piece in closer_of:
            expected.append(closer_of[piece])
        elif piece in closer_of.values() and (not expected or expected.pop() != piece):
            return False
    return not expected


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(texts, max_size=3), st.integers(0, 10_000))
def test_markup_and_layout_survive_any_decoder(sources, seed):
    translations = translate_safely(sources, Hostile(seed), MASKER, "en", "de")
    for source, translation in zip(sources, translations, strict=True):
        text = translation.text
        before, after = ANY.findall(source), ANY.findall(text)
        assert Counter(after) == Counter(before)
        assert [x for x in after if x in UNNUMBERED] == [x for x in before if x in UNNUMBERED]
        assert is_well_nested(after)
        assert re.findall(r"[^\S ]", text) == re.findall(r"[^\S ]", source)
        assert re.findall(r"^\s*|\s*\Z", text) == re.findall(r"^\s*|\s*\Z", source)
        assert not re.search("<unk>|loop loop", text)
        assert any(map(str.isalpha, text)) == any(map(str.isalpha, source))


@given(texts)
def test_a_faithful_decoder_needs_no_repair(source):
    [translation] = translate_safely([source], Hostile(0, FAULTS[:1]), MASKER, "en", "de")
    assert not translation.repaired
    assert translation.text.lower().split() == source.lower().split()


@settings(max_examples=300)
@given(st.text("ab Z.%{}<>/[]1$&;#@:(),|\n\t😀ж\u200d\u0301"), st.integers(0, 10_000))
def test_broken_markup_is_kept_too(source, seed):
    [translation] = translate_safely([source], Hostile(seed), MASKER, "en", "de")
    assert keeps_markup(source, translation.text)
    for character in "\n\t😀ж":
        assert translation.text.count(character) == source.count(character)


@given(texts)
def test_training_sees_what_translation_sees(source):
    masked = MASKER.mask(source).text
    assert MASKER.mask_pair(source, source) == (masked, masked)
