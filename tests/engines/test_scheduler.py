import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domainmt.engines.scheduler import Abandoned, AtOnce, Scheduler
from tests.servers import wait_until


@dataclass(eq=False)
class Spelling:
    """Work that takes a turn for each letter of a word, and fails on reaching an `!`."""

    turns: list = field(default_factory=list)
    after_turn: object = lambda: None

    def begin(self):
        return Speller(self)


class Speller:
    room = 100

    def __init__(self, work):
        self.work, self.left = work, {}

    def advance(self, joining):
        self.left |= {order: order.item for order in joining}
        self.work.turns.append(" ".join(sorted(order.item for order in self.left)))
        for order, left in self.left.items():
            if left[0] == "!":
                raise ValueError(order.item)
            if len(left) == 1:
                order.answer(order.item.upper())
        self.left = {order: left[1:] for order, left in self.left.items() if left[1:]}
        self.work.after_turn()


@dataclass
class Bench:
    """One worker, which is held busy until `release`."""

    scheduler: Scheduler
    callers: ThreadPoolExecutor
    released: threading.Event
    batches: list = field(default_factory=list)

    def _apply(self, texts, change):
        self.batches.append(" ".join(texts))
        if "bad" in texts:
            raise ValueError("bad")
        return map(change, texts)

    def work(self, change=str.upper):
        return AtOnce(6, self._apply, (change,))

    def ask(self, work, words, abandoned=None):
        texts, before = words.split(), self.scheduler.waiting
        abandoned = abandoned or threading.Event()
        answer = self.callers.submit(self.scheduler.run, work, texts, abandoned)
        wait_until(lambda: self.scheduler.waiting == before + len(texts))
        return answer

    def release(self):
        self.released.set()
        self.callers.shutdown()


@pytest.fixture
def bench():
    held, released = threading.Event(), threading.Event()

    def hold(texts):
        held.set()
        released.wait()
        return texts

    with closing(Scheduler(1)) as scheduler, ThreadPoolExecutor(10) as callers:
        callers.submit(scheduler.run, AtOnce(1, hold), [""], threading.Event())
        held.wait()
        yield Bench(scheduler, callers, released)
        released.set()


def test_callers_of_the_same_work_share_a_batch_and_get_their_own_results(bench):
    asked = [(str.upper, "b aa"), (str.title, "cc"), (str.upper, "d"), (str.upper, "eeee")]
    answers = [bench.ask(bench.work(change), words) for change, words in asked]
    bench.release()

    assert [answer.result() for answer in answers] == [["B", "AA"], ["Cc"], ["D"], ["EEEE"]]
    assert sorted(bench.batches) == ["aa d", "cc", "eeee b"]
    assert (bench.scheduler.turns, bench.scheduler.orders) == (1 + 3, 1 + 5)


def test_a_long_call_holds_up_no_short_one(bench):
    long = bench.ask(bench.work(), "aaaa longerthanabatch bbbb cccc")
    bench.ask(bench.work(), "short")
    bench.release()

    assert bench.batches == ["longerthanabatch", "short", "aaaa", "bbbb", "cccc"]
    assert long.result() == ["AAAA", "LONGERTHANABATCH", "BBBB", "CCCC"]


def test_callers_share_steps_and_a_busy_model_starves_no_other(bench):
    turns = []
    busy, other = Spelling(turns), Spelling(turns)
    for word in ("x" * 20, "y" * 20, "z" * 10):
        bench.ask(busy, word)
    bench.ask(other, "ww")
    bench.release()

    assert [len(turn.split()) for turn in turns if turn != "ww"] == [3] * 10 + [2] * 10
    assert turns[:10].count("ww") == 2


def test_a_newcomer_joins_a_running_batch(bench):
    work, late = Spelling(), []
    work.after_turn = lambda: late or late.append(bench.ask(work, "bb"))
    first = bench.ask(work, "aaaa")
    bench.released.set()

    assert (first.result(), late[0].result()) == (["AAAA"], ["BB"])
    assert work.turns == ["aaaa", "aaaa bb", "aaaa bb", "aaaa"]


def test_a_failure_spares_the_rest_of_its_batch(bench):
    work = Spelling()
    answers = [bench.ask(work, words) for words in ("a bbb", "c!", "dd")]
    bench.release()

    assert work.turns[:2] == ["a bbb c! dd", "bbb c! dd"]
    assert (answers[0].result(), answers[2].result()) == (["A", "BBB"], ["DD"])
    assert str(answers[1].exception()) == "c!"


def test_a_lone_failure_is_not_tried_again(bench):
    answer = bench.ask(bench.work(), "bad aaaa b c")
    bench.release()
    assert (bench.batches, str(answer.exception())) == (["aaaa", "bad b c"], "bad")


def test_abandoned_work_is_not_begun(bench):
    gone = threading.Event()
    left = [bench.ask(bench.work(), words, gone) for words in ("a", "bbbb cccc")]
    stayed = bench.ask(bench.work(), "d")
    gone.set()
    bench.release()

    assert (bench.batches, stayed.result()) == (["d"], ["D"])
    assert all(isinstance(answer.exception(), Abandoned) for answer in left)


def test_abandoned_work_is_not_finished(bench):
    gone = threading.Event()
    work = Spelling(after_turn=gone.set)
    answer = bench.ask(work, "aaaa", gone)
    bench.release()
    assert (work.turns, type(answer.exception())) == (["aaaa"], Abandoned)


def test_workers_share_one_callers_items():
    both = threading.Barrier(2, timeout=30)
    with closing(Scheduler(2)) as scheduler:
        met = scheduler.run(AtOnce(1, lambda _: [both.wait()]), ["a", "b"], threading.Event())
    assert sorted(met) == [0, 1]


def test_finished_work_is_let_go():
    work = Spelling()
    reference = weakref.ref(work)
    with closing(Scheduler(2)) as scheduler:
        scheduler.run(work, ["aa", "b"], threading.Event())
        del work
        wait_until(lambda: (gc.collect(), reference() is None)[1])


CALLS = st.tuples(st.integers(0, 2), st.lists(st.text("aaaab!", min_size=1), max_size=30))


@given(st.integers(1, 4), st.lists(CALLS, min_size=1, max_size=8))
def test_each_caller_gets_its_own_results_or_its_own_failure(workers, calls):
    works = [Spelling() for _ in range(3)]
    with closing(Scheduler(workers)) as scheduler, ThreadPoolExecutor(8) as callers:
        answers = [
            callers.submit(scheduler.run, works[n], words, threading.Event()) for n, words in calls
        ]
        for answer, (_, words) in zip(answers, calls, strict=True):
            if "!" in "".join(words):
                assert str(answer.exception(30)) in words
            else:
                assert answer.result(30) == [word.upper() for word in words]
