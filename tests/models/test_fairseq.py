"""Checkpoints as fairseq's releases write them. Real ones are in the trainer's tests."""

import argparse
import shutil
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import torch
from omegaconf import OmegaConf

from domainmt.domains.embedding import Embedder
from domainmt.engines.base import Search
from domainmt.engines.conversion import converted
from domainmt.engines.ctranslate import CTranslateEngine
from domainmt.engines.pytorch import TorchEngine
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.dictionaries import read_dictionary, write_dictionary
from domainmt.models.transformer import SIDES, dictionaries_of, fairseq_weights
from domainmt.storage import digest
from tests.tiny import KNOWN

SETTINGS = {"encoder_attention_heads": 4, "decoder_attention_heads": 4, "dropout": 0.3}
TASK = {"_name": "translation", "source_lang": "en", "target_lang": "de"}


@pytest.fixture
def original(trained):
    return trained("scratch")


@pytest.fixture
def weights(original):
    size = original.config.vocab_size
    own = fairseq_weights(original.load_model(), size, size)
    for side in SIDES:
        own[f"{side}.version"] = own[f"{side}.embed_positions._float_tensor"] = torch.ones(1)
    return own | {"encoder.layers.0.in_proj_weight": torch.zeros(192, 64)}


@pytest.fixture
def folder(original, weights, tmp_path):
    for language in ("en", "de"):
        tokens = dictionaries_of(original.codec.tokenizer)[0]
        write_dictionary(tmp_path / f"dict.{language}.txt", tokens)
    shutil.copy(Path(original.location, "source.spm"), tmp_path / "joint.model")
    write(tmp_path, weights)
    return tmp_path


def write(folder, weights, task=TASK, **changes):
    cfg = {"model": argparse.Namespace(**SETTINGS | changes), "task": task}
    stored = {"args": None, "cfg": cfg, "model": weights, "bleu": [np.int64(3), np.arange(2)]}
    torch.save(stored, folder / "checkpoint_best.pt")


def load(location, src="en", tgt="de"):
    return Backbone(str(location), src, tgt).load_model()


def logits(backbone):
    codec = backbone.codec
    source, target = codec.encode_source([KNOWN[0].src]), codec.encode_target([KNOWN[0].tgt])
    given = torch.tensor([[*codec.framing.decoder_start, *target[0]]])
    return backbone.load_model()(torch.tensor(source), decoder_input_ids=given).logits


def assert_same(location, original):
    torch.testing.assert_close(logits(Backbone(str(location), "en", "de")), logits(original))


def test_a_folder_or_a_file_is_a_backbone(folder, original):
    (folder / "checkpoint_last.pt").write_bytes(b"not the best")
    assert_same(folder, original)
    assert_same(folder / "checkpoint_best.pt", original)
    assert load(folder).config.dropout == 0.3


def test_a_checkpoint_that_names_no_languages_embeds_without_a_target(folder, weights):
    name = "encoder.embed_tokens.weight"
    write(folder, weights | {name: torch.cat([weights[name], torch.zeros(1, 64)])}, task={})
    with (folder / "dict.en.txt").open("a") as file:
        file.write("madeupword0000 0\n")
    assert Embedder(Backbone(str(folder), "en", None)).embed(["doctor"]).shape == (1, 64)


def test_settings_may_be_nested_and_held_by_omegaconf(folder, weights, original):
    model = {side: {"attention_heads": 4, "layers_to_keep": [1]} for side in SIDES}
    cfg = OmegaConf.create({"model": model, "task": TASK})
    torch.save({"cfg": cfg, "model": weights}, folder / "checkpoint_best.pt")
    assert_same(folder, original)


def test_an_old_release_has_args_meters_and_other_names(folder, weights, original, monkeypatch):
    old = {}
    for name, weight in weights.items():
        if ".q_proj." in name:
            parts = [weights[name.replace("q_proj", f"{letter}_proj")] for letter in "qkv"]
            old[name.replace("q_proj.", "in_proj_")] = torch.cat(parts)
        elif not any(part in name for part in ("k_proj", "v_proj", "output_projection")):
            if name.startswith("encoder"):
                name = name.replace("self_attn_layer_norm", "layer_norms.0")
                name = name.replace("final_layer_norm", "layer_norms.1")
            old[name] = weight
    meters = ModuleType("fairseq.meters")
    meters.AverageMeter = type("AverageMeter", (), {"__module__": meters.__name__})
    args = argparse.Namespace(**SETTINGS, source_lang="en", target_lang="de")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "fairseq", ModuleType("fairseq"))
        patch.setitem(sys.modules, meters.__name__, meters)
        stored = {"args": args, "model": old, "extra_state": meters.AverageMeter()}
        torch.save(stored, folder / "checkpoint_best.pt", _use_new_zipfile_serialization=False)
    assert_same(folder, original)


