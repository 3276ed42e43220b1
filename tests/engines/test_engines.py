import logging
from pathlib import Path

import pytest

from domainmt.engines import base, choice, conversion, ctranslate, pytorch
from domainmt.engines.base import Encoded, Search, copyable
from domainmt.engines.choice import open_engine
from domainmt.engines.ctranslate import CTranslateEngine
from domainmt.engines.forcing import force
from domainmt.engines.native import beam
from domainmt.errors import InputError
from domainmt.models.backbone import Tuned
from domainmt.models.codec import Codec
from domainmt.models.transformer import dictionaries_of, make_tokenizer
from tests.tiny import FAMILIES, KNOWN, fused_model, saved

ENGINES = ("native", "ctranslate2", "torch")


def best(engine, codec, size):
    found = engine.search(codec.encode_source([pair.src for pair in KNOWN]), Search(size))
    return codec.decode([hypotheses[0] for hypotheses in found])


@pytest.mark.parametrize("family", FAMILIES)
def test_all_engines_translate_alike_and_in_order(trained, family):
    backbone = trained(family)
    codec = backbone.codec
    on_torch = open_engine(Tuned(backbone), family, "torch")
    quantised = open_engine(Tuned(backbone), family, "ctranslate2")
    native = open_engine(Tuned(backbone), family, "native")
    folder = conversion.converted(family, backbone.load_model, codec, "float32")

    assert quantised.description.startswith("CTranslate2")
    for engine in (on_torch, native, quantised, CTranslateEngine(folder, codec, "cpu", "float32")):
        for size in (1, 3):
            assert best(engine, codec, size) == [pair.tgt for pair in KNOWN]


@pytest.mark.parametrize("family", ["t5", "mbart50"])
@pytest.mark.parametrize(("engine", "int8"), [*((one, False) for one in ENGINES), ("native", True)])
def test_a_hypothesis_has_the_log_probability_that_forcing_it_gives(
    trained, monkeypatch, family, engine, int8
):
    """In 8 bits, CTranslate2's errors on a tiny model are large, and differ between processors."""
    if not int8:
        monkeypatch.setattr(choice, "native_int8", lambda: False)
        monkeypatch.setattr(ctranslate, "default_precision", lambda *_: "float32")
    bounds = {"rel": 0.25, "abs": 0.1} if int8 else {"rel": 0.02, "abs": 0.01}
    backbone = trained(family)
    codec, opened = backbone.codec, open_engine(Tuned(backbone), family, engine)
    sources = codec.encode_source(["doctor tree price", "river dose"])
    judge = pytorch.TorchEngine(backbone.load_model(), codec)
    for search in (Search(1), Search(3, length_penalty=0.6)):
        best = [found[0] for found in opened.search(sources, search)]
        pairs = [Encoded(ids, [*own, codec.eos]) for ids, own in zip(sources, best, strict=True)]
        wanted = [scores.sum() for _, scores in force(judge, pairs)]
        assert [each.total for each in best] == pytest.approx(wanted, **bounds)


@pytest.mark.parametrize("engine", ENGINES)
def test_output_that_never_ends_is_left_out(untrained, engine, tmp_path):
    backbone = untrained("marian")
    model = backbone.load_model()
    model.final_logits_bias[0, 20] = 1000
    opened = open_engine(Tuned(saved(backbone, model, tmp_path / "model")), "endless", engine)
    assert opened.search(backbone.codec.encode_source(["doctor"]), Search(1)) == [[]]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_sentence_keeps_to_its_own_limit_whatever_shares_its_batch(trained, monkeypatch, engine):
    backbone = trained("marian")
    codec = backbone.codec
    short, long = codec.encode_source([KNOWN[0].src, " ".join([KNOWN[0].src] * 3)])
    opened = open_engine(Tuned(backbone), "marian", engine)
    needed = len(opened.search([short], Search(1))[0][0]) + 1
    monkeypatch.setattr("domainmt.compute.hardware.cores", lambda: 1)
    for limit in (needed, needed - 1):
        for module in (base, beam, ctranslate, pytorch):
            limits = {len(short): limit, len(long): 100}
            monkeypatch.setattr(module, "output_limit", lambda length, _, of=limits: of[length])
        for sources in ([short], [short, long]):
            found = opened.search(sources, Search(1))[0]
            assert [len(ids) + 1 for ids in found] == [needed] * (limit == needed)


