"""When the stages keep their models' results, so that new pairs cost only what they change."""

from domainmt.compute import hardware
from domainmt.engines.choice import native_int8
from domainmt.memo import Memo
from domainmt.pipeline.paths import STATE


def stage_memo() -> Memo:
    """Where the native engine does not run, results depend on their batches."""
    return Memo.open(STATE / "memo") if hardware.device() == "cpu" and native_int8() else Memo()
