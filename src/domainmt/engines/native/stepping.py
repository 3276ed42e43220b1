"""A step of all the beams in a batch: what the decoder is given, and what follows from its states.

It is compiled, so that searches on several cores do not wait for the GIL.
"""

from typing import Any

import numpy as np
from numpy import float32, int64, ndarray

from domainmt.engines.native import voting
from domainmt.engines.native.beam import Beam, Rules
from domainmt.engines.native.compiling import compiled, inlined
from domainmt.engines.native.kernels import NEVER
from domainmt.engines.native.layers import Rows, Sight
from domainmt.engines.native.output import SPARE, Head, keep_best, place_of, score

# Hypotheses that end alike tend to go on alike, so the worse gets only this share of the margin.
_REJOINED = 0.25


@compiled
def gather(beams: Any, slots: ndarray) -> Rows:
    """Drop the beams that have stopped, and give each live hypothesis one of the `slots`."""
    kept = size = 0
    for number in range(len(beams)):
        beam = beams[number]
        now = beam.progress[0]
        if now.end > now.first:
            beams[kept], kept = beam, kept + 1
            size += len(beam.source) + (now.end - now.first) * now.length
    while len(beams) > kept:
        beams.pop()

    seen, columns = np.empty(size, int64), np.empty((6, len(slots)), int64)
    tokens, positions = columns[0], columns[1]
    own, cross = Sight(seen, columns[2], columns[3]), Sight(seen, columns[4], columns[5])
    row = end = 0
    for beam in beams:
        now, nodes, source = beam.progress[0], beam.nodes, end
        for slot in beam.source:
            seen[end], end = slot, end + 1
        for node in range(now.first, now.end):
            nodes[node].slot = slots[row]
            tokens[row], positions[row] = nodes[node].token, now.length - 1
            cross.starts[row], cross.ends[row] = source, source + len(beam.source)
            own.starts[row], own.ends[row] = end, end + now.length
            row, end = row + 1, end + now.length
            for back in range(now.length):
                seen[end - 1 - back], node = nodes[node].slot, nodes[node].parent
    return Rows(tokens, positions, own, cross)


@compiled
def advance(beams: Any, rules: Rules, head: Head, states: ndarray, rough: ndarray) -> ndarray:
    """Extend each beam. It gives the number of hypotheses that each has then, which may be 0."""
    live, row = np.empty(len(beams), int64), 0
    wanted = rules.beam + 1  # one may be the end
    scores, tokens = np.empty((rules.beam, wanted), float32), np.empty((rules.beam, wanted), int64)
    for number, beam in enumerate(beams):
        now = beam.progress[0]
        count = now.end - now.first
        if now.length < len(rules.start):
            now.first = now.end
            _add(beam, now.end - 1, rules.start[now.length], 0.0)
        else:
            for n in range(count):
                own = now.first + n, states[row + n], rough[row + n]
                _choose(beam, rules, head, *own, scores[n], tokens[n])
            _extend(beam, rules, scores[:count], tokens)
        now.length += 1
        live[number], row = now.end - now.first, row + count
    return live


@inlined
def _choose(
    beam: Beam,
    rules: Rules,
    head: Head,
    node: int,
    state: ndarray,
    rough: ndarray,
    best: ndarray,
    chosen: ndarray,
) -> None:
    """A hypothesis's likeliest next tokens, after the beam's changes and the memory's votes."""
    banned, (cosines, near) = _banned(beam, rules, node), voting.nearest(beam.voters, state)
    given, others = len(beam.changed), len(best) + SPARE
    tokens = np.empty(given + len(banned) + len(near) + others, int64)
    for n in range(given):
        tokens[n] = beam.changed[n]
    places = np.empty(len(near) + len(banned), int64)
    for n in range(len(places)):
        token = beam.voters.tokens[near[n]] if n < len(near) else banned[n - len(near)]
        places[n] = place_of(token, tokens, given)
        given = max(given, places[n] + 1)

    scores = score(head, state, rough, tokens[: given + others], given)
    for n in range(len(beam.changes)):
        scores[n] += beam.changes[n]
    for place in places[len(near) :]:
        scores[place] = NEVER
    voting.mix(beam.voters, cosines, near, places, scores)
    keep_best(scores, best, chosen)
    for n in range(len(chosen)):
        chosen[n] = tokens[chosen[n]]


@inlined
def _banned(beam: Beam, rules: Rules, node: int) -> ndarray:
    """The end, if nothing is written yet, and the tokens that would repeat an n-gram."""
    length, size = beam.progress[0].length, rules.no_repeat_ngram
    banned, past = np.empty(length + 1, int64), np.empty(length, int64)
    banned[0], count = rules.eos, int(length == len(rules.start))
    if size:
        for back in range(length):
            past[back], node = beam.nodes[node].token, beam.nodes[node].parent
        for back in range(length - size + 1):
            alike = True
            for n in range(size - 1):
                alike &= past[n] == past[back + 1 + n]
            banned[count] = past[back] if alike else banned[count]
            count += alike
    return banned[:count]


@inlined
def _extend(beam: Beam, rules: Rules, scores: ndarray, tokens: ndarray) -> None:
    """Replace the live hypotheses by the best of their choices. None is left at the end."""
    now, nodes, ended = beam.progress[0], beam.nodes, beam.ended
    parents, now.first = now.first, now.end
    divisor = float(now.length - len(rules.start) + 1) ** rules.length_penalty
    pace = NEVER  # a finished hypothesis goes on setting it, at its own score for each token
    for each in ended:
        pace = max(pace, each.merit * divisor)
    taken, floor = np.zeros(len(scores), int64), NEVER / 2
    for rank in range(scores.size):
        total, row = NEVER, 0
        for n in range(len(scores)):
            if taken[n] < scores.shape[1]:
                own = nodes[parents + n].score + scores[n, taken[n]]
                total, row = (own, n) if own > total else (total, row)
        floor = max(floor, max(total, pace) - rules.margin)
        if total <= floor or now.end - now.first == rules.beam:
            break
        parent, token = parents + row, tokens[row, taken[row]]
        taken[row] += 1
        if token != rules.eos:
            if not _is_rejoined(beam, nodes[parent].token, token, total + rules.margin * _REJOINED):
                _add(beam, parent, token, total)
        elif rank < rules.beam and total / divisor > _worst(ended).merit:
            worst = _worst(ended)
            worst.node, worst.score, worst.merit = parent, total, total / divisor

    hopeless = now.end > now.first and nodes[now.first].score / divisor <= _worst(ended).merit
    if hopeless or now.length + 1 >= now.limit:
        now.end = now.first


@inlined
def _is_rejoined(beam: Beam, before: int, token: int, lead: float) -> bool:
    """Whether a live hypothesis that ends in these two tokens has a score of `lead` or more."""
    now, nodes = beam.progress[0], beam.nodes
    for node in nodes[now.first : now.end]:
        if node.token == token and nodes[node.parent].token == before and node.score >= lead:
            return True
    return False


@inlined
def _worst(ended: Any) -> Any:
    place = 0
    for n in range(len(ended)):
        place = n if ended[n].merit < ended[place].merit else place
    return ended[place]


@inlined
def _add(beam: Beam, parent: int, token: int, score: float) -> None:
    now = beam.progress[0]
    node = beam.nodes[now.end]
    node.token, node.parent, node.score = token, parent, score
    now.end += 1
