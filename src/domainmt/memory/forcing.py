"""Running a stored pair through a model, which is given the target and need not search for it."""

from collections.abc import Iterator, Sequence

import numpy as np

from domainmt.engines.base import Encoded, SteerableEngine
from domainmt.models.codec import Codec
from domainmt.text.masking import Masker

FORCED_TOKENS = 256  # in a batch
_LONGEST = 200  # tokens on a side; a longer pair costs more than it tells


def encode_pair(src: str, tgt: str, masker: Masker, codec: Codec) -> Encoded | None:
    """Masked as for training. None if it is too long, or its two sides differ in their markup."""
    longest = min(_LONGEST, codec.max_length // 2)
    if len(src) + len(tgt) > 20 * longest or not (masked := masker.mask_pair(src, tgt)):
        return None
    [source], [target] = codec.encode_source(masked[:1]), codec.encode_target(masked[1:])
    return Encoded(source, target) if max(len(source), len(target)) <= longest else None


def force(
    engine: SteerableEngine, pairs: Sequence[Encoded]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each pair, the state before each target token, and that token's log-probability."""
    states = engine.forced_states(pairs)
    scores = engine.scores(states, np.concatenate([pair.target for pair in pairs])[:, None])[:, 0]
    cuts = np.cumsum([len(pair.target) for pair in pairs[:-1]], dtype=int)
    return zip(np.split(states, cuts), np.split(scores, cuts), strict=True)
