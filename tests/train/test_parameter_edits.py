"""A parameter stays one tensor through training, and what is written to it in place counts."""

import pytest
import torch
from safetensors.torch import load_file
from support.fitting import FULL, joined, on_mesh, parameter_of, training_on

import ttml
import ttnn
from ttml import checkpoints, optimizers

SHAPE = (2, 1, 35, 40)
KINDS = {
    "AdamW": ({"lr": 0.01}, torch.optim.AdamW),
    "SGD": ({"lr": 0.01, "momentum": 0.5}, torch.optim.SGD),
}


@pytest.fixture(autouse=True)
def two_chips():
    torch.manual_seed(0)
    with training_on(1, 2):
        yield


class Pair:
    """A parameter that is cut over the chips, beside PyTorch's in float64."""

    def __init__(self, dtype, kind="AdamW"):
        self.theirs = torch.randn(SHAPE).bfloat16().double()
        self.ours = parameter_of(self.theirs, dtype, 0)
        settings, reference = KINDS[kind]
        self.optimizer = optimizers.create_optimizer({"type": kind} | settings, {"p": self.ours})
        self.reference = reference([self.theirs], **settings)

    def step(self, count):
        for _ in range(count):
            self.theirs.grad = torch.randn(SHAPE).bfloat16().double()
            self.ours.set_grad(on_mesh(self.theirs.grad, ttnn.bfloat16, 0))
            self.optimizer.step()
            self.reference.step()

    def prune(self, tensor):
        mask = torch.rand(SHAPE) < 0.5
        ttnn.multiply_(tensor, on_mesh(mask.float(), tensor.dtype, 0))
        self.theirs *= mask

    def assert_near(self, values, rtol=0.0):
        torch.testing.assert_close(values.float(), self.theirs.float(), rtol=rtol, atol=1e-5)


@pytest.mark.parametrize("before", [0, 3])
@pytest.mark.parametrize("through", ["half", "full", "held half", "held full"])
@pytest.mark.parametrize("dtype", [ttnn.bfloat16, ttnn.float32])
@pytest.mark.parametrize("kind", KINDS)
def test_pruned_elements_start_from_zero_and_the_others_keep_their_precision(kind, dtype, through, before):
    pair = Pair(dtype, kind)
    get = (lambda: pair.ours.get_value(FULL)) if "full" in through else pair.ours.get_value
    pair.step(min(before, 1))
    held = get() if "held" in through else None
    pair.step(before)
    pair.prune(get() if held is None else held)
    pair.step(2)
    pair.assert_near(joined(pair.ours.get_value(FULL)))
    if held is not None:
        pair.assert_near(joined(held), 2**-8)
    assert (pair.ours.dtype(), pair.ours.get_value().dtype) == (dtype, ttnn.bfloat16)


@pytest.mark.parametrize("reader", ["op", "to_numpy", "checkpoint", "full"])
@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("dtype", [ttnn.bfloat16, ttnn.float32])
def test_every_reader_sees_an_edit_at_once(dtype, full, reader, tmp_path):
    pair = Pair(dtype)
    pair.ours.get_value()
    pair.step(2)
    pair.prune(pair.ours.get_value(FULL) if full else pair.ours.get_value())
    if reader == "op":
        pair.assert_near(joined((pair.ours * 1.0).get_value()), 2**-8)
    elif reader == "to_numpy":
        composer = ttnn.concat_mesh_to_tensor_composer(pair.ours.get_value().device(), 0)
        pair.assert_near(torch.tensor(pair.ours.to_numpy(composer=composer)), 2**-8)
    elif reader == "checkpoint":
        checkpoints.save(tmp_path / "run", {"p": pair.ours})
        pair.assert_near(load_file(tmp_path / "run")["model/p"])
    else:
        pair.assert_near(joined(pair.ours.get_value(FULL)))


def test_giving_a_parameter_its_own_tensor_back_keeps_it_as_it_is():
    pair = Pair(ttnn.bfloat16)
    held = pair.ours.get_value()
    for get in (pair.ours.get_value, lambda: pair.ours.get_value(FULL)):
        pair.step(2)
        pair.prune(get())
        pair.ours.set_value(get())
    pair.step(1)
    assert pair.ours.dtype() == ttnn.bfloat16
    pair.assert_near(joined(pair.ours.get_value(FULL)))
    pair.assert_near(joined(held), 2**-8)


def test_a_block_float_stays_one_and_adds_up_small_updates():
    weight = parameter_of(torch.tensor([[1.0, 0.25]]), ttnn.bfloat8_b)
    optimizer = optimizers.SGD({"weight": weight}, optimizers.SGDConfig.make(2**-10))
    weight.set_grad(on_mesh(torch.ones(1, 2)))
    for _ in range(2):
        for _ in range(32):
            optimizer.step()
        ttnn.multiply_(weight.get_value(), 2)
    assert (weight.dtype(), joined(weight.get_value()).tolist()) == (ttnn.bfloat8_b, [[3.8125, 0.8125]] * 2)


def test_an_assigned_value_is_a_copy():
    pair, kept = Pair(ttnn.bfloat16), ttml.autograd.Tensor()
    pair.step(1)
    kept.assign(pair.ours)
    expected = joined(pair.ours.get_value(FULL))
    pair.step(1)
    assert torch.equal(joined(kept.get_value(FULL)), expected)
    assert kept.dtype() == ttnn.bfloat16


def test_a_gradient_may_be_another_parameters_value():
    a, b = (parameter_of(torch.full((1, 1), value)) for value in (1.0, 2.0))
    a.set_grad(b.get_value(FULL))
    b.set_grad(a.get_value(FULL))
    optimizers.SGD({"a": a, "b": b}, optimizers.SGDConfig.make(0.25)).step()
    assert [joined(p.get_value())[0].item() for p in (a, b)] == [0.5, 1.75]
