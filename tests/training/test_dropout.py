import pytest
import torch

from domainmt.training.dropout import QuickDropout


def dropped(seed, layer):
    states = torch.ones(333, 301, requires_grad=True)
    with QuickDropout(seed):
        first, second = layer(states), layer(states)
    first.sum().backward()
    return first, second, states.grad


def test_the_share_asked_for_is_dropped_and_the_rest_makes_up_for_it():
    first, second, gradient = dropped(0, torch.nn.Dropout(0.3))
    assert first.unique().tolist() == pytest.approx([0, 1 / 0.7], rel=1e-4)
    assert first.eq(0).float().mean().item() == pytest.approx(0.3, abs=0.005)
    assert (first + second).eq(0).float().mean().item() == pytest.approx(0.09, abs=0.005)
    assert torch.equal(gradient, first)


def test_masks_follow_the_seed_and_evaluation_has_none():
    first, again, other = (dropped(seed, torch.nn.Dropout(0.3))[0] for seed in (0, 0, 1))
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert dropped(0, torch.nn.Dropout(0.3).eval())[0].eq(1).all()
