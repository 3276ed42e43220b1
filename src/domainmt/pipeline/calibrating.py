"""What only a whole ensemble can be given: its stored pairs' domains, and a calibration."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from domainmt.corpus.table import count_rows, read_table
from domainmt.engines.settings import Decoding
from domainmt.memo import Memo
from domainmt.memory.folder import write_clusters
from domainmt.pipeline.context import Context
from domainmt.pipeline.paths import part_table
from domainmt.pipeline.remembering import stage_memo
from domainmt.text.pair import Pair
from domainmt.translation.calibration import Calibration
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.fitting import calibrate
from domainmt.translation.shards import ShardRouter, shards
from domainmt.translation.translator import Translator

_MOST_DEV, _RUN = 1000, 20  # lines that are fitted to, taken in runs to keep their context


def finish(ensembles: list[Ensemble], context: Context) -> None:
    for ensemble in ensembles:
        if ensemble.has_memory and ensemble.routing == "router":
            _route_memory(ensemble.folder, context)
    folders = [ensemble.folder for ensemble in ensembles]
    params = context.params
    work = _Calibrator(params.decode, params.ensemble.loaded, stage_memo())
    for folder, calibration in zip(folders, context.spread(work, folders), strict=True):
        calibration.save(folder)


def _route_memory(folder: Path, context: Context) -> None:
    router = ShardRouter(folder, stage_memo())

    def clusters(pairs: Iterable[Pair]) -> np.ndarray:
        return np.concatenate([np.zeros(0, np.int32), *context.spread(router, shards(pairs))])

    write_clusters(folder / "memory", clusters)


@dataclass(frozen=True)
class _Calibrator:
    decoding: Decoding
    loaded: int
    memo: Memo

    def __call__(self, folder: Path) -> Calibration:
        step = -(-count_rows(part_table("dev")) // _MOST_DEV)
        dev = [
            pair for n, pair in enumerate(read_table(part_table("dev"))) if n // _RUN % step == 0
        ]
        ensemble = Ensemble.load(folder)
        translator = Translator(
            ensemble, self.decoding, scored=True, loaded=self.loaded, memo=self.memo
        )
        return calibrate(translator, dev)
