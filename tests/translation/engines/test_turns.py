import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from domainmt.translation.engines.base import Search
from domainmt.translation.engines.choice import open_engine
from domainmt.translation.engines.native.turns import Turns
from tests.servers import wait_until
from tests.tiny import KNOWN


class Countdown:
    """A source of n tokens takes n steps. The first step waits until so many have been ordered."""

    def __init__(self, callers):
        self.turns, self.steps, self.callers = Turns(), [], callers
        self.begun = threading.Event()

    def search(self, key, source):
        return self.turns.search(key, lambda: self.begin(key), [source])

    def begin(self, key):
        left = {}

        def advance(waiting):
            if not self.begun.is_set():
                lines = self.turns._lines
                wait_until(
                    lambda: sum(len(x.unanswered) for x in [*lines.values()]) == self.callers
                )
                self.begun.set()
            while waiting:
                order = waiting.popleft()
                left[order] = len(order.source)
            self.steps.append((key, len(left)))
            for order in list(left):
                if "bad" in order.source:
                    raise ValueError("bad")
                left[order] -= 1
                if not left[order]:
                    del left[order]
                    order.found.set_result([list(order.source)])

        return advance


def test_callers_share_steps_and_a_busy_model_starves_no_other():
    bench = Countdown(4)
    with ThreadPoolExecutor(4) as callers:
        found = list(callers.map(bench.search, "aaab", ["x" * 20, "y" * 20, "z" * 10, "w" * 2]))
    assert found == [[[list(text)]] for text in ("x" * 20, "y" * 20, "z" * 10, "w" * 2)]
    assert [size for key, size in bench.steps if key == "a"] == [3] * 10 + [2] * 10
    assert bench.steps[:10].count(("b", 1)) == 2


def test_only_the_caller_at_fault_fails():
    bench = Countdown(2)
    with ThreadPoolExecutor(2) as callers:
        good, bad = (callers.submit(bench.search, "a", source) for source in ("good", "bad"))
    assert bench.steps[0] == ("a", 2)
    assert good.result() == [[list("good")]]
    with pytest.raises(ValueError, match="bad"):
        bad.result()


def test_sentences_that_join_a_search_get_what_they_would_alone_or_among_workers(trained):
    backbone = trained("t5")
    engine = open_engine(backbone, "t5", backbone.load_model, "native")
    sources = backbone.codec.encode_source([pair.src for pair in KNOWN])

    def search(source):
        return engine.search([source], Search(3))[0]

    alone = list(map(search, sources))
    with ThreadPoolExecutor(8) as callers:
        assert list(callers.map(search, sources)) == alone
    assert engine.search(sources * 20, Search(3)) == alone * 20
