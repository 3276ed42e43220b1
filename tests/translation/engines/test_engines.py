import logging

import pytest

from domainmt.errors import InputError
from domainmt.translation.engines import conversion
from domainmt.translation.engines.base import Search
from domainmt.translation.engines.choice import open_engine
from domainmt.translation.engines.ctranslate import CTranslateEngine
from tests.tiny import FAMILIES, KNOWN


def best(engine, codec, beam):
    found = engine.search(codec.encode_source([pair.src for pair in KNOWN]), Search(beam))
    return codec.decode([hypotheses[0] for hypotheses in found])


@pytest.mark.parametrize("family", FAMILIES)
def test_both_engines_translate_alike_and_in_order(trained, family):
    backbone = trained(family)
    codec = backbone.codec
    on_torch = open_engine(backbone, family, backbone.load_model, "torch")
    quantised = open_engine(backbone, family, backbone.load_model, "ctranslate2")
    folder = conversion.converted(family, backbone.load_model, codec, "float32")

    assert quantised.description.startswith("CTranslate2")
    for engine in (on_torch, quantised, CTranslateEngine(folder, codec, "cpu", "float32")):
        for beam in (1, 3):
            assert best(engine, codec, beam) == [pair.tgt for pair in KNOWN]


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_output_that_never_ends_is_left_out(untrained, engine):
    backbone = untrained("marian")
    model = backbone.load_model()
    model.final_logits_bias[0, 20] = 1000
    opened = open_engine(backbone, "endless", lambda: model, engine)
    assert opened.search(backbone.codec.encode_source(["doctor"]), Search(1)) == [[]]


def test_torch_runs_what_ctranslate2_cannot_and_the_log_says_why(untrained, caplog):
    backbone = untrained("marian")
    model = backbone.load_model()
    model.get_decoder().embed_tokens.weight.data[-1] = 1
    with caplog.at_level(logging.INFO, "domainmt"):
        assert open_engine(backbone, "moved", lambda: model, "auto").description.startswith("torch")
    assert "zero vector" in caplog.text
    with pytest.raises(InputError, match="zero vector"):
        open_engine(backbone, "moved", lambda: model, "ctranslate2")


def test_the_cache_converts_once_and_drops_the_oldest(untrained, tmp_path, monkeypatch):
    monkeypatch.setenv("DOMAINMT_CACHE", str(tmp_path))
    backbone = untrained("t5")
    first = conversion.converted("a", backbone.load_model, backbone.codec, "int8")
    assert conversion.converted("a", None, backbone.codec, "int8") == first
    monkeypatch.setattr(conversion, "_CACHE_BYTES", 1)
    second = conversion.converted("b", backbone.load_model, backbone.codec, "int8")
    assert list(first.parent.iterdir()) == [second]
