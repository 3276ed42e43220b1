import shutil
from copy import deepcopy
from dataclasses import replace
from itertools import count, islice

import pytest

from domainmt.domains.router import Router
from domainmt.engines.settings import Decoding
from domainmt.errors import InputError
from domainmt.memory.folder import write_clusters, write_stores
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.shards import ShardRouter, ShardTranslator, shards
from domainmt.translation.translator import Translator
from domainmt.translation.windows import WINDOW
from tests.ensembles import SAYINGS
from tests.tiny import KNOWN

CLINIC, SHOP = KNOWN[0].src, KNOWN[4].src


@pytest.fixture(scope="module")
def translator(ensemble):
    return Translator(ensemble)


@pytest.mark.parametrize("read_ahead", [1, 5, 100])
def test_mixed_text_goes_to_its_experts_and_comes_back_in_order(translator, read_ahead):
    pairs = KNOWN[::2] + KNOWN[:0:-2]
    says = {"clinic": SAYINGS[0], "shop": SAYINGS[1]}
    found = translator.translate((Segment(pair.src) for pair in pairs), read_ahead=read_ahead)
    assert [each.text for each in found] == [says.get(pair.label, pair.tgt) for pair in pairs]


def test_a_document_is_routed_as_one(translator):
    segments = [Segment(text, "a") for text in (CLINIC, CLINIC, SHOP, CLINIC)] + [
        Segment(SHOP, "b")
    ]
    assert [each.expert for each in translator.translate(segments, "document")] == [0, 0, 0, 0, 1]
    assert [each.expert for each in translator.translate(segments, "sentence")] == [0, 0, 1, 0, 1]


def test_a_request_or_its_context_stands_for_a_document(translator):
    loose = translator.translate(map(Segment, [CLINIC, CLINIC, SHOP, CLINIC]), "document")
    [placed] = translator.translate([Segment(SHOP)], context=[CLINIC] * 3)
    assert [each.expert for each in (*loose, placed)] == [0] * 5


def test_of_two_stored_translations_that_of_the_documents_domain_wins(ensemble, tmp_path):
    shutil.copytree(ensemble.folder, tmp_path, dirs_exist_ok=True)
    pairs = [Pair(text, "x", text) for text in (CLINIC, SHOP) for _ in range(3)]
    pairs[3:3] = [Pair("tree", "Stammbaum", CLINIC), Pair("tree", "Baum", SHOP)]
    write_stores(pairs, [], tmp_path / "memory")
    router = Router.load(tmp_path / "router")
    replace(router, level="document").save(tmp_path / "router")
    route = ShardRouter(tmp_path)
    write_clusters(tmp_path / "memory", lambda own: [n for s in shards(own) for n in route(s)])

    translator = Translator(replace(Ensemble.load(tmp_path), has_memory=True))
    texts = [(text, doc) for doc in (CLINIC, SHOP) for text in (doc, doc, doc, "tree")]
    found = list(translator.translate(Segment(*each) for each in texts))
    assert [each.text for each in found[3::4]] == ["Stammbaum", "Baum"]


def test_a_document_that_changes_domain_is_routed_in_parts(translator):
    segments = [Segment(text, "a") for text in [CLINIC] * 6 + ["42"] + [SHOP] * 6]
    found = [(each.expert, each.part) for each in translator.translate(segments, "document")]
    assert found == [(0, 1)] * 6 + [(None, None)] + [(1, 2)] * 6


def test_strange_text_goes_to_the_fallback(ensemble):
    wary = Translator(replace(ensemble, strangest=-1.0))
    [found] = wary.translate([Segment(SHOP)])
    assert (found.text, found.expert, found.cluster) == (KNOWN[4].tgt, None, 1)
    assert (found.fallback, found.reason) == (True, "strange")


def test_open_models_are_bounded_and_used_before_they_are_dropped(ensemble):
    translator, opened = Translator(ensemble, loaded=2), []
    open_decoder = translator.decoders._open
    translator.decoders._open = lambda m, steered: opened.append(m) or open_decoder(m, steered)
    for _ in range(2):
        found = translator.translate_assigned([SHOP] * 3, [0, 1, 2])
        assert [each.text for each in found] == [*SAYINGS.values(), KNOWN[4].tgt]
    assert opened == [0, 1, None, 0]


def test_shards_keep_documents_whole_and_translate_in_a_copy_of_the_work(ensemble, monkeypatch):
    monkeypatch.setattr("domainmt.translation.shards._SEGMENTS", 4)
    pairs = [pair._replace(doc=str(row // 3)) for row, pair in enumerate(KNOWN[:8])]
    first, second = shards(pairs, [1] * 7 + [0])
    work = deepcopy(ShardTranslator(ensemble.folder, Decoding()))

    assert (len(first.segments), second.clusters) == (6, [1, 0])
    assert [each.text for each in work(second)[0]] == [SAYINGS[1], SAYINGS[0]]


def test_an_endless_document_is_routed_in_windows(translator):
    read = count()
    endless = (Segment(CLINIC if row < WINDOW else SHOP, "one") for row in read)
    found = islice(translator.translate(endless, "document", read_ahead=10), 2 * WINDOW)
    assert [each.expert for each in found] == [0] * WINDOW + [1] * WINDOW
    assert next(read) == 2 * WINDOW


def test_an_ensemble_with_given_assignments_cannot_route(ensemble):
    translator = Translator(replace(ensemble, routing="given"))
    assert [each.text for each in translator.translate_assigned([SHOP, SHOP], [0, 1])] == [
        *SAYINGS.values()
    ]
    with pytest.raises(InputError, match="no router"):
        list(translator.translate([Segment(SHOP)]))
