"""Where the embed stage keeps what each system clusters. Each method pools in its own way."""

from pathlib import Path
from typing import Any, Literal

from domainmt.evaluation.systems import Encoder, System
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import EMBEDDINGS, embeddings_file
from domainmt.storage import read_metadata

FORMAT = 3
METADATA = "embeddings.json"


def method_of(system: System, params: Params) -> Literal["paper", "best"]:
    return "paper" if system.paper else params.cluster.method


def vectors_file(encoder: Encoder, method: str, part: str) -> Path:
    return embeddings_file(encoder, part if method == "best" else f"{part}-{method}")


def weights_file(encoder: Encoder) -> Path:
    """The weight of each token in the vectors of `best`."""
    return EMBEDDINGS / encoder / "token-weights.npy"


def metadata(encoder: str) -> dict[str, Any]:
    return read_metadata(EMBEDDINGS / encoder / METADATA, FORMAT)


def layer_of(encoder: Encoder, params: Params) -> int:
    layer: int | str = params.outside.layer if encoder == "outside" else params.embed.layer
    return layer if isinstance(layer, int) else int(metadata(encoder)["layer"])
