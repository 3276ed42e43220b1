"""Translate dev and test with one system, just as `domainmt translate` would."""

import numpy as np

from domainmt.corpus.table import read_table
from domainmt.stages.context import Context, Metrics
from domainmt.stages.layout import CLUSTERS, ENSEMBLES, HELD_OUT, TRANSLATIONS, part_table
from domainmt.storage import atomic
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.outputs import translate_pairs, write_outputs
from domainmt.translation.translator import Translator


def run(context: Context) -> Metrics:
    system, metrics = context.system, {}
    ensemble = Ensemble.load(ENSEMBLES / system)
    translator = Translator(ensemble, context.params.decode)
    with atomic(TRANSLATIONS / system) as folder:
        for part in HELD_OUT:
            given = ensemble.routing == "given"
            clusters = np.load(CLUSTERS / system / f"{part}.npy").tolist() if given else None
            pairs = list(read_table(part_table(part)))
            translations = translate_pairs(translator, pairs, f"translating {part}", clusters)
            write_outputs(folder / f"{part}.jsonl", translations)
            metrics[part] = {
                "sentences": len(translations),
                "repaired": sum(translation.repaired for translation in translations),
                "fallback": sum(translation.fallback for translation in translations),
            }
    context.run.set_tags({"engine": "; ".join(translator.engines_used)})
    return metrics
