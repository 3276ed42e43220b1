from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from domainmt.serving import turns
from domainmt.serving.turns import Turns


@pytest.mark.parametrize("patience", [0, 60])
def test_a_request_waits_for_another_until_that_waits_or_takes_too_long(monkeypatch, patience):
    monkeypatch.setattr(turns, "_PATIENCE", patience)
    shared, (begun, go_on, second_ran) = Turns(), (Event() for _ in range(3))

    def first():
        begun.set()
        go_on.wait()
        return shared.wait(second_ran.wait, 30)

    with ThreadPoolExecutor(2) as threads:
        ended = threads.submit(shared.run, first)
        begun.wait()
        threads.submit(shared.run, second_ran.set)
        overtaken = second_ran.wait(0.2 if patience else 30)
        go_on.set()
    assert (overtaken, ended.result()) == (not patience, True)


def test_a_request_that_fails_ends_its_turn():
    shared = Turns()
    with pytest.raises(ZeroDivisionError):
        shared.run(shared.wait, divmod, 1, 0)
    assert not shared._lock.locked()
