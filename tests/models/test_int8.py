import pytest
import torch

from domainmt.models import int8

pytestmark = pytest.mark.skipif(not int8.available(), reason="needs x86")


def network():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(64, 256), torch.nn.Tanh(), torch.nn.Linear(256, 32))


def error(found, exact):
    return float(((found - exact).norm(dim=-1) / exact.norm(dim=-1)).max())


@pytest.mark.parametrize("shape", [torch.relu, torch.clone])
def test_every_row_is_close_whatever_its_size_and_its_batch(shape):
    torch.manual_seed(0)
    weight = torch.randn(96, 64)
    inputs = shape(torch.randn(9, 64)) * torch.logspace(-8, 8, 9)[:, None]
    matrix = int8.Int8Matrix(weight)

    assert error(matrix(inputs), inputs @ weight.T) < 0.025
    assert torch.equal(matrix(inputs)[2:4], matrix(inputs[2:4]))
    assert not matrix(torch.zeros(2, 3, 64)).any()


def test_the_largest_values_do_not_overflow():
    found = int8.Int8Matrix(torch.ones(16, 512))(torch.ones(4, 512))
    torch.testing.assert_close(found, torch.full((4, 16), 512.0))


def test_outputs_and_gradients_follow_the_exact_ones():
    exact, swapped = network(), network()
    int8.use_int8(swapped, gradients=True, keep=[swapped[2]])
    inputs, direction = torch.randn(3, 5, 64, requires_grad=True), torch.randn(3, 5, 32)
    [found], [wanted] = (
        torch.autograd.grad(model(inputs), inputs, direction) for model in (swapped, exact)
    )

    assert [type(swapped[n]) for n in (0, 2)] == [int8.Int8Linear, torch.nn.Linear]
    assert 0 < error(swapped(inputs).detach(), exact(inputs).detach()) < 0.03
    assert 0 < error(found, wanted) < 0.03