@pytest.mark.parametrize("engine", ["native", "torch"])
@pytest.mark.parametrize("size", [1, 3])
def test_the_copy_penalty_works_both_ways(trained, engine, size):
    backbone = trained("t5")
    codec = backbone.codec
    opened = open_engine(Tuned(backbone), "t5", engine)
    (source,) = codec.encode_source([f"{KNOWN[0].src} {KNOWN[0].tgt.split()[0]}"])
    words = set(copyable(source, codec))

    def copied(factor):
        (found,) = opened.search([source], Search(size, no_repeat_ngram=1, copy_penalty=factor))
        return len(words.intersection(found[0]))

    assert 0 == copied(1e-9) < copied(1) < copied(1e5)


@pytest.mark.parametrize("family", ["t5", "mbart25", "mbart50"])
def test_only_pieces_of_words_count_as_copied(untrained, family):
    codec = untrained(family).codec
    (source,) = codec.encode_source(["doctor, [1] 25 ☃ tree."])
    assert sorted(codec.decode([[token] for token in copyable(source, codec)])) == [
        "doctor",
        "tree",
    ]


def test_between_two_vocabularies_a_copy_goes_by_its_spelling(untrained):
    ours = untrained("scratch").codec
    tokens = dictionaries_of(ours.tokenizer)[0]
    others = [*tokens[:4], *(token for token in reversed(tokens[4:]) if token != "▁tree")]
    pieces = Path(ours.tokenizer.spm_files[0]).read_bytes()
    codec = Codec(make_tokenizer([pieces] * 2, [tokens, others]), ours.framing, ours.max_length)
    (source,) = codec.encode_source(["doctor tree."])
    assert copyable(source, codec) == [others.index("▁doctor")]


@pytest.mark.parametrize(
    ("kernels", "sides", "penalty", "chosen", "reason"),
    [
        (True, (), 0.8, "the native engine, int8", ""),
        (True, ("encoder",), 1, "the native engine, int8", ""),
        (True, ("encoder", "decoder"), 1, "torch", "CTranslate2 cannot be used: it cannot add"),
        (False, (), 1, "CTranslate2", ""),
        (False, (), 0.8, "the native engine, float32", "no copy penalty"),
        (False, ("encoder",), 1, "the native engine, float32", "topic vector"),
    ],
)
def test_auto_takes_the_fastest_engine_that_does_all_that_is_asked(
    untrained, monkeypatch, caplog, tmp_path, kernels, sides, penalty, chosen, reason
):
    if kernels and not choice.native_int8():
        pytest.skip("this processor has no 8-bit products")
    monkeypatch.setattr("domainmt.compute.hardware.device", lambda: "cpu")
    monkeypatch.setattr(choice, "native_int8", lambda: kernels)
    backbone = untrained("t5")
    if sides:
        backbone = saved(backbone, fused_model(backbone, "decoder" in sides), tmp_path / "fused")

    with caplog.at_level(logging.INFO, "domainmt"):
        opened = open_engine(Tuned(backbone), f"fused {sides}", "auto", penalty)
    assert opened.description.startswith(chosen)
    assert reason in caplog.text


def test_an_engine_that_was_asked_for_says_why_it_cannot_run(untrained, tmp_path):
    backbone = untrained("marian")
    model = backbone.load_model()
    model.get_decoder().embed_tokens.weight.data[-1] = 1
    with pytest.raises(InputError, match="zero vector"):
        open_engine(Tuned(saved(backbone, model, tmp_path / "model")), "moved", "ctranslate2")
    opened = open_engine(Tuned(backbone), "unmoved", "ctranslate2")
    with pytest.raises(InputError, match="no copy penalty"):
        opened.search([[5, 0]], Search(1, copy_penalty=0.8))


def test_the_cache_converts_once_and_drops_the_oldest(untrained, tmp_path, monkeypatch):
    monkeypatch.setenv("DOMAINMT_CACHE", str(tmp_path))
    backbone = untrained("t5")
    first = conversion.converted("a", backbone.load_model, backbone.codec, "int8")
    assert conversion.converted("a", None, backbone.codec, "int8") == first
    monkeypatch.setattr(conversion, "_CACHE_BYTES", 1)
    second = conversion.converted("b", backbone.load_model, backbone.codec, "int8")
    assert list(first.parent.iterdir()) == [second]
