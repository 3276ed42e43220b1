from types import SimpleNamespace

import numpy as np
import pytest

from domainmt.domains.router import Routed
from domainmt.domains.units import group_means
from domainmt.translation.routing import explain, routes_of

# What each sentence is: sure of cluster 0, 1 or 2; torn between 0 and 1; or like none of them.
SENTENCES = {
    "a": (0.98, 0.01, 0.01, 0.3),
    "b": (0.01, 0.98, 0.01, 0.3),
    "c": (0.01, 0.01, 0.98, 0.3),
    "~": (0.45, 0.5, 0.05, 0.5),
    "?": (0.34, 0.33, 0.33, 0.999),
}


def route(vectors, units):
    """A router whose vectors are their own probabilities and strangeness."""
    means = group_means(vectors, units)[units]
    return Routed(means[:, :3].argmax(1), means[:, :3].max(1), means[:, 3], means[:, :3])


def routes(text, strangest=0.99, loose=()):
    """`text` has a letter for each sentence, and a space between documents."""
    router = SimpleNamespace(route=route, clusters=())
    ensemble = SimpleNamespace(router=router, strangest=strangest, expert_digests={0: "", 1: ""})
    vectors = np.array([SENTENCES[letter] for letter in text.replace(" ", "")])
    units = np.repeat(2 * np.arange(len(text.split())), list(map(len, text.split())))
    found = list(routes_of(ensemble, vectors, units, loose))
    return found, [explain(ensemble, each) for each in found]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("a b ?", "ab?"),
        ("aaaaaabbbbbb", "aaaaaabbbbbb"),
        ("aaaaaabbbbbbbbaaaaaa", "aaaaaabbbbbbbbaaaaaa"),
        ("aabaaa?aaab", "aaaaaaaaaaa"),
        ("aaaa~~~~~~~~", "aaaaaaaaaaaa"),
        ("aaaaaaaa????????????", "aaaaaaaa????????????"),
        ("aaaaab b aaa", "aaaaaabaaa"),
    ],
)
def test_only_a_lasting_change_of_domain_cuts_a_document(text, wanted):
    found, _ = routes(text)
    assert "".join("?" if r.reason == "strange" else "abc"[r.cluster] for r in found) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"), [("aabaaaab", "aaaaaaaa"), ("abcbacca", "abcbacca"), ("ab", "ab")]
)
def test_lines_of_no_document_share_a_route_unless_they_are_a_mixture(text, wanted):
    found, _ = routes(text, loose={0})
    assert "".join("abc"[each.cluster] for each in found) == wanted


def test_parts_are_numbered_in_each_document_and_explained():
    found, why = routes("aa bbbbbcccccc ?")
    assert [each.part for each in found] == [None] * 2 + [1] * 5 + [2] * 6 + [None]
    assert [(each.expert, each.fallback) for each in found[6:8]] == [(1, False), (None, True)]
    assert why[0] == "It is nearest to 'cluster 0' (confidence 98%), then to 'cluster 1'."
    assert why[7].startswith("Part 2 of its document is nearest to 'cluster 2'")
    assert "than 99.9% of known text, past the limit of 99.0%" in why[-1]


def test_a_limit_of_one_switches_the_fallback_off():
    found, _ = routes("aaaaaaaa???????????? ?", strangest=1.0)
    assert {(each.expert, each.part) for each in found} == {(0, None)}
