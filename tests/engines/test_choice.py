"""CTranslate2 on a GPU, which is played by a mock."""

from unittest import mock

import ctranslate2
import pytest

from domainmt.engines import choice, conversion
from domainmt.errors import InputError
from domainmt.models.backbone import Tuned

NO_CUBLAS = RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")


@pytest.fixture
def translator(monkeypatch, tmp_path):
    monkeypatch.setattr(choice.hardware, "device", lambda: "cuda")
    monkeypatch.setattr(choice, "_torch", lambda *_: mock.Mock(description="torch"))
    monkeypatch.setattr(conversion, "converted", lambda *_: tmp_path)
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda _: {"float16"})
    monkeypatch.setattr(ctranslate2, "Translator", mock.Mock())
    pending = mock.Mock(**{"result.return_value": mock.Mock(hypotheses=[], scores=[])})
    ctranslate2.Translator.return_value.translate_batch.return_value = [pending]
    return ctranslate2.Translator


def opened(backbone, wanted="auto"):
    return choice.open_engine(Tuned(backbone), "key", wanted).description


def test_half_precision_is_taken_only_where_the_gpu_has_it(untrained, translator, monkeypatch):
    assert opened(untrained("marian")) == "CTranslate2, float16 on cuda"
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda _: {"float32"})
    assert opened(untrained("marian")) == "CTranslate2, float32 on cuda"


def test_a_model_that_opens_but_does_not_run_goes_to_torch(untrained, translator):
    translator.return_value.translate_batch.return_value[0].result.side_effect = NO_CUBLAS
    assert opened(untrained("marian")) == "torch"
    with pytest.raises(InputError, match="libcublas"):
        opened(untrained("marian"), "ctranslate2")


def test_a_refused_precision_goes_to_torch(untrained, translator):
    translator.side_effect = ValueError("Requested float16 compute type")
    assert opened(untrained("marian")) == "torch"
