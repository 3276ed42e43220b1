import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pytest

from domainmt.serving.batching import Abandoned, Batcher
from tests.servers import wait_until


@dataclass
class Bench:
    """One lane, which is held busy until `release`, and batches of six characters."""

    batcher: Batcher
    callers: ThreadPoolExecutor
    released: threading.Event
    batches: list = field(default_factory=list)

    def upper(self, texts):
        self.batches.append(" ".join(texts))
        if "bad" in texts:
            raise ValueError("bad")
        return [text.upper() for text in texts]

    def title(self, texts):
        return [text.title() for text in self.upper(texts)]

    def ask(self, work, words, abandoned=None):
        texts, before = words.split(), self.batcher.waiting
        answer = self.callers.submit(self.batcher.run, work, texts, abandoned or threading.Event())
        wait_until(lambda: self.batcher.waiting == before + len(texts))
        return answer

    def release(self):
        self.released.set()
        self.batcher.close()


@pytest.fixture
def bench():
    batcher, held, released = Batcher(1, 6), threading.Event(), threading.Event()

    def hold(texts):
        held.set()
        released.wait()
        return texts

    with ThreadPoolExecutor(10) as callers:
        callers.submit(batcher.run, hold, [""], threading.Event())
        held.wait()
        yield Bench(batcher, callers, released)
        released.set()


def test_callers_of_the_same_work_share_a_batch_and_get_their_own_results(bench):
    asked = [(bench.upper, "aa b"), (bench.title, "cc"), (bench.upper, "d"), (bench.upper, "eee")]
    answers = [bench.ask(*each) for each in asked]
    bench.release()

    assert [answer.result() for answer in answers] == [["AA", "B"], ["Cc"], ["D"], ["EEE"]]
    assert sorted(bench.batches) == ["b aa d", "cc", "eee"]


def test_long_work_takes_turns_with_short_work_and_with_other_long_work(bench):
    long = bench.ask(bench.upper, "longerthanabatch aaaa bbbb")
    bench.ask(bench.upper, "xxxx yyyy")
    bench.ask(bench.upper, "short")
    bench.release()

    assert bench.batches == ["aaaa", "short", "xxxx", "bbbb", "yyyy", "longerthanabatch"]
    assert long.result() == ["LONGERTHANABATCH", "AAAA", "BBBB"]


def test_a_failure_spares_the_rest_of_its_batch(bench):
    first, bad, last = (bench.ask(bench.upper, word) for word in ("a", "bad", "c"))
    bench.release()

    assert bench.batches[0] == "a bad c"
    assert (first.result(), last.result()) == (["A"], ["C"])
    assert isinstance(bad.exception(), ValueError)


def test_abandoned_work_is_not_done(bench):
    gone = threading.Event()
    left = [bench.ask(bench.upper, words, gone) for words in ("a", "bbbb cccc")]
    stayed = bench.ask(bench.upper, "d")
    gone.set()
    bench.release()

    assert (bench.batches, stayed.result()) == (["d"], ["D"])
    assert all(isinstance(answer.exception(), Abandoned) for answer in left)


def test_lanes_work_side_by_side():
    batcher, both = Batcher(2, 1), threading.Barrier(2, timeout=30)
    met = batcher.run(lambda texts: [both.wait()], ["a", "b"], threading.Event())
    batcher.close()
    assert sorted(met) == [0, 1]
