import pytest
import torch

from domainmt.models import int8

pytestmark = pytest.mark.skipif(not int8.available(), reason="needs x86")


def network():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(64, 256), torch.nn.Tanh(), torch.nn.Linear(256, 32))


def rounded(weight):
    layer = torch.nn.Linear(*weight.T.shape, bias=False)
    layer.weight.data = weight
    return int8.Int8Linear(layer)


def error(found, exact):
    return float(((found - exact).norm(dim=-1) / exact.norm(dim=-1)).max())


@pytest.mark.parametrize("shape", [torch.relu, torch.clone])
def test_every_row_is_close_whatever_its_size_and_its_batch(shape):
    torch.manual_seed(0)
    weight = torch.randn(96, 64)
    inputs = shape(torch.randn(9, 64)) * torch.logspace(-8, 8, 9)[:, None]
    matrix = rounded(weight)

    assert error(matrix(inputs), inputs @ weight.T) < 0.025
    assert torch.equal(matrix(inputs)[2:4], matrix(inputs[2:4]))
    assert not matrix(torch.zeros(2, 3, 64)).any()


def test_the_largest_values_do_not_overflow():
    found = rounded(torch.ones(16, 512))(torch.ones(4, 512))
    torch.testing.assert_close(found, torch.full((4, 16), 512.0))


@torch.no_grad()
def test_a_swapped_network_follows_the_exact_one():
    exact, swapped, inputs = network(), network(), torch.randn(3, 5, 64)
    int8.use_int8(swapped)
    assert 0 < error(swapped(inputs), exact(inputs)) < 0.03
