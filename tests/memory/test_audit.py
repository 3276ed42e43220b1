import random
from collections import Counter
from itertools import pairwise
from string import ascii_lowercase

import numpy as np
import pytest

from domainmt.corpus.fates import FATES
from domainmt.corpus.table import write_table
from domainmt.memory.audit import audit, threshold
from domainmt.memory.scoring import PairScorer
from domainmt.text.pair import Pair
from tests.tiny import KNOWN


def made_up(count, seed=0):
    """Four words a side, which are too few to be taken for any language."""
    rng = random.Random(seed)
    words = [["".join(rng.choices(ascii_lowercase, k=5)) for _ in "st"] for _ in range(300)]
    return [Pair(*map(" ".join, zip(*rng.sample(words, 4), strict=True))) for _ in range(count)]


@pytest.fixture
def fates(tmp_path):
    def fates(pairs, score=None):
        write_table(pairs, tmp_path / "corpus")
        return [FATES[fate] for fate in audit(tmp_path / "corpus", "en", "de", score)]

    return fates


def scorer(judge):
    return lambda batches: (np.array([judge(pair) for pair in batch]) for batch in batches)


def test_misaligned_pairs_go_and_sound_ones_stay(fates):
    pairs = made_up(2000)
    wrong = [Pair(a.src, b.tgt) for a, b in zip(pairs[:100], pairs[100:200], strict=True)]
    found = fates(wrong + pairs[200:])
    assert Counter(found[:100])["misaligned"] >= 90
    assert set(found[100:]) == {"train"}


def test_the_model_saves_a_pair_whose_words_occur_nowhere_else(fates):
    pairs, rare, wrong = made_up(1000), Pair("scorpion", "Skorpion"), Pair("farm", "Wolke")
    model = scorer(lambda pair: (-1.0, 5.0) if pair == rare else (-8.0, -2.0 * (pair == wrong)))
    assert fates([*pairs, rare, wrong], model)[-2:] == ["train", "misaligned"]


def test_a_corpus_that_looks_shuffled_is_kept_with_a_warning(fates, caplog):
    pairs = made_up(1000)
    shuffled = [Pair(a.src, b.tgt) for a, b in pairwise(pairs)]
    assert set(fates(shuffled)) == {"train"}
    assert "cannot tell this corpus from a shuffled one" in caplog.text


@pytest.mark.parametrize("gap", [1.5, 2, 3, 8])
@pytest.mark.parametrize("bad", [0, 2000])
def test_few_sound_pairs_are_lost_however_weak_the_scores(gap, bad):
    rng = np.random.default_rng(0)
    sound, planted = rng.normal(gap, 1, 20_000), rng.normal(0, 1, 400)
    limit = threshold(np.append(sound, rng.normal(0, 1, bad)), planted)
    assert np.mean(sound < limit) < 0.025
    assert gap < 8 or np.mean(planted < limit) > 0.9


def test_of_many_translations_only_the_likely_or_the_usual_stay(fates):
    junk = [Pair("Home", f"Kontakt mit Tier {n}: Zu Hause") for n in range(20)]
    right, usual = Pair("Home", "Startseite"), [Pair("Home", "Home")] * 8
    few = [Pair("Open", tgt) for tgt in ("Öffnen", "Offen", "Auf")] * 3
    model = scorer(lambda pair: (-1.0 if pair == right else -5.0, 0.0))
    assert fates([*junk, right, *usual, *few], model) == ["conflicting"] * 20 + ["train"] * 18


def test_a_side_in_another_language_goes_unless_that_is_common(fates, caplog):
    english = "The order was cancelled because the payment did not arrive in time."
    german = "Die Bestellung wurde storniert, weil die Zahlung nicht rechtzeitig einging."
    french = "La commande a été annulée parce que le paiement n'est pas arrivé à temps."
    pairs = [
        (english, german),
        (english, french),
        (english, english),
        (french, german),
        ("OK",) * 2,
    ]
    sound = [Pair(english, german)] * 10
    found = fates([*(Pair(*pair) for pair in pairs), *sound])
    assert found[:5] == ["train", *["wrong_language"] * 3, "train"]
    assert set(fates([Pair(english, french)] * 5 + sound)) == {"train"}
    assert "5 pairs look like 'fr'" in caplog.text


def test_a_model_tells_how_much_a_target_owes_to_its_source(trained):
    score = PairScorer(trained("marian").location, "en", "de")
    right, wrong, long = score([KNOWN[0], Pair(KNOWN[0].src, KNOWN[5].tgt), Pair("a " * 400, "b")])
    assert right[0] > -0.5 > wrong[0]
    assert right[1] > 0 > wrong[1]
    assert np.isnan(long).all()
