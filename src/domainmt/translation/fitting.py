"""Fitting an ensemble's calibration to dev text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from domainmt.evaluation.counting import count
from domainmt.evaluation.metrics import scores_of
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment, Translation
from domainmt.translation.calibration import Calibration
from domainmt.translation.quality import Estimator, signs
from domainmt.translation.routing import by_model_and_domain
from domainmt.translation.translator import Translator

_TRUSTS = np.arange(-6, 2.1, 0.25)
_PRIOR = 2.0  # nats that a trust of 1 or -1 must gain, so that a few lines decide little


def calibrate(translator: Translator, dev: Sequence[Pair]) -> Calibration:
    segments = [Segment(pair.src, pair.doc) for pair in dev]
    translator.calibration = Calibration(_trust(translator, segments, dev))
    translations = list(translator.translate(segments))
    estimator = Estimator.fit(*evidence(dev, translations, translator.ensemble.backbone.tgt))
    return replace(translator.calibration, estimator=estimator)


def evidence(
    pairs: Sequence[Pair], translations: Sequence[Translation], language: str | None
) -> tuple[list[dict[str, float]], np.ndarray]:
    """The signs and the chrF of those translations that a model made."""
    counted = count(pairs, {"own": (each.text for each in translations)}, language)
    chrf = scores_of("chrf", counted.systems["own"]["chrf"]) / 100
    rows = [n for n, each in enumerate(translations) if each.score is not None]
    return [signs(pairs[n].src, translations[n]) for n in rows], chrf[rows]


def likeliest_trust(votes: np.ndarray) -> float:
    """That under which the references are likeliest. `votes` is as `Guides.votes` gives it."""
    model, right, every = votes.T[:, :, None]
    factors = np.exp(_TRUSTS)
    likelihoods = np.log((model + factors * right + 1e-30) / (1 + factors * every)).sum(0)
    return float(_TRUSTS[np.argmax(likelihoods - _PRIOR * _TRUSTS**2)])


def _trust(
    translator: Translator, segments: Sequence[Segment], dev: Sequence[Pair]
) -> dict[int | None, float]:
    memory, votes = translator.memory, dict[int | None, list[np.ndarray]]()
    routes = list(translator.route(segments)) if memory else []
    for model, domains in by_model_and_domain(routes, bool(memory.clusters)).items():
        if guides := translator.decoders.guides(model):
            for domain, rows in domains.items():
                pairs, own = [dev[n][:2] for n in rows], replace(memory, domain=domain)
                votes.setdefault(domain, []).append(guides.votes(own, pairs))
    return {domain: likeliest_trust(np.concatenate(own)) for domain, own in votes.items()}
