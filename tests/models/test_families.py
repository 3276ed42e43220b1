import shutil

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.language_codes import code_for
from tests.tiny import FAMILIES

TEXT, TRANSLATION = "doctor tablet.", "Arzt Tablette."
OWN_CODES = {
    "mbart25": ("en_XX", "de_DE"),
    "mbart50": ("en_XX", "de_DE"),
    "m2m100": ("en", "de"),
    "nllb": ("eng_Latn", "deu_Latn"),
}


@pytest.mark.parametrize("family", OWN_CODES)
def test_language_tokens_stand_where_the_familys_tokenizer_puts_them(untrained, family):
    backbone, (src, tgt) = untrained(family), OWN_CODES[family]
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        backbone.location, src_lang=src, tgt_lang=tgt
    )
    expected, codec = tokenizer(TEXT, text_target=TRANSLATION), backbone.codec
    labels = expected["labels"]
    # mBART-25 rotates its last label, the language, to the front. The others start with </s>.
    decoded = [labels[-1], *labels[:-1]] if family == "mbart25" else [codec.eos, *labels]

    assert codec.encode_source([TEXT]) == [expected["input_ids"]]
    assert [*codec.framing.decoder_start, *codec.encode_target([TRANSLATION])[0]] == decoded


@pytest.mark.parametrize(
    ("family", "task"), [("t5", "translate English to German: "), ("marian", ">>deu<< ")]
)
def test_the_task_is_translated_with_and_embedded_without(untrained, family, task):
    codec = untrained(family).codec
    assert codec.encode_source([TEXT]) == [codec.tokenizer(task + TEXT)["input_ids"]]
    assert codec.encode_for_embedding([TEXT]) == [codec.tokenizer(TEXT)["input_ids"]]
    assert codec.framing.decoder_start == (codec.pad,)


@pytest.mark.parametrize(
    ("family", "language", "token"),
    [
        ("nllb", "zh-TW", "zho_Hant"),
        ("nllb", "zh", "zho_Hans"),
        ("nllb", "ar", "arb_Arab"),
        ("nllb", "et", "est_Latn"),
        ("nllb", "pt-BR", "por_Latn"),
        ("nllb", "no", "nob_Latn"),
        ("nllb", "ko", "kor_Hang"),
        ("nllb", "ps", "pbt_Arab"),
        ("nllb", "qu", "quy_Latn"),
        ("mbart50", "hr", "hr_HR"),
        ("mbart50", "German", "de_DE"),
        ("mbart50", "ar", "ar_AR"),
        ("mbart50", "pt-PT", "pt_XX"),
        ("mbart25", "ja", "ja_XX"),
        ("m2m100", "DE_at", "__de__"),
        ("m2m100", "zh-TW", "__zh__"),
    ],
)
def test_a_language_is_found_in_the_models_own_spelling(untrained, family, language, token):
    codec = Backbone(untrained(family).location, "en", language).codec
    assert codec.tokenizer.convert_ids_to_tokens(codec.framing.decoder_start[-1]) == token


@pytest.mark.parametrize(
    ("family", "language"),
    [
        ("mbart25", "sv"),
        ("marian", "af"),
        ("t5", "cs"),
        ("mbart50", "bs"),
        ("mbart50", "sr"),
        ("nllb", "sr-Latn"),
    ],
)
def test_a_language_that_the_model_lacks_is_refused(untrained, family, language):
    with pytest.raises(InputError, match=f"'{language}'"):
        _ = Backbone(untrained(family).location, "en", language).codec


@pytest.mark.parametrize(
    ("codes", "wanted"),
    [
        ("por pob", {"pt": "por", "pt-PT": "por", "pt_BR": "pob", "Portuguese (Brazil)": "pob"}),
        ("cmn cmn_Hans cmn_Hant yue zho", {"zh": "cmn_Hans", "zh-TW": "cmn_Hant", "yue": "yue"}),
        ("bos_Latn hbs hrv srp_Cyrl srp_Latn", {"sr": "srp_Cyrl", "sr@latin": "srp_Latn"}),
        ("dan nno nob swe", {"no": "nob", "nb-NO": "nob", "nn": "nno", "fo": None}),
        ("es es_MX pt pt_br", {"es-MX": "es_MX", "es-AR": "es", "pt-BR": "pt_br"}),
        ("ind jpn jpn_Hira nob", {"ja": "jpn", "ms": None, "da": None}),
    ],
)
def test_opus_mt_marks_regions_and_scripts_in_its_own_way(codes, wanted):
    assert {language: code_for(language, codes.split()) for language in wanted} == wanted


def test_a_model_that_was_trained_under_a_related_language_still_opens(untrained, tmp_path):
    backbone, folder = untrained("mbart50"), tmp_path / "model"
    Backbone(backbone.location, "en", "bs").save(
        backbone.load_model(), folder, backbone.codec.tokenizer
    )
    codec = Backbone.open(folder).codec
    assert codec.framing.decoder_start[-1] == codec.tokenizer.get_vocab()["hr_HR"]


def test_marians_stale_output_layer_gives_way_to_its_embeddings(untrained, tmp_path):
    file = shutil.copytree(untrained("marian").location, tmp_path / "big") / "model.safetensors"
    weights = load_file(file)
    shared = weights["model.shared.weight"]
    save_file(weights | {"lm_head.weight": torch.randn_like(shared)}, file, {"format": "pt"})
    backbone = Backbone(str(file.parent), "en", "de")
    backbone.save(backbone.load_model(), tmp_path / "saved")

    for model in (backbone.load_model(), Backbone.open(tmp_path / "saved").load_model()):
        assert model.lm_head.weight is model.get_decoder().embed_tokens.weight
        assert torch.equal(model.lm_head.weight, shared)


def test_a_prefix_replaces_the_usual_one(untrained):
    codec = Backbone(untrained("t5").location, "en", "cs", prefix="order:").codec
    assert codec.encode_source([TEXT]) == [codec.tokenizer(f"order: {TEXT}")["input_ids"]]


@pytest.mark.parametrize("family", FAMILIES)
def test_characters_outside_the_vocabulary_are_known_as_such(untrained, family):
    codec = untrained(family).codec
    assert [codec.knows(character) for character in "a[7{🙂"] == [True] * 3 + [False] * 2
    assert codec.decode(codec.encode_target([TRANSLATION])) == [TRANSLATION]
