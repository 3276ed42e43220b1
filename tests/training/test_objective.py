import pytest
import torch

from domainmt.models.adapters import trainable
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
