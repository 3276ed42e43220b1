"""Whether the model in service can still translate."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from domainmt.serving.deployment import Deployment, Model, Problem

log = logging.getLogger(__name__)

_PAUSE = 5  # seconds between trials, since anyone may ask for the server's health


class SelfTest:
    """Tries every expert again, once a request has failed or the model's files have changed.

    Neither proves that the server is down: a request may be at fault, and an expert that stays
    loaded needs no file.
    """

    def __init__(self, deployment: Deployment, run: Callable[[Callable[[], None]], None]) -> None:
        self.deployment, self._run = deployment, run
        self.failure: Problem | None = None
        self._tried, self._next_trial = _state(deployment.model), 0.0
        self._suspected, self._lock = False, threading.Lock()

    def suspect(self) -> None:
        self._suspected = True

    def problem(self) -> Problem | None:
        """It waits for a trial, if one is due."""
        with self._lock:
            model = self.deployment.model
            state = _state(model)
            doubted = self._suspected or self.failure
            if state != self._tried or (doubted and time.monotonic() >= self._next_trial):
                self._tried, self._suspected = state, False
                self._try(model)
                self._next_trial = time.monotonic() + _PAUSE
            return self.failure

    def _try(self, model: Model) -> None:
        try:
            self._run(model.translator.warm)
        except Exception as error:
            problem = Problem("model", f"Version {model.version} can no longer translate.")
            if problem != self.failure:
                log.error("%s Cause: %s", problem.summary, str(error) or type(error).__name__)
            self.failure = problem
        else:
            if self.failure:
                log.info("Version %s translates.", model.version)
            self.failure = None


def _state(model: Model) -> tuple[str, frozenset[Path]]:
    try:
        return model.version, frozenset(model.translator.ensemble.folder.rglob("*"))
    except OSError:  # the folder is going, or its disk has
        return model.version, frozenset()
