"""The model in service, which is replaced when its alias moves."""

import logging
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypedDict

from domainmt.compute import heap
from domainmt.memory.corrections import CorrectionLog
from domainmt.translation.translator import Translator

log = logging.getLogger(__name__)

_RETRY_SECONDS = (15, 600)  # after a version's first failure, doubling up to the most


class Identity(TypedDict):
    model_version: str
    corrections: str | None


@dataclass(frozen=True)
class Model:
    version: str
    translator: Translator
    corrections: CorrectionLog | None  # those that the translator follows

    @property
    def src(self) -> str:
        return self.translator.ensemble.backbone.src

    @property
    def tgt(self) -> str:
        return self.translator.ensemble.backbone.tgt or ""

    def identity(self) -> Identity:
        """What an answer says that it comes from. It may read files."""
        corrections = self.corrections.version if self.corrections else None
        return Identity(model_version=self.version, corrections=corrections)


@dataclass(frozen=True)
class Problem:
    """What is wrong with the model in service. Anyone may read it; the cause is in the log."""

    kind: Literal["registry", "version", "model"]
    summary: str


@dataclass(frozen=True)
class _Failure:
    version: str
    time: float
    pause: float


class Deployment:
    """A request reads `model` once, so one version serves it to its end."""

    def __init__(
        self,
        version: str,
        load: Callable[[str], Translator],
        wanted_version: Callable[[], str] | None = None,
        corrections: CorrectionLog | None = None,
    ) -> None:
        self._load, self._wanted_version, self._corrections = load, wanted_version, corrections
        self.problem: Problem | None = None
        self.switches = 0
        self._failure: _Failure | None = None
        self._replaced: list[weakref.ref[Model]] = []
        self._loading, self._stopped = threading.Lock(), threading.Event()
        heap.limit_arenas()
        self.model = self._open(version)
        heap.release()

    @contextmanager
    def following(self, seconds: float) -> Iterator[None]:
        """Check every so many seconds, in the background."""

        def follow() -> None:
            while not self._stopped.wait(seconds):
                self.check()

        if self._wanted_version:
            threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            with self._loading:  # Python aborts if it exits while a thread is inside torch
                self._stopped.set()

    def check(self) -> None:
        """Switch to the version that is wanted, if it loads. Nothing that fails here is fatal."""
        assert self._wanted_version
        try:
            version = self._wanted_version()
        except Exception as error:
            self._report(Problem("registry", "The registry does not say what to serve."), error)
        else:
            if version != self.model.version:
                self._switch(version)
            elif self.problem:
                log.info("Version %s is the one to serve again.", version)
                self.problem = self._failure = None
        self._free_replaced()

    def _switch(self, version: str) -> None:
        problem = Problem("version", f"Version {version} cannot be loaded.")
        failure = self._failure if self._failure and self._failure.version == version else None
        if failure and time.monotonic() < failure.time + failure.pause:
            self.problem = problem
            return
        with self._loading:
            if self._stopped.is_set():
                return
            try:
                model = self._open(version)
            except Exception as error:
                pause = min(2 * failure.pause, _RETRY_SECONDS[1]) if failure else _RETRY_SECONDS[0]
                self._failure = _Failure(version, time.monotonic(), pause)
                self._report(problem, error)
            else:
                old = self.model.version
                log.info("Switched from version %s to %s, for '%s'.", old, version, model.tgt)
                self._replaced.append(weakref.ref(self.model))
                self.model, self.problem, self._failure = model, None, None
                self.switches += 1
                return
        heap.release()  # what was loaded before the failure

    def _open(self, version: str) -> Model:
        log.info("Loading version %s.", version)
        translator = self._load(version)
        translator.warm()
        return Model(version, translator, self._corrections)

    def _report(self, problem: Problem, error: Exception) -> None:
        if problem != self.problem:
            cause = str(error) or type(error).__name__
            stays = f"Version {self.model.version} stays, for '{self.model.tgt}'."
            log.error("%s %s Cause: %s", problem.summary, stays, cause)
        self.problem = problem

    def _free_replaced(self) -> None:
        """A replaced model lives on until its last request ends."""
        if self._replaced:
            # In this order, or one whose request ends in between would never be released.
            self._replaced = [model for model in self._replaced if model()]
            heap.release()
