"""Deciding, on dev text, whether a candidate replaces the champion."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mlflow.entities.model_registry import ModelVersion

from domainmt.corpus.table import count_rows, read_table
from domainmt.errors import InputError
from domainmt.evaluation.comparison import compare
from domainmt.evaluation.significance import Estimate
from domainmt.evaluation.tables import difference
from domainmt.progress import progress
from domainmt.storage import digest
from domainmt.text.pair import Pair
from domainmt.tracking import registry
from domainmt.tracking.candidates import Candidate, dev_outputs, rank_candidates
from domainmt.tracking.packaging import fetch_model, unpack_model
from domainmt.tracking.store import Store

log = logging.getLogger(__name__)

_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Rules:
    min_gain: float = 0.0
    significant: bool = False
    force: bool = False
    min_general: float | None = None  # BLEU on the general test text


@dataclass(frozen=True)
class Outcome:
    candidate: Candidate
    version: str | None  # the new champion, if the alias moved
    reason: str
    against_single: str


def promote(
    store: Store,
    dev_table: Path,
    rules: Rules,
    run_id: str | None = None,
    general_table: Path | None = None,
) -> Outcome:
    """Consider the best candidate on the text in `dev_table`, or the best of one run."""
    candidates = _ranked(store, dev_table, run_id)
    candidate, admitted, on_floor = candidates[0], True, ""
    if rules.min_general is not None:
        candidate, admitted, on_floor = above_floor(candidates, _digest(general_table), rules)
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

    if not admitted:
        return Outcome(candidate, None, on_floor, against_single)

    while True:
        champion = registry.champion(store)
        if champion is None:
            moves, reason = True, "There was no champion."
        elif registry.model_id_of(champion) == candidate.model_id:
            moves, reason = False, f"It is the champion already, as version {champion.version}."
        else:
            rival = _champion_outputs(store, champion, candidate.dev_digest, pairs)
            moves, reason = decide(against(rival), f"version {champion.version}", rules)
        reason = f"{reason} {on_floor}".strip()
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


def above_floor(
    ranked: Sequence[Candidate], text_digest: str, rules: Rules
) -> tuple[Candidate, bool, str]:
    """The first that reaches the floor or, if none does, the first; whether it may go on; why."""
    floor = rules.min_general or 0.0
    scored = [
        (each, bleu) for each in ranked if (bleu := each.general_bleu(text_digest)) is not None
    ]
    if not scored:
        raise InputError(
            "no candidate has been scored on the current general test text", "Run `dvc repro`."
        )
    candidate, bleu = next((each for each in scored if each[1] >= floor), scored[0])
    facts = f"It has {bleu:.2f} BLEU on general text"
    if bleu < floor:
        forced = "; allowed by --force" * rules.force
        return candidate, rules.force, f"{facts}, and none reaches --min-general {floor:g}{forced}."
    better = ranked.index(candidate)
    passed_over = f" Ranked above it on dev, but under the floor or unscored: {better}."
    return candidate, True, f"{facts}, and the floor is {floor:g}.{passed_over * bool(better)}"


def _digest(general_table: Path | None) -> str:
    if not (general_table and general_table.exists() and count_rows(general_table)):
        remedy = "Name it as data.general_test in params.yaml, and run `dvc repro`."
        raise InputError("--min-general needs a general test set, and there is none", remedy)
    return digest(general_table)


def _ranked(store: Store, dev_table: Path, run_id: str | None) -> list[Candidate]:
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
    return [each for each in candidates if each.dev_digest == current]


def _champion_outputs(
    store: Store, champion: ModelVersion, dev_digest: str, pairs: Sequence[Pair]
) -> list[str]:
    if champion.tags.get("dev") == dev_digest:
        return dev_outputs(store, champion.run_id, champion.tags["system"])
    from domainmt.translation.shards import ShardTranslator, shards

    log.info("The dev text has changed, so the champion translates it again.")
    translate = ShardTranslator(*unpack_model(fetch_model(store, champion.source)))
    texts = (each.text for shard in shards(pairs) for each in translate(shard)[0])
    return list(progress("champion", "sentences", texts, len(pairs)))
