import gc
import os
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from functools import cache
from threading import Event
from unittest.mock import Mock

import numba
import numpy as np
import pytest
import torch
import transformers
from transformers.activations import ACT2FN

from domainmt.engines.base import Search
from domainmt.engines.native import engine as native
from domainmt.engines.native import families, kernels
from domainmt.engines.native.beam import Beam
from domainmt.engines.native.engine import NativeEngine
from domainmt.engines.native.tiles import HAS_BYTES
from domainmt.engines.pytorch import TorchEngine
from domainmt.engines.scheduler import Scheduler
from domainmt.models.fusion import Fusion
from domainmt.models.shortlist import Shortlist
from tests.projects import sh
from tests.tiny import FAMILIES, KNOWN, corpus

UNSEEN = [pair.src for pair in corpus(1, 2, seed=5)] + ["doctor", "tree river price"]
SEARCHES = [
    Search(1),
    Search(4),
    Search(3, length_penalty=0.3, no_repeat_ngram=2),
    Search(1, copy_penalty=50),
    Search(3, copy_penalty=50),
]


def exact(backbone, shortlist=None):
    return NativeEngine(backbone.load_model(), backbone.codec, shortlist, int8=False)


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


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("bart", {"scale_embedding": False}),
        ("pegasus", {"activation_function": "relu"}),
        ("marian", {"activation_function": "swish", "share_encoder_decoder_embeddings": False}),
        ("mt5", {}),
        ("t5", {"feed_forward_proj": "gated-relu", "tie_word_embeddings": False}),
    ],
)
def test_other_layouts_get_the_scores_of_their_own_models(untrained, monkeypatch, family, settings):
    codec = untrained("t5").codec
    sizes = {"d_kv": 8, "d_ff": 48, "num_layers": 2, "num_decoder_layers": 2, "num_heads": 2}
    sizes |= {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 6}
    if "t5" not in family:
        sizes = {"max_position_embeddings": codec.max_length, "init_std": 0.2}
        for side, heads in (("encoder", 2), ("decoder", 4)):
            sizes |= {f"{side}_layers": 2, f"{side}_attention_heads": heads, f"{side}_ffn_dim": 48}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(codec.tokenizer), d_model=32, pad_token_id=0, **sizes, **settings
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    for name, weight in model.named_parameters():
        if "norm" in name or name.endswith("bias"):
            weight.data += 0.1 * torch.randn_like(weight)
    (source,) = codec.encode_source(["doctor tree river"])
    engine, seen, advance = NativeEngine(deepcopy(model), codec, None, False), [], Beam.advance
    monkeypatch.setattr(Beam, "advance", lambda *both: (seen.extend(both[0].live), advance(*both)))
    engine.search([source], Search(2))

    tokens = torch.tensor([seen[-1].tokens])
    logits = model(torch.tensor([source]), decoder_input_ids=tokens[:, :-1]).logits[0]
    expected = logits.log_softmax(1).gather(1, tokens[0, 1:, None]).sum().item()
    assert tokens.shape[1] > 10
    assert seen[-1].score == pytest.approx(expected, abs=2e-3)


def test_results_do_not_depend_on_workers_or_on_who_shares_a_step(trained, monkeypatch):
    backbone = trained("t5")
    engine = NativeEngine(backbone.load_model(), backbone.codec, None, HAS_BYTES)
    sources = backbone.codec.encode_source(UNSEEN)
    search = Search(4, margin=6)
    alone = [engine.search([source], search)[0] for source in sources]
    monkeypatch.setattr(native, "_ENCODED_TOKENS", 1)
    monkeypatch.setattr(native, "_ROWS", 7)
    monkeypatch.setattr(native, "_SLOTS", 1)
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
    assert [sentence.order for sentence in batch._active] == [kept]
    while not kept.answer.called:
        batch.advance([])
    kept.answer.assert_called_once_with(engine.search(sources[:1], Search(2))[0])


@pytest.mark.slow
def test_the_run_that_compiles_gets_the_same_bits_as_later_ones(tmp_path):
    script = f"""
from transformers import AutoModelForSeq2SeqLM as Auto, T5Config
from domainmt.engines.native.families import read_encoder
import hashlib, torch
torch.manual_seed(0)
model = Auto.from_config(T5Config(vocab_size=99, num_layers=2))
states = read_encoder(model.encoder, model.config, {HAS_BYTES}).states([range(40)])
print(hashlib.sha256(states).hexdigest())"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (sh(tmp_path, sys.executable, "-c", script, env=env) for _ in range(2))
    assert first == second
    assert list(tmp_path.rglob("network._run*.nbc"))


def test_a_margin_saves_most_of_the_work_and_keeps_the_best(trained, monkeypatch):
    backbone = trained("marian")
    engine, rows, advance = exact(backbone), [], Beam.advance
    monkeypatch.setattr(Beam, "advance", lambda *both: (rows.extend(both[1]), advance(*both)))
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


def test_experts_share_their_tables_and_let_go_of_their_models(trained):
    backbone = trained("t5")
    models = [backbone.load_model() for _ in range(3)]
    models[2].shared.weight.data[5] += 1
    references = [weakref.ref(model.get_decoder()) for model in models]
    first, second, other = (
        NativeEngine(model, backbone.codec, None, HAS_BYTES) for model in models
    )
    assert first._output(False) is second._output(False) is not other._output(False)
    assert first._weight is second._decoder._table is not other._weight
    del models
    gc.collect()
    assert [reference() for reference in references] == [None] * 3


@pytest.mark.parametrize("family", ["t5", "marian"])
def test_topic_fusion_of_the_encoder_takes_effect(trained, family):
    backbone = trained(family)
    codec = backbone.codec
    sources, tokens = codec.encode_source(UNSEEN), np.arange(len(codec.tokenizer))

    def fused():
        model = backbone.load_model()
        vectors = np.random.default_rng(0).normal(size=(len(tokens), 4))
        fusion = Fusion.create(model, tokens, vectors, decoder=False)
        fusion.encoder.data.normal_(generator=torch.Generator().manual_seed(0))
        return fusion.attach(model, codec)

    found = NativeEngine(fused(), codec, None, False).search(sources, Search(2))
    assert found == TorchEngine(fused(), codec).search(sources, Search(2))
    assert found != exact(backbone).search(sources, Search(2))


@pytest.mark.parametrize("name", families._ACTIVATIONS)
def test_an_activation_is_that_of_transformers(name):
    units = torch.cat([torch.linspace(-12, 12, 999), torch.tensor([-1e4, 1e4])])
    found = activate()(families._ACTIVATIONS[name], False, units[None].numpy())
    np.testing.assert_allclose(found[0], ACT2FN[name](units), atol=1e-5)


@cache
def activate():
    return numba.njit(lambda kind, gated, inputs: kernels.activate(kind, gated, inputs))


def test_an_unknown_activation_is_named():
    config = transformers.MarianConfig(activation_function="tanh")
    assert families.unknown_part(config) == "the activation tanh"