@pytest.mark.parametrize("family", ["marian", "pegasus", "bart", "mbart"])
def test_each_layout_survives_saving_and_runs_on_both_engines(folder, weights, family):
    """With learned positions, and a source dictionary that is larger than the target's."""
    torch.manual_seed(0)
    pre_norm = family in ("pegasus", "mbart")
    norms = ["layer_norm"] * pre_norm + ["layernorm_embedding"] * family.endswith("bart")
    for side in SIDES:
        weights[f"{side}.embed_positions.weight"] = torch.randn(66, 64)
        for norm in norms:
            weights[f"{side}.{norm}.weight"] = torch.rand(64) + 0.5
            weights[f"{side}.{norm}.bias"] = torch.randn(64) / 10
    name = "encoder.embed_tokens.weight"
    weights[name] = torch.cat([weights[name], torch.randn(1, 64)])
    with (folder / "dict.en.txt").open("a") as file:
        file.write("madeupword0000 0\n")
    write(folder, weights, encoder_normalize_before=pre_norm, decoder_normalize_before=pre_norm)
    imported = Backbone(str(folder), "en", "de")
    imported.save(imported.load_model(), folder / "saved")
    again = Backbone(str(folder), "en", "de")
    again.save(again.load_model(), folder / "again")
    saved = Backbone.open(folder / "saved")

    assert (saved.config.model_type, saved.codec.max_length) == (family, 64)
    assert digest(folder / "saved") == digest(folder / "again")
    torch.testing.assert_close(logits(saved), logits(imported), atol=0, rtol=0)
    sources = saved.codec.encode_source([pair.src for pair in KNOWN])
    exact = CTranslateEngine(
        converted(str(folder), saved.load_model, saved.codec, "float32"),
        saved.codec,
        "cpu",
        "float32",
    )
    found = TorchEngine(saved.load_model(), saved.codec).search(sources, Search(1))
    ended = [row for row, hypotheses in enumerate(found) if hypotheses]
    assert ended
    assert exact.search([sources[row] for row in ended], Search(1)) == [found[row] for row in ended]


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickle_that_would_run_code_is_refused(folder, zipped):
    class Touch:
        def __reduce__(self):
            return open, (str(folder / "ran"), "w")

    file = folder / "checkpoint_best.pt"
    torch.save({"model": Touch()}, file, _use_new_zipfile_serialization=zipped)
    with pytest.raises(InputError, match=r"would run code \(\w+\.open\)"):
        load(folder)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"adaptive_softmax_cutoff": "10,20"}, "--adaptive-softmax-cutoff"),
        ({"encoder_normalize_before": True}, "--normalize-before"),
        ({"encoder_normalize_before": True, "decoder_normalize_before": True}, "lacks the weight"),
        ({"activation_fn": "relu_squared"}, "relu_squared"),
        ({"dropout": "much"}, "much"),
        ({"decoder_attention_heads": 5}, "5 heads"),
        ({"task": {"_name": "language_modeling"}}, "language_modeling"),
        ({"task": TASK | {"source_lang": "de", "target_lang": "en"}}, "translates de to en"),
    ],
)
def test_settings_that_cannot_be_kept_are_refused_by_name(folder, weights, changes, named):
    write(folder, weights, **changes)
    with pytest.raises(InputError, match=named):
        load(folder)


@pytest.mark.parametrize("name", ["decoder.project_out_dim.weight", "decoder.layers.1.fc2.bias"])
def test_a_weight_that_does_not_fit_is_refused_by_name(folder, weights, name):
    write(folder, weights | {name: torch.zeros(3)})
    with pytest.raises(InputError, match=name):
        load(folder)


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("checkpoint_best.pt", b"", "damaged"),
        ("checkpoint_best.pt", b"PK\x03\x04 cut short", "damaged"),
        ("dict.de.txt", None, "no dict.de.txt"),
        ("dict.de.txt", b"a 1\n", "gives 5 tokens"),
        ("dict.de.txt", b"a 1\nb\n", "line 2"),
        ("dict.de.txt", b"\xe4 1\n", "UTF-8"),
        ("joint.model", None, "no SentencePiece model"),
        ("joint.model", b"text", "is no SentencePiece model"),
        ("second.model", b"", "unclear which"),
    ],
)
def test_a_missing_or_damaged_file_is_named(folder, name, content, named):
    (folder / name).unlink() if content is None else (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=named):
        load(folder)


def test_a_dictionary_of_other_tokens_is_refused(folder, original):
    write_dictionary(folder / "dict.en.txt", [f"{n}@@" for n in range(original.config.vocab_size)])
    with pytest.raises(InputError, match="cut the training text"):
        load(folder)


def test_a_repeated_token_keeps_every_id(tmp_path):
    file = tmp_path / "dict.txt"
    file.write_bytes(b"\xef\xbb\xbfa 9\r\n<unk> 1 #fairseq:overwrite\r\na 1 #fairseq:overwrite\r\n")
    assert read_dictionary(file)[3:] == ["<unk>", "<unused-4>", "<unused-5>", "a"]
