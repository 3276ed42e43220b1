"""Choosing on dev text how experts are blended, and which of them serve."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from domainmt.engines.choice import trial_engine
from domainmt.memo import Memo
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.tuning import Blend, load_blend
from domainmt.storage import digest
from domainmt.training.examples import Examples
from domainmt.training.validation import forced_loss

_MOST_JUDGED = 1000  # dev pairs of one cluster

Judge = Callable[[Blend, Examples], float]  # a model's loss for each target token


@dataclass(frozen=True)
class Mix:
    """How much an expert has of its own tuning, and of the mean of the others'."""

    own: float = 1.0
    others: float = 0.0

    def blend(self, cluster: int, tunings: Mapping[int, Path]) -> Blend:
        share = self.others / max(1, len(tunings) - 1)
        shares = {path: self.own if key == cluster else share for key, path in tunings.items()}
        return {path: value for path, value in shares.items() if value}


# Taking some of the others away removes what all have in common: having seen their text twice.
MIXES = (Mix(), Mix(0.85, -0.35), Mix(0.85, 0.15))


@dataclass(frozen=True)
class Trial:
    """An expert and the shared model, on the expert's part of dev."""

    pairs: int
    expert_loss: float | None = None
    shared_loss: float | None = None

    @property
    def won(self) -> bool:
        if self.expert_loss is None or self.shared_loss is None:
            return False
        return self.expert_loss < self.shared_loss


def try_experts(
    tunings: Mapping[int, Path],
    dev: Mapping[int, Examples],
    shared: Blend,
    mixes: tuple[Mix, ...],
    judge: Judge,
) -> tuple[Mix, dict[int, Trial]]:
    """The one mix that suits all the experts best, and how each of them fares with it."""
    parts = {key: dev[key].at_most(_MOST_JUDGED) for key in tunings if len(dev[key])}
    tokens = {key: part.target_tokens(np.arange(len(part))) for key, part in parts.items()}
    losses = {
        mix: {key: judge(mix.blend(key, tunings), part) for key, part in parts.items()}
        for mix in (mixes if len(tunings) > 1 else mixes[:1])
    }
    best = min(losses, key=lambda mix: sum(losses[mix][key] * tokens[key] for key in parts))
    trials = {
        key: Trial(len(part), losses[best][key], judge(shared, part)) for key, part in parts.items()
    }
    return best, {cluster: trials.get(cluster, Trial(0)) for cluster in tunings}


def loss_of(backbone: Backbone, memo: Memo, blend: Blend, dev: Examples) -> float:
    """With its first two arguments given, a `Judge`. The memo is the backbone's."""

    def losses(_: object) -> list[float]:
        return [forced_loss(trial_engine(Tuned(backbone, load_blend(blend))), dev)]

    causes = [(digest(folder), share) for folder, share in blend.items()], list(dev.pairs())
    return float(memo.map(losses, [causes])[0])
