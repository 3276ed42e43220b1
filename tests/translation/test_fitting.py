from dataclasses import replace

import numpy as np
import pytest

from domainmt.engines.native.engine import NativeEngine
from domainmt.engines.settings import Decoding
from domainmt.memo import Memo
from domainmt.memory.store import Store
from domainmt.text.pair import Pair
from domainmt.text.segment import Match, Segment, Translation
from domainmt.translation.calibration import Calibration
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.fitting import calibrate, likeliest_trust
from domainmt.translation.quality import Estimator, signs
from domainmt.translation.translator import Translator
from tests.tiny import KNOWN

SOURCE = "Delete the selected order"
PLAIN = Translation("Die gewählte Bestellung löschen", score=-0.1)


def test_quality_follows_the_score_the_memory_and_the_flags():
    stored = Match("Delete the order", "Die Bestellung löschen", 0.75, "")
    worse = replace(PLAIN, score=-0.4), replace(PLAIN, flags=("number",))
    better = replace(PLAIN, score=-0.01), replace(PLAIN, matches=(stored,))
    low, [usual], high = ([Estimator()(SOURCE, t) for t in ts] for ts in (worse, [PLAIN], better))
    assert 0 < max(low) < usual < min(high) < 1


def test_a_fit_learns_the_level_of_each_cluster():
    rng, levels = np.random.default_rng(0), {0: 0.3, 1: 0.9}
    made = [replace(PLAIN, cluster=n % 2) for n in range(200)]
    chrf = np.array([levels[each.cluster] for each in made]) + rng.normal(0, 0.05, len(made))
    fitted = Estimator.fit([signs(SOURCE, each) for each in made], chrf)
    assert [fitted(SOURCE, each) for each in made[:2]] == pytest.approx([0.3, 0.9], abs=0.03)
    assert Estimator.fit([], np.zeros(0)) == Estimator()


def test_trust_rises_where_the_votes_are_right_and_falls_where_they_are_wrong():
    right, wrong = [0.1, 1, 1], [0.9, 0, 1]
    assert likeliest_trust(np.array([right] * 100)) > 1
    assert likeliest_trust(np.array([wrong] * 100)) < -2
    assert likeliest_trust(np.zeros((0, 3))) == 0


def test_a_memory_that_dev_contradicts_is_trusted_less(trained, tmp_path):
    """Each stored pair lacks the full stop, and has another word in the middle."""

    def spoiled(pair):
        words = pair.tgt.split()
        return Pair(pair.src[:-1], " ".join([*words[:2], "Wolke", *words[3:]]))

    model, store = Ensemble.of(trained("marian")), Store.anew(map(spoiled, KNOWN[:8]))
    translator, segments = Translator(model, memory=store), [Segment(p.src) for p in KNOWN[:8]]

    def right():
        found = translator.translate(segments)
        return sum(each.text == pair.tgt for each, pair in zip(found, KNOWN, strict=False))

    before, calibration = right(), calibrate(translator, KNOWN[:8])
    calibration.save(tmp_path)
    translator.calibration = Calibration.load(tmp_path)
    assert translator.calibration == calibration
    assert calibration.trust[None] < 0
    translator.calibration = Calibration({None: -6})
    assert before < right()


def test_new_pairs_cost_only_the_sentences_that_they_steer(trained, tmp_path, monkeypatch):
    model, dev, run = Ensemble.of(trained("marian")), KNOWN[:8], []
    stored = [Pair(pair.src[:-1], KNOWN[-1].tgt) for pair in dev[:4]]  # of another domain than new
    new = Pair(dev[7].src[:-1], KNOWN[-1].tgt)
    search = NativeEngine.search
    monkeypatch.setattr(
        NativeEngine, "search", lambda *given: run.extend(given[1]) or search(*given)
    )

    def translated(pairs, memo, trust):
        translator = Translator(model, memory=Store.anew(pairs), memo=memo)
        translator.calibration = Calibration({None: trust})
        run.clear()
        return list(translator.translate(Segment(pair.src) for pair in dev)), len(run)

    memo = Memo.open(tmp_path)
    before, searched = translated(stored, memo, 5)
    assert translated(stored, memo, 5) == (before, 0)
    for change in (([*stored, new], 5), (stored, -9)):
        found, again = translated(change[0], memo, change[1])
        assert before != found == translated(change[0], Memo(), change[1])[0]
        assert 0 < again < searched
    fitted = [
        calibrate(Translator(model, memory=Store.anew(stored), memo=each), dev)
        for each in (memo, memo, Memo())
    ]
    assert fitted[0] == fitted[1] == fitted[2]


def test_what_depends_on_its_batch_is_not_kept(trained, tmp_path):
    for engine in ("torch", "native"):
        translator = Translator(
            Ensemble.of(trained("marian")), Decoding(engine=engine), memo=Memo.open(tmp_path)
        )
        assert next(translator.translate([Segment(KNOWN[0].src)])).text == KNOWN[0].tgt
        assert any(tmp_path.iterdir()) == (engine == "native")


def test_every_worded_segment_has_a_quality(ensemble):
    translator = Translator(ensemble, memory=Store.anew([Pair("Hi %s", "Hallo %d"), KNOWN[0]]))
    texts = KNOWN[0].src, "Hi %s", KNOWN[-1].src, "{event} - {item}"
    stored, doubted, made, markup = translator.translate(map(Segment, texts))
    assert (stored.quality, doubted.quality, doubted.flags) == (1, 0.5, ("markup",))
    assert (0 < made.quality < 1, markup.quality) == (True, None)
