import gc
import os
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from threading import Event
from unittest.mock import Mock

import numpy as np
import pytest
import torch
import transformers
from transformers.activations import ACT2FN
from transformers.models.t5.modeling_t5 import T5Attention

from domainmt.engines.base import Encoded, Search
from domainmt.engines.forcing import force
from domainmt.engines.native import cache, families
from domainmt.engines.native import engine as native
from domainmt.engines.native.engine import NativeEngine
from domainmt.engines.native.network import Decoder
from domainmt.engines.native.tiles import HAS_BYTES
from domainmt.engines.pytorch import TorchEngine
from domainmt.engines.scheduler import Scheduler
from domainmt.models.backbone import Tuned
from domainmt.models.shortlist import Shortlist
from domainmt.models.tuning import Tuning
from domainmt.training.native.derivatives import activate
from tests.projects import sh
from tests.tiny import FAMILIES, KNOWN, LAYOUTS, corpus, fused_model, odd_model, saved

UNSEEN = [pair.src for pair in corpus(1, 2, seed=5)] + ["doctor", "tree river price"]
SEARCHES = [
    Search(1),
    Search(4),
    Search(3, length_penalty=0.3, no_repeat_ngram=2),
    Search(1, copy_penalty=50),
    Search(3, copy_penalty=50),
]


def exact(backbone, shortlist=None):
    return NativeEngine(Tuned(backbone), shortlist, int8=False)


@pytest.mark.parametrize("family", FAMILIES)
def test_in_float32_with_no_margin_it_finds_what_generate_finds(trained, family):
    backbone = trained(family)
    ours, theirs = exact(backbone), TorchEngine(backbone.load_model(), backbone.codec)
    sources = backbone.codec.encode_source(UNSEEN)
    for search in SEARCHES if family in ("t5", "mbart50") else SEARCHES[1:2]:
        found, expected = ours.search(sources, search), theirs.search(sources, search)
        assert any(expected)
        if search.copy_penalty == 1:
            assert found == expected
        else:  # `generate` gives places to hypotheses that copy for ever
            assert [own[: len(row)] for own, row in zip(found, expected, strict=True)] == expected


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_layouts_get_the_states_of_their_own_models(untrained, layout, tmp_path):
    model = odd_model(layout, untrained("t5").codec)
    backbone = saved(untrained("t5"), model, tmp_path / "model")
    codec = backbone.codec
    sides = codec.encode_source(UNSEEN[:2]), codec.encode_target([" ".join(UNSEEN[:3]), "Arzt"])
    pairs = list(map(Encoded, *sides))
    ours, theirs = (force(engine, pairs) for engine in (exact(backbone), TorchEngine(model, codec)))
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found[0], expected[0], atol=1e-3)
        np.testing.assert_allclose(found[1], expected[1], atol=1e-3)


@pytest.mark.parametrize(("count", "reach"), [(32, 128), (8, 6), (64, 256)])
@pytest.mark.parametrize("decodes", [False, True])
def test_distances_fall_into_t5s_own_buckets(count, reach, decodes):
    offsets = torch.arange(-reach, reach + 1)
    expected = T5Attention._relative_position_bucket(offsets, not decodes, count, reach)
    assert families._buckets(reach, count, decodes).tolist() == expected.tolist()


def test_results_do_not_depend_on_workers_or_on_who_shares_a_step(trained, monkeypatch):
    backbone = trained("t5")
    engine = NativeEngine(Tuned(backbone), None, HAS_BYTES)
    sources = backbone.codec.encode_source(UNSEEN)
    search = Search(4, margin=6)
    alone = [engine.search([source], search)[0] for source in sources]
    monkeypatch.setattr(native, "_ENCODED_TOKENS", 1)
    monkeypatch.setattr(native, "_ROWS", 7)
    monkeypatch.setattr(cache, "_SLOTS", 1)
    monkeypatch.setattr(native, "_SOURCE_TOKENS", 40)
    for cores in (1, 3):
        monkeypatch.setattr("domainmt.compute.hardware.cores", lambda cores=cores: cores)
        assert engine.search(sources, search) == alone
    with closing(Scheduler(2)) as shared, ThreadPoolExecutor(8) as callers:
        found = callers.map(lambda ids: shared.run(engine.work(search), [ids], Event()), sources)
        assert [hypotheses for (hypotheses,) in found] == alone


