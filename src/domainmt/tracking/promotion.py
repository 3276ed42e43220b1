"""Deciding, on dev text alone, whether a candidate replaces the champion."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mlflow.entities.model_registry import ModelVersion

from domainmt.corpus.pair import Pair
from domainmt.corpus.table import read_table
from domainmt.errors import InputError
from domainmt.evaluation.comparison import compare
from domainmt.evaluation.significance import Estimate
from domainmt.report.tables import difference
from domainmt.storage import digest
from domainmt.tracking import registry
from domainmt.tracking.candidates import Candidate, dev_outputs, rank_candidates
from domainmt.tracking.packaging import fetch_model, unpack_model
from domainmt.tracking.store import Store
from domainmt.translation.outputs import translate_pairs

log = logging.getLogger(__name__)

_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Rules:
    min_gain: float = 0.0
    significant: bool = False
    force: bool = False


@dataclass(frozen=True)
class Outcome:
    candidate: Candidate
    version: str | None  # the new champion, if the alias moved
    reason: str
    against_single: str


def promote(store: Store, dev_table: Path, rules: Rules, run_id: str | None = None) -> Outcome:
    """Consider the best candidate on the text in `dev_table`, or the best of one run."""
    candidate = _pick(store, dev_table, run_id)
    pairs, language = list(read_table(dev_table)), candidate.run.data.params["languages.tgt"]
    outputs = dev_outputs(store, candidate.run_id, candidate.system)

    def against(rival: Sequence[str]) -> Estimate:
        both = {"rival": rival, "candidate": outputs}
        return compare(pairs, both, "rival", language).overall["candidate"]["bleu"]

    tags = {"dev_bleu": f"{candidate.dev_score():.2f}"}
    against_single = "The run has no single model to compare it with."
    if single := candidate.best_single:
        gain = against(dev_outputs(store, candidate.run_id, single))
        against_single = f"Against the best single model, {single}: {difference(gain)} on dev."
        tags |= {"best_single": single, "gain_on_best_single": f"{gain.gain:.2f}"}
        tags["against_best_single"] = against_single

    while True:
        champion = registry.champion(store)
        if champion is None:
            moves, reason = True, "There was no champion."
        elif registry.model_id_of(champion) == candidate.model_id:
            moves, reason = False, f"It is the champion already, as version {champion.version}."
        else:
            rival = _champion_outputs(store, champion, candidate.dev_digest, pairs)
            moves, reason = decide(against(rival), f"version {champion.version}", rules)
        if not moves:
            return Outcome(candidate, None, reason, against_single)
        if version := registry.crown(store, candidate, champion, reason, tags):
            return Outcome(candidate, str(version.version), reason, against_single)
        log.info("The champion has changed meanwhile, so the candidate faces the new one.")


def decide(estimate: Estimate, champion: str, rules: Rules) -> tuple[bool, str]:
    """Whether a candidate with this gain on the champion replaces it, and why."""
    gain = estimate.gain or 0.0
    significant = estimate.p_value is not None and estimate.p_value <= _SIGNIFICANCE
    facts = f"Against the champion, {champion}: {difference(estimate)} on dev"
    if gain <= 0:
        objection = "which is no gain"
    elif gain < rules.min_gain:
        objection = f"which is less than --min-gain {rules.min_gain:g}"
    elif rules.significant and not significant:
        objection = f"which is not significant at {_SIGNIFICANCE}"
    else:
        return True, f"{facts}."
    return rules.force, f"{facts}, {objection}{'; promoted by --force' * rules.force}."


def _pick(store: Store, dev_table: Path, run_id: str | None) -> Candidate:
    current = digest(dev_table) if dev_table.exists() else None
    candidates = rank_candidates(store, current)
    if not candidates:
        remedy = "Run `dvc repro` with a routed system listed in params.yaml."
        raise InputError("no finished run has a routed ensemble", remedy)
    if current is None:
        remedy = "Restore it with `dvc checkout` or `dvc pull`, or run `dvc repro`."
        raise InputError("the dev text is missing", remedy, file=dev_table)
    candidates = [each for each in candidates if each.run_id.startswith(run_id or "")]
    if not candidates:
        raise InputError(
            f"no candidate's run id starts with '{run_id}'", "`domainmt runs` lists them."
        )
    if candidates[0].dev_digest != current:
        cause = (
            f"{'that run was not' if run_id else 'no run has been'} scored on the current dev text"
        )
        raise InputError(
            cause, "Run `dvc repro`, or `dvc repro -f -s register` if it is up to date."
        )
    return candidates[0]


def _champion_outputs(
    store: Store, champion: ModelVersion, dev_digest: str, pairs: Sequence[Pair]
) -> list[str]:
    if champion.tags.get("dev") == dev_digest:
        return dev_outputs(store, champion.run_id, champion.tags["system"])
    from domainmt.translation.ensemble import Ensemble
    from domainmt.translation.translator import Translator

    log.info("The dev text has changed, so the champion translates it again.")
    folder, decoding = unpack_model(fetch_model(store, champion.source))
    translator = Translator(Ensemble.load(folder), decoding)
    return [each.text for each in translate_pairs(translator, pairs, "champion")]
