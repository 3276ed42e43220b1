import pytest
import torch
import transformers

from domainmt.errors import InputError
from domainmt.models.adapters import Tuning, add_adapters, trainable
from domainmt.models.backbone import Backbone
from domainmt.storage import digest
from tests.tiny import FAMILIES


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
        name: weight.detach().normal_(std=0.05) for name, weight in trainable(attached).items()
    }
    Tuning(tensors, 12).save(tmp_path / "expert")
    merged = Tuning.load(tmp_path / "expert").apply(backbone.load_model())

    assert all("lora" in name for name in tensors)
    assert not torch.allclose(logits(merged), logits(backbone.load_model()), atol=1e-3)
    assert torch.allclose(logits(merged), logits(attached.eval()), atol=1e-4)


def test_truncated_weights_are_named(tmp_path):
    Tuning({"weight": torch.ones(99)}, None).save(tmp_path / "expert")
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
