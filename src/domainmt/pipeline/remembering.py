"""When the stages keep their models' results, so that new pairs cost only what they change."""

from domainmt.compute import hardware
from domainmt.engines.choice import native_int8
from domainmt.memo import Memo
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import STATE


def stage_memo(params: Params) -> Memo:
    """The other engines' results depend on their batches, and would then depend on earlier runs."""
    native = params.decode.engine in ("auto", "native") and hardware.device() == "cpu"
    return Memo.open(STATE / "memo") if native and native_int8() else Memo()
