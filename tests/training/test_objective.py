import pytest
import torch

from domainmt.models import int8
from domainmt.models.adapters import add_adapters, round_frozen, trainable
from domainmt.training import objective
from tests.tiny import FAMILIES, corpus


@pytest.mark.parametrize("family", FAMILIES)
def test_loss_and_gradients_equal_torchs_own_on_unpadded_rows(untrained, family, monkeypatch):
    monkeypatch.setitem(objective._LOGITS, "cpu", 1)  # so that the logits come in several parts
    codec, model = untrained(family).codec, untrained(family).load_model()
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias.normal_()
    pairs, start = corpus(1), codec.framing.decoder_start
    sources = codec.encode_source([pair.src for pair in pairs])
    targets = codec.encode_target([pair.tgt for pair in pairs])

    expected = 0
    for source, target in zip(sources, targets, strict=True):
        given = torch.tensor([[*start, *target[:-1]]])
        logits = model(input_ids=torch.tensor([source]), decoder_input_ids=given).logits[0]
        expected += torch.nn.functional.cross_entropy(
            logits[-len(target) :], torch.tensor(target), label_smoothing=0.1, reduction="sum"
        )
    loss = objective.summed_loss(model, codec, sources, targets, 0.1)

    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    weights = list(trainable(model).values())
    ours, theirs = (torch.autograd.grad(value / 7, weights) for value in (loss, expected))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)


@pytest.mark.skipif(not int8.available(), reason="needs x86")
@pytest.mark.parametrize("family", ["t5", "marian"])
def test_adapters_get_nearly_the_same_gradients_through_8_bit_layers(untrained, family):
    codec, pairs = untrained(family).codec, corpus(1)
    sources = codec.encode_source([pair.src for pair in pairs])
    targets = codec.encode_target([pair.tgt for pair in pairs])
    found = {}
    for precision in ("float32", "int8"):
        model = untrained(family).load_model()
        torch.manual_seed(0)
        add_adapters(model, 4, 12)
        round_frozen(model, precision)
        loss = objective.summed_loss(model, codec, sources, targets, 0.1)
        gradients = torch.autograd.grad(loss, list(trainable(model).values()))
        found[precision] = loss.item(), torch.cat([part.flatten() for part in gradients])
    (exact_loss, exact), (loss, rounded) = found.values()

    assert loss == pytest.approx(exact_loss, rel=0.01)
    assert 0 < (rounded - exact).norm() / exact.norm() < 0.2
