"""Each system is trained on one domain and tested on all, or tested on the one left out."""

from collections.abc import Callable
from functools import cache

import numpy as np

from domainmt.errors import InputError
from domainmt.evaluation.metrics import bleu_metric
from domainmt.progress import progress
from domainmt.robustness.choice import DevScores, choose
from domainmt.robustness.design import SYSTEMS, Options, Setting
from domainmt.robustness.results import Outputs
from domainmt.robustness.workshop import Workshop


def run_experiment(
    workshop: Workshop, on_system: Callable[[str], None] = lambda _: None
) -> Outputs:
    design, names = workshop.design, workshop.domains.names
    wanted = dict.fromkeys((*design.systems, *design.leave_one_out))
    choosers = [system for system in wanted if isinstance(SYSTEMS[system], Options)]
    if choosers and len(names) < 3:
        raise InputError(
            f"{choosers[0]} chooses its setting on other domains than the scored one, so it needs "
            f"three, and this corpus has {len(names)}",
            "Leave it out of the robustness experiment.",
        )
    dev_scores, outputs = _dev_scores(workshop), Outputs({}, {}, {})
    for system in progress("robustness", "systems", wanted):
        way = SYSTEMS[system]
        if isinstance(way, Setting):
            settings = dict.fromkeys(names, way)
        else:
            settings = {name: choose(way, design, dev_scores, n) for n, name in enumerate(names)}
            outputs.chosen[system] = {name: str(setting) for name, setting in settings.items()}
        if system in design.systems:
            outputs.grids[system] = [_row(workshop, settings, trained) for trained in names]
        if system in design.leave_one_out:
            outputs.left_out[system] = [
                workshop.translate(settings[name], workshop.domains.but(name), "test", name)
                for name in names
            ]
        on_system(system)
    return outputs


def _row(workshop: Workshop, settings: dict[str, Setting], trained_on: str) -> list[list[str]]:
    """Domains that share a setting are translated together, so that a model is loaded once."""
    found = {
        name: workshop.translate(settings[name], [trained_on], "test", name)
        for name in sorted(settings, key=lambda name: str(settings[name]))
    }
    return [found[name] for name in settings]


def _dev_scores(workshop: Workshop) -> DevScores:
    names, language = workshop.domains.names, workshop.starts["backbone"].tgt
    metrics = {
        name: bleu_metric(language, [pair.tgt for pair in workshop.domains.parts["dev"][name]])
        for name in names
    }

    @cache
    def scores(setting: Setting) -> np.ndarray:
        cells = [
            metrics[name].corpus_score(workshop.translate(setting, [trained], "dev", name), None)
            for trained in names
            for name in names
        ]
        return np.array([cell.score for cell in cells]).reshape(len(names), -1)

    return scores
