"""The bytes of an ensemble of eight experts, beside those of eight full models.

It is assembled as the pipeline does, from t5-small and tunings of the default recipe: one for each
expert, and one for the shared model. A tuning's size does not depend on how long it was trained.
"""

import tempfile
from pathlib import Path

from pipelines import T5
from reporting import Figure
from speed_training import PARAMS

from domainmt.models.backbone import Backbone
from domainmt.pipeline.params import load_params
from domainmt.text.pair import Pair
from domainmt.training.examples import Examples
from domainmt.training.loop import train
from domainmt.translation.ensemble import Ensemble

EXPERTS = 8


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def measure() -> list[Figure]:
    backbone = Backbone(T5, "en", "de")
    examples, no_dev = (
        Examples.encode(pairs, backbone.codec) for pairs in ([Pair("Yes", "Ja")], [])
    )
    tuning = train(backbone, examples, no_dev, load_params(PARAMS).experts, 1).tuning
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        baseline, shared, *experts = (work / str(number) for number in range(EXPERTS + 2))
        backbone.save(backbone.load_model(), baseline)
        for folder in (shared, *experts):
            tuning.save(folder)
        parts = work / "ensemble", baseline, dict(enumerate(experts)), "given"
        ours = megabytes(Ensemble.assemble(*parts, shared=shared, fallback=baseline).folder)
        full = EXPERTS * megabytes(baseline)
    return [
        Figure(f"storage, MB of an ensemble of {EXPERTS}", ours),
        Figure(f"storage, MB of {EXPERTS} full models", full),
        Figure("storage, theirs over ours", full / ours, 5),
    ]
