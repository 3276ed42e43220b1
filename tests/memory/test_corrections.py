import random
import threading
from datetime import datetime

import numpy as np
import pytest

from domainmt.errors import InputError
from domainmt.memory import corrections
from domainmt.memory.corrections import CorrectionLog
from domainmt.memory.retrieval import Held, Memory
from domainmt.memory.store import Store
from domainmt.text.pair import Pair

OLD, FIRST, SECOND = (Pair("Shortcuts", tgt) for tgt in ("Abkürzungen", "Kürzel", "Tastenkürzel"))


@pytest.fixture
def log(tmp_path):
    return CorrectionLog.of_project(tmp_path, "en", "de")


def says(log, *given, text="Shortcuts"):
    """The exact match with its flags, and the translations that would steer a similar text."""
    memory = Memory([Store.anew(given)], log.current())
    exact = memory.exact(text)
    similar = [match.tgt for match in memory.similar(f"{text}:")]
    return exact and (exact.text, *exact.flags), similar


def test_the_last_correction_outranks_all_before_it(log):
    assert says(log, OLD) == (("Abkürzungen",), ["Abkürzungen"])
    for pair in (FIRST, SECOND, FIRST, OLD):
        assert log.learn([pair], [Store.anew([OLD])]) == 1
        assert says(log, OLD) == ((pair.tgt,), [pair.tgt])


def test_to_forget_a_correction_brings_back_what_it_replaced(log):
    log.learn([FIRST])
    log.learn([SECOND])
    for pair, left in ((SECOND, FIRST), (FIRST, OLD)):
        assert log.forget([pair]) == 1
        assert says(log, OLD) == ((left.tgt,), [left.tgt])


def test_a_pair_of_the_models_own_is_forgotten_and_learned_again(log):
    assert [log.forget([Pair(" Shortcuts", "Abku\u0308rzungen\n")]), log.forget([OLD])] == [1, 0]
    assert says(log, OLD) == (None, [])
    assert log.learn([OLD], [Store.anew([OLD])]) == 1
    assert says(log, OLD)[0] == ("Abkürzungen",)


def test_two_translations_in_one_catalog_are_ambiguous_until_one_is_chosen(log):
    assert [log.learn([FIRST, SECOND, FIRST]) for _ in range(2)] == [2, 0]
    assert says(log)[0] == ("Tastenkürzel", "ambiguous")
    log.learn([FIRST])
    assert says(log)[0] == ("Kürzel",)


def test_what_is_no_news_is_not_written(log, tmp_path):
    assert log.learn([OLD], [Store.anew([OLD])]) == 0
    assert (log.version, list(tmp_path.rglob("*.jsonl"))) == (None, [])
    assert log.learn([OLD], [Store.anew([FIRST, OLD])]) == 1  # it settles which of the two
    version = log.version
    assert (log.learn([OLD]), log.version) == (0, version)


def test_another_process_sees_each_change_at_once(log, tmp_path):
    reader, versions = CorrectionLog.of_project(tmp_path, "en", "de"), set()
    for change, pair in ((log.learn, FIRST), (log.learn, SECOND), (log.forget, SECOND)):
        before = reader.current()
        change([pair])
        assert says(reader) == says(log)
        assert reader.current() is reader.current() is not before
        versions.add(reader.version)
    assert len(versions) == 3
    assert reader.version == CorrectionLog.of_project(tmp_path, "en", "de").version


def test_a_correction_outranks_one_from_a_clock_that_is_ahead(log, monkeypatch):
    class Ahead(datetime):
        @classmethod
        def now(cls, zone):
            return datetime(2999, 1, 1, tzinfo=zone)

    with monkeypatch.context() as patch:
        patch.setattr(corrections, "datetime", Ahead)
        log.learn([FIRST])
    log.learn([SECOND])
    assert says(log)[0] == ("Tastenkürzel",)


@pytest.mark.parametrize(("tgt", "found"), [("pt-br", 1), ("pt", 1), ("pt_PT", 0), ("de", 0)])
def test_a_file_may_hold_several_languages(tmp_path, tgt, found):
    CorrectionLog.of_file(tmp_path / "fixes", "en", "pt_BR").learn([FIRST])
    assert len(Memory([], CorrectionLog.of_file(tmp_path / "fixes", "en", tgt).current())) == found


@pytest.mark.parametrize("text", ["", " \n", "\ud800", "a" * 1_000_001], ids=range(4))
def test_a_bad_pair_is_refused_with_those_beside_it(log, text):
    for pair in (Pair(text, "gut"), Pair("good", text)):
        with pytest.raises(InputError):
            log.learn([FIRST, pair])
    assert log.version is None


def test_threads_lose_nothing(log):
    def teach(name):
        for n in range(10):
            log.learn([Pair(f"{name} {n}", "ja")])
            log.current()

    threads = [threading.Thread(target=teach, args=[name]) for name in "abc"]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert len(Memory([], log.current())) == 30


def test_a_log_that_grew_step_by_step_agrees_with_one_read_at_once(log, tmp_path, monkeypatch):
    monkeypatch.setattr(corrections, "_RECENT", 4)
    rng, sources = random.Random(0), [f"Open file {name}" for name in "abcdef"]
    for _ in range(60):
        pairs = [Pair(rng.choice(sources), rng.choice("xyz")) for _ in range(rng.randint(1, 3))]
        rng.choice([log.learn, log.learn, log.forget])(pairs)
        fresh = CorrectionLog.of_project(tmp_path, "en", "de")
        assert [says(log, text=s)[0] for s in sources] == [says(fresh, text=s)[0] for s in sources]


@pytest.mark.parametrize("cut", [0, 1, 3])
def test_stores_that_are_added_have_the_index_of_their_pairs(cut):
    pairs = [Pair(text, "x") for text in ("Open the file", "…", "Close the file")]
    added, whole = Store.anew(pairs[:cut]) + Store.anew(pairs[cut:]), Store.anew(pairs)
    assert added.table == whole.table
    for index in ("exact", "similar"):
        np.testing.assert_equal(vars(getattr(added, index)), vars(getattr(whole, index)))


@pytest.mark.parametrize(
    ("learned", "text", "language", "expected"),
    [
        (FIRST, " Shortcuts: ", "de", " Kürzel: "),
        (FIRST, "Shortcuts...", "de", "Kürzel..."),
        (Pair("Shortcuts…", "Kürzel …"), "Shortcuts", "de", "Kürzel"),
        (Pair("Shortcuts", "Raccourcis"), "Shortcuts:", "fr", "Raccourcis\u00a0:"),
        (Pair("Shortcuts", "Gibt es Kürzel?"), "Shortcuts:", "de", None),
        (FIRST, "Shortcuts?", "de", None),
        (FIRST, ":", "de", None),
        (FIRST, "", "de", None),
    ],
)
def test_a_correction_serves_its_label_with_another_ending(log, learned, text, language, expected):
    log.learn([learned])
    found = Memory([], log.current()).corrected(text, language)
    assert (found and found.text) == expected


def test_only_a_correction_that_the_sentence_holds_whole_steers_harder(log):
    log.learn([Pair("Load more", "Mehr laden"), Pair("Click the icon", "Symbol anklicken")])
    memory = Memory([Store.anew([Pair("to continue", "um fortzufahren")])], log.current())
    found = memory.similar('Click "Load more" to continue')
    assert len(found) > 1
    assert [match.src for match in found if isinstance(match, Held)] == ["Load more"]