def test_a_sentence_that_nobody_waits_for_leaves_its_batch(trained):
    backbone = trained("t5")
    sources = backbone.codec.encode_source([KNOWN[0].src, KNOWN[1].src])
    kept, left = (
        Mock(item=ids, wanted=wanted) for ids, wanted in zip(sources, (True, False), strict=True)
    )
    engine = exact(backbone)
    batch = engine.work(Search(2)).begin()
    batch.advance([left, kept])
    assert [order for order, _ in batch._active] == [kept]
    while not kept.answer.called:
        batch.advance([])
    kept.answer.assert_called_once_with(engine.search(sources[:1], Search(2))[0])
    assert sorted(batch._cache._free) == list(range(batch._cache._used))


@pytest.mark.slow
def test_the_run_that_compiles_says_so_and_gets_the_bits_of_later_ones(trained, tmp_path):
    script = f"""
import logging, pathlib, sys
logging.basicConfig(level="INFO", stream=sys.stdout, format="%(message)s")
from domainmt.engines.base import Search
from domainmt.engines.choice import trial_engine
from domainmt.models.backbone import Backbone, Tuned
backbone = Backbone.open(pathlib.Path("{trained("t5").location}"))
found = trial_engine(Tuned(backbone)).search(backbone.codec.encode_source({UNSEEN}), Search(3))
print([each.total for own in found for each in own])"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (sh(tmp_path, sys.executable, "-c", script, env=env) for _ in range(2))
    told, *results = first.splitlines()
    assert told.startswith("Compiling")
    assert results == second.splitlines()


def test_a_margin_saves_most_of_the_work_and_keeps_the_best(trained, monkeypatch):
    backbone = trained("marian")
    engine, rows, step = exact(backbone), [], Decoder.step
    monkeypatch.setattr(
        Decoder, "step", lambda *given: rows.extend(given[2].tokens) or step(*given)
    )
    sources = backbone.codec.encode_source([pair.src for pair in KNOWN])
    pruned, work = engine.search(sources, Search(5, margin=2)), len(rows)
    assert [row[0] for row in pruned] == [row[0] for row in engine.search(sources, Search(5))]
    assert work < (len(rows) - work) / 3


def test_borrowed_tokens_are_scored_and_penalised_as_listed_ones_are(trained):
    backbone = trained("t5")
    codec = backbone.codec
    (source,) = codec.encode_source([f"{KNOWN[0].src} {KNOWN[0].tgt.split()[0]}"])
    words = {token for token in source if codec.decode([[token]])[0].isalpha()}
    engine = exact(backbone, Shortlist(sorted(set(range(len(codec.tokenizer))) - words)))
    search = Search(3, no_repeat_ngram=1, copy_penalty=300)
    (found,) = engine.search([source], replace(search, shortlist=True))
    assert words & set(found[0])
    assert [found] == engine.search([source], search)


def test_experts_share_their_tables_and_let_go_of_their_tunings(trained):
    backbone = trained("t5")
    table = backbone.weights()["shared.weight"]
    table[5] += 1
    tunings = [Tuning({}, 1), Tuning({}, 1), Tuning({"shared.weight": table}, None)]
    references = list(map(weakref.ref, tunings))
    first, second, other = (
        NativeEngine(Tuned(backbone, [(tuning, 1)]), None, HAS_BYTES) for tuning in tunings
    )
    assert first._output(False) is second._output(False) is not other._output(False)
    assert first._weight is second._decoder._table is not other._weight
    del tunings
    gc.collect()
    assert [reference() for reference in references] == [None] * 3


@pytest.mark.parametrize("family", ["t5", "marian", "mbart50"])
def test_topic_fusion_of_the_encoder_takes_effect(trained, family, tmp_path):
    backbone = trained(family)
    fused = saved(backbone, fused_model(backbone, size=3), tmp_path / "fused")
    sources = backbone.codec.encode_source(UNSEEN)
    found = exact(fused).search(sources, Search(2))
    assert found == TorchEngine(fused.load_model(), fused.codec).search(sources, Search(2))
    assert found != exact(backbone).search(sources, Search(2))


@pytest.mark.parametrize("name", families._ACTIVATIONS)
def test_an_activation_is_that_of_transformers(name):
    units = torch.cat([torch.linspace(-12, 12, 999), torch.tensor([-1e4, 1e4])])
    found = activate(families._ACTIVATIONS[name], False, units[None].numpy())
    np.testing.assert_allclose(found[0], ACT2FN[name](units), atol=1e-5)


def test_an_unknown_activation_is_named():
    config = transformers.MarianConfig(activation_function="tanh")
    assert families.unknown_part(config) == "the activation tanh"
