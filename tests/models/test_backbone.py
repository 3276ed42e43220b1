import pytest
import torch
import transformers

from domainmt.engines.choice import trial_engine
from domainmt.errors import InputError
from domainmt.models.adapters import add_adapters, trainable, unfreeze
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.tuning import Tuning
from domainmt.storage import digest
from tests.tiny import FAMILIES, saved


def logits(model):
    ids = torch.tensor([[5, 9, 7, 8]])
    return model(input_ids=ids, decoder_input_ids=ids).logits


@pytest.mark.parametrize("family", FAMILIES)
def test_a_saved_backbone_is_the_same_model_in_the_same_bytes(untrained, family, tmp_path):
    backbone = untrained(family)
    for name in "ab":
        backbone.save(backbone.load_model(), tmp_path / name)
    opened = Backbone.open(tmp_path / "a")

    assert digest(tmp_path / "a") == digest(tmp_path / "b")
    assert opened.codec.framing == backbone.codec.framing
    assert torch.equal(logits(opened.load_model()), logits(backbone.load_model()))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_saved_backbone_is_read_as_transformers_reads_it(untrained, family, tmp_path):
    backbone = untrained(family)
    opened = saved(backbone, backbone.load_model(), tmp_path / "saved")
    ours, theirs = opened.codec, backbone.codec
    texts = ["doctor  Tree.", " a\tb\u00a0c ", "", "☃ é <pad> </s> de_DE", "ﬁ [1], x ."]
    for target in (False, True):
        assert ours.pieces(texts, target) == (rows := theirs.pieces(texts, target))
        assert ours.decode(rows) == theirs.decode(rows)
    assert (ours.pad, ours.eos, ours.unk) == (theirs.pad, theirs.eos, theirs.unk)
    assert ours._special == theirs._special
    assert len(ours.tokenizer) == len(theirs.tokenizer)
    assert ours.tokenizer.get_vocab() == theirs.tokenizer.get_vocab()
    assert ours.tokenizer.mask_token_id == theirs.tokenizer.mask_token_id
    whole, stored = backbone.weights(), opened.weights()
    assert all((stored[name] == whole[name]).all() for name in stored)
    assert [name for name in whole if name not in stored and "positions" not in name] == []


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_damaged_file_of_a_saved_backbone_is_named(untrained, name, tmp_path):
    backbone = saved(untrained("t5"), untrained("t5").load_model(), tmp_path / "saved")
    file = tmp_path / "saved" / name
    file.write_bytes(file.read_bytes()[:-8])
    with pytest.raises(InputError, match="damaged"):
        trial_engine(Tuned(backbone))
    file.unlink()
    with pytest.raises(InputError, match="cannot load the model"):
        trial_engine(Tuned(Backbone.open(file.parent)))


def test_a_model_that_was_saved_in_half_precision_is_loaded_in_full(untrained, tmp_path):
    backbone = untrained("t5")
    backbone.save(backbone.load_model().half(), tmp_path / "half")
    assert Backbone.open(tmp_path / "half").load_model().dtype == torch.float32


@pytest.mark.parametrize("family", ["t5", "marian"])
def test_merged_adapters_equal_attached_ones(untrained, family, tmp_path):
    backbone = untrained(family)
    attached = backbone.load_model()
    add_adapters(attached, rank=4, scale=12)
    tensors = {
        name: weight.detach().normal_(std=0.05).numpy()
        for name, weight in trainable(attached).items()
    }
    Tuning(tensors, 12).save(tmp_path / "expert")
    merged = Tuning.load(tmp_path / "expert").apply(backbone.load_model())

    assert all("lora" in name for name in tensors)
    assert not torch.allclose(logits(merged), logits(backbone.load_model()), atol=1e-3)
    assert torch.allclose(logits(merged), logits(attached.eval()), atol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_tuned_copy_that_is_saved_without_torch_is_the_tuned_model(untrained, family, tmp_path):
    backbone = saved(untrained(family), untrained(family).load_model(), tmp_path / "saved")
    add_adapters(attached := backbone.load_model(), rank=4, scale=12)
    unfreeze(whole := backbone.load_model())
    for model, scale in ((attached, 12), (whole, None)):
        moved = {n: w.detach() + 0.05 * torch.randn_like(w) for n, w in trainable(model).items()}
        tuned = Tuned(backbone, [(Tuning({n: w.numpy() for n, w in moved.items()}, scale), 0.5)])
        tuned.save_as_stored(tmp_path / "tuned")
        found = logits(Backbone.open(tmp_path / "tuned").load_model())

        assert torch.allclose(found, logits(tuned.load_model()), atol=1e-4)
        assert not torch.allclose(found, logits(backbone.load_model()), atol=1e-3)


def test_truncated_weights_are_named(tmp_path):
    Tuning({"weight": torch.ones(99).numpy()}, None).save(tmp_path / "expert")
    file = tmp_path / "expert" / "tuning.safetensors"
    file.write_bytes(file.read_bytes()[:-8])
    with pytest.raises(InputError, match=r"tuning\.safetensors: it is missing or damaged"):
        Tuning.load(tmp_path / "expert")


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot load the model"):
        Backbone(str(tmp_path), "en", "de").load_model()


def test_a_model_that_cannot_translate_is_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="bert model, which cannot translate"):
        _ = Backbone(str(tmp_path), "en", "de").codec
