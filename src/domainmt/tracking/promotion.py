"""Deciding, on dev text, whether a candidate replaces the champion."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from mlflow.entities.model_registry import ModelVersion

from domainmt.corpus.table import count_rows, read_table
from domainmt.errors import InputError
from domainmt.evaluation.comparison import compare
from domainmt.evaluation.significance import SIGNIFICANT, Bootstrap, Estimate
from domainmt.evaluation.steps import routing_step
from domainmt.evaluation.tables import difference
from domainmt.progress import progress
from domainmt.storage import digest
from domainmt.text.pair import Pair
from domainmt.tracking import registry
from domainmt.tracking.candidates import Candidate, dev_outputs, rank_candidates
from domainmt.tracking.embedded import unpack_model
from domainmt.tracking.packaging import fetch_model
from domainmt.tracking.seen import seen_lines
from domainmt.tracking.store import Store

log = logging.getLogger(__name__)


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
    routing: str  # what it gave in the candidate's run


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
    routing = _what_routing_gave(store, candidate, dev_table)
    if not admitted:
        return Outcome(candidate, None, on_floor, routing)

    tags = {"dev_bleu": f"{candidate.dev_score():.2f}", "routing": routing}
    if single := candidate.best_single:
        gain = f"{candidate.gain_on_best_single:.2f}"
        tags |= {"best_single": single, "gain_on_best_single": gain}
    while True:
        champion = registry.champion(store)
        if champion is None:
            moves, reason = True, "There was no champion."
        elif registry.model_id_of(champion) == candidate.model_id:
            moves, reason = False, f"It is the champion already, as version {champion.version}."
        else:
            moves, reason = _challenge(store, candidate, champion, dev_table, rules)
        reason = f"{reason} {on_floor}".strip()
        if not moves:
            return Outcome(candidate, None, reason, routing)
        if version := registry.make_champion(store, candidate, champion, reason, tags):
            return Outcome(candidate, str(version.version), reason, routing)
        log.info("The champion has changed meanwhile, so the candidate faces the new one.")


def decide(estimate: Estimate, champion: str, rules: Rules) -> tuple[bool, str]:
    """Whether a candidate with this gain on the champion replaces it, and why."""
    gain = estimate.gain or 0.0
    facts = f"Against the champion, {champion}: {difference(estimate)} on dev"
    if gain <= 0:
        objection = "which is no gain"
    elif gain < rules.min_gain:
        objection = f"which is less than --min-gain {rules.min_gain:g}"
    elif rules.significant and not estimate.significant:
        objection = f"which is not significant at {SIGNIFICANT}"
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
        raise InputError("no finished run has a model that can serve", "Run `dvc repro`.")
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


def _what_routing_gave(store: Store, candidate: Candidate, dev_table: Path) -> str:
    step = routing_step(candidate.dev_bleu, candidate.has_memory)
    if step is None:
        return "Routing was not tested: the run has no routed system with a single model like it."
    routed, single = (dev_outputs(store, candidate.run_id, s) for s in (step.system, step.rival))
    gain = _gain(list(read_table(dev_table)), routed, single, candidate)
    return f"Routing gave {difference(gain)} on dev: {step.system} against {step.rival}."


def _challenge(
    store: Store, candidate: Candidate, champion: ModelVersion, dev_table: Path, rules: Rules
) -> tuple[bool, str]:
    """As `decide`, on the dev lines that the champion has not seen. The candidate has seen none."""
    pairs, name = list(read_table(dev_table)), f"version {champion.version}"
    own, system = dev_outputs(store, candidate.run_id, candidate.system), champion.tags["system"]
    if champion.tags.get("dev") == candidate.dev_digest:
        rival = dev_outputs(store, champion.run_id, system)
        return decide(_gain(pairs, own, rival, candidate), name, rules)

    seen = seen_lines(store, champion.run_id, system, dev_table)
    ending = "Promoted by --force." if rules.force else "--force promotes all the same."
    if seen is not None and seen.all():
        cause = f"The champion, {name}, was trained on every dev line, so no comparison is fair."
        return rules.force, f"{cause} {ending}"
    rival = _translate_again(store, champion, pairs, candidate)
    if seen is None:
        # Text that the champion has seen can only help it, so a win stands, and a loss does not.
        moves, reason = decide(_gain(pairs, own, rival, candidate), name, rules)
        doubt = (
            "The champion may have been trained on this dev text, and its training text is not "
            f"here to tell. `dvc fetch --all-commits` may bring it, and {ending}"
        )
        return moves, reason if moves else f"No fair comparison. {reason} {doubt}"
    pairs = list(compress(pairs, ~seen))
    own, rival = list(compress(own, ~seen)), list(compress(rival, ~seen))
    moves, reason = decide(_gain(pairs, own, rival, candidate), name, rules)
    left_out = f" Left out: {seen.sum():,} of {len(seen):,} lines, which the champion trained on."
    return moves, reason + left_out * bool(seen.any())


def _gain(
    pairs: Sequence[Pair], outputs: Sequence[str], rival: Sequence[str], candidate: Candidate
) -> Estimate:
    """In BLEU, tested as the candidate's run would test it."""
    params = candidate.run.data.params
    bootstrap = Bootstrap(int(params["evaluate.resamples"]), int(params["evaluate.seed"]))
    unlabelled = (pair._replace(label=None) for pair in pairs)
    both = {"rival": rival, "own": outputs}
    found = compare(unlabelled, both, "rival", params["languages.tgt"], bootstrap)
    return found.overall["own"]["bleu"]


def _translate_again(
    store: Store, champion: ModelVersion, pairs: Sequence[Pair], candidate: Candidate
) -> list[str]:
    """With the champion's own decoding, and as many models open as the project now allows."""
    from domainmt.translation.shards import ShardTranslator, shards

    log.info("The dev text has changed, so the champion translates it again.")
    loaded = int(candidate.run.data.params["ensemble.loaded"])
    translate = ShardTranslator(*unpack_model(fetch_model(store, champion.source)), loaded)
    texts = (each.text for shard in shards(pairs) for each in translate(shard)[0])
    return list(progress("champion", "sentences", texts, len(pairs)))
