"""Training that may happen in another process, and is followed through files."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from domainmt.compute.ranks import ALONE, Ranks
from domainmt.models.backbone import Backbone
from domainmt.models.tuning import Tuning
from domainmt.progress import progress
from domainmt.storage import read_json, write_json
from domainmt.training.checkpoint import Check
from domainmt.training.examples import Examples
from domainmt.training.loop import Trained, train
from domainmt.training.recipe import Recipe

_SECONDS_BETWEEN_NEWS = 1.0


@dataclass(frozen=True)
class Saved:
    """A finished run."""

    folder: Path  # of its tuning, as it was at the best check
    best: Check
    checks: list[Check]


@dataclass(frozen=True)
class TrainingJob:
    """One resumable run. All its files lie in `scratch`, named after its title."""

    title: str
    backbone: Backbone
    examples: Examples
    dev: Examples
    recipe: Recipe
    updates: int
    scratch: Path
    on_first_epoch: Callable[[Tuning], None] | None = None

    def run_here(
        self,
        on_check: Callable[[Check], None],
        on_update: Callable[[int], None] = lambda _: None,
        ranks: Ranks = ALONE,
    ) -> Trained:
        task = self.backbone, self.examples, self.dev, self.recipe, self.updates
        return train(
            *task,
            title=self.title,
            state_file=self.scratch / f"{self.title}.safetensors",
            on_check=on_check,
            on_update=on_update,
            on_first_epoch=self.on_first_epoch,
            ranks=ranks,
        )

    def run_away(self, ranks: Ranks = ALONE) -> None:
        """As a worker runs it: for `following`, and then for `saved`."""
        checks: list[Check] = []
        due = 0.0

        def tell(update: int) -> None:
            nonlocal due
            if time.monotonic() >= due:
                self._write_news(update, checks)
                due = time.monotonic() + _SECONDS_BETWEEN_NEWS

        trained = self.run_here(checks.append, tell, ranks)
        if ranks.leads:
            self.save(trained)

    def save(self, trained: Trained) -> None:
        trained.tuning.save(self.scratch / self.title)
        self._write_news(self.updates, trained.checks, trained.checks.index(trained.best))

    def saved(self) -> Saved:
        news = read_json(self.news_file)
        checks = [Check(**check) for check in news["checks"]]
        return Saved(self.scratch / self.title, checks[news["best"]], checks)

    @property
    def news_file(self) -> Path:
        return self.scratch / f"{self.title}.json"

    def _write_news(self, update: int, checks: list[Check], best: int | None = None) -> None:
        news = {"update": update, "checks": [asdict(check) for check in checks], "best": best}
        write_json(self.news_file, news)


@contextmanager
def following(
    jobs: Sequence[TrainingJob], on_check: Callable[[str, Check], None]
) -> Iterator[None]:
    """Show one bar for all the runs, and pass on each of their checks once."""
    ended = threading.Event()

    def follow() -> None:
        updates, passed = [0] * len(jobs), [0] * len(jobs)
        with progress("training", "updates", total=sum(one.updates for one in jobs)) as bar:
            last = False
            while not last:
                last = ended.wait(_SECONDS_BETWEEN_NEWS)
                for index, job in enumerate(jobs):
                    with suppress(FileNotFoundError):
                        news = read_json(job.news_file)
                        updates[index] = news["update"]
                        for check in news["checks"][passed[index] :]:
                            on_check(job.title, Check(**check))
                            passed[index] += 1
                bar.update(sum(updates) - bar.n)

    with ThreadPoolExecutor(1) as executor:
        follower = executor.submit(follow)
        try:
            yield
        finally:
            ended.set()
    follower.result()
