"""Each system is trained on one domain and tested on all, or tested on the one left out."""

from collections.abc import Callable
from functools import cache

import numpy as np

from domainmt.evaluation.metrics import bleu_metric
from domainmt.progress import progress
from domainmt.studies.robustness.choice import DevScores, choose
from domainmt.studies.robustness.design import SYSTEMS, Setting
from domainmt.studies.robustness.model_store import ModelStore
from domainmt.studies.robustness.results import Outputs


def run_experiment(store: ModelStore, on_system: Callable[[str], None] = lambda _: None) -> Outputs:
    design, names = store.design, store.domains.names
    wanted = dict.fromkeys((*design.systems, *design.leave_one_out))
    dev_scores, outputs = _dev_scores(store), Outputs({}, {}, {})
    for system in progress("robustness", "systems", wanted):
        way = SYSTEMS[system]
        if isinstance(way, Setting):
            settings = dict.fromkeys(names, way)
        else:
            settings = {name: choose(way, design, dev_scores, n) for n, name in enumerate(names)}
            outputs.chosen[system] = {name: str(setting) for name, setting in settings.items()}
        if system in design.systems:
            outputs.grids[system] = [_row(store, settings, trained) for trained in names]
        if system in design.leave_one_out:
            outputs.left_out[system] = [
                store.translate(settings[name], store.domains.but(name), "test", name)
                for name in names
            ]
        on_system(system)
    return outputs


def _row(store: ModelStore, settings: dict[str, Setting], trained_on: str) -> list[list[str]]:
    """Domains that share a setting are translated together, so that a model is loaded once."""
    found = {
        name: store.translate(settings[name], [trained_on], "test", name)
        for name in sorted(settings, key=lambda name: str(settings[name]))
    }
    return [found[name] for name in settings]


def _dev_scores(store: ModelStore) -> DevScores:
    names, language = store.domains.names, store.starts["backbone"].tgt
    metrics = {
        name: bleu_metric(language, [pair.tgt for pair in store.domains.parts["dev"][name]])
        for name in names
    }

    @cache
    def scores(setting: Setting) -> np.ndarray:
        cells = [
            metrics[name].corpus_score(store.translate(setting, [trained], "dev", name), None)
            for trained in names
            for name in names
        ]
        return np.array([cell.score for cell in cells]).reshape(len(names), -1)

    return scores
