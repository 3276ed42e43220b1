"""What a stage is given."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from domainmt.compute.local import Cost
from domainmt.compute.tasks import Result, Task, spread
from domainmt.pipeline.inputs import Inputs
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import PLOTS
from domainmt.storage import write_text
from domainmt.tracking.runs import StageRun

Metrics = Mapping[str, Any]  # numbers, in nested mappings; every stage returns its own


@dataclass(frozen=True)
class Context:
    name: str  # as DVC has it, such as experts@oracle
    params: Params
    run: StageRun
    scratch: Path  # outlives a kill, for as long as the stage's inputs stay the same
    inputs: Inputs = field(default_factory=dict)

    @property
    def system(self) -> str:
        return self.name.partition("@")[2]

    def spread(
        self, work: Callable[[Task], Result], tasks: Iterable[Task], cost: Cost | None = None
    ) -> Iterator[Result]:
        """`work(task)` for each task, in order, wherever the `compute` settings say."""
        return spread(work, tasks, self.params.compute, self.scratch, cost)

    def write_plot(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Write the stage's table for `dvc plots`."""
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([header, *rows])
        write_text(PLOTS / f"{self.name.replace('@', '-')}.csv", text.getvalue())
