"""The models that can be the fallback, and the record of which one is."""

from pathlib import Path

from domainmt.models.architecture import SCRATCH
from domainmt.models.tuning import Blend
from domainmt.pipeline.context import Context
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import BACKBONE, BASELINE, FALLBACK, ROBUST
from domainmt.storage import digest, read_metadata, write_metadata

_FORMAT = 2
_FOLDERS = {"concat": BASELINE, "blend": BASELINE, "backbone": BACKBONE, "topic": ROBUST}


def candidates_of(params: Params) -> dict[str, Path]:
    """The first wins a tie."""
    lacking = {
        "backbone": params.backbone.name == SCRATCH,
        "topic": not params.robust.models,
    }
    return {name: folder for name, folder in _FOLDERS.items() if not lacking.get(name)}


def store_choice(model: str, share: float) -> None:
    fields = {"model": model, "share": share, "digest": digest(_FOLDERS[model])}
    write_metadata(FALLBACK, _FORMAT, fields)


def chosen_fallback(context: Context) -> Path | Blend:
    """A model's folder, or a blend of the baseline. DVC follows it through the stored digest."""
    fields = read_metadata(FALLBACK, _FORMAT)
    if fields["model"] != "blend":
        return _FOLDERS[fields["model"]]
    from domainmt.pipeline.fallback_blend import way_back

    if not (folder := context.scratch / "way-back").exists():
        way_back(context.params.baseline).save(folder)
    return {folder: 1 - fields["share"]}
