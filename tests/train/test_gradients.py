"""Every differentiable op against PyTorch, on shapes that do not fill their tiles and with NaN in the padding."""

import inspect
import math
import operator
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

import pytest
import torch
import torch.nn.functional as F
from support import run_python
from support.gradients import (
    assert_near,
    attend,
    grad_of,
    join_heads,
    leaf,
    normal,
    on_device,
    rotate,
    split_heads,
    value_of,
)

import ttml
import ttnn
from ttml import ops
from ttml.ops import ReduceType

pytestmark = pytest.mark.usefixtures("context")
SDPA = ops.attention.scaled_dot_product_attention


@dataclass
class Case:
    """An input is a shape to fill, values to differentiate by, or anything else to give both sides as it is."""

    op: Callable
    reference: Callable
    inputs: list
    roundings: float = 1


def ids(limit, *shape):
    return torch.randint(limit, shape, generator=torch.Generator().manual_seed(limit))


def class_loss(function):
    def reference(x, target, reduce):
        losses = function(x.flatten(0, -2), target.flatten(), reduction="none").reshape(*x.shape[:-1], 1)
        return reduced(losses, reduce)

    return reference


def reduced(x, reduce):
    return x if reduce == ReduceType.NONE else (x.mean() if reduce == ReduceType.MEAN else x.sum()).reshape(1, 1, 1, 1)


def product(a, b, transpose_a, transpose_b):
    return (a.mT if transpose_a else a) @ (b.mT if transpose_b else b)


def layer_norm(x, gamma, beta=None):
    return F.layer_norm(x, x.shape[-1:], eps=1e-6) * gamma + (0 if beta is None else beta)


def grouped_heads(q, kv, heads, groups):
    return split_heads(q, heads), *split_heads(kv, 2 * groups).chunk(2, 1)


class Constant:
    """Floats that get no gradient."""

    def __init__(self, values):
        self.values = values.double()


def cases():
    x, row = (2, 1, 37, 45), (1, 1, 1, 45)
    arithmetic = {
        "add": operator.add,
        "sub": operator.sub,
        "mul": operator.mul,
        "min": torch.minimum,
        "max": torch.maximum,
    }
    partners = [x, row, (1, 1, 37, 45), (2, 1, 37, 1), (1, 3, 1, 1), (45,), (1,)]
    for name, reference in arithmetic.items():
        for other in partners:
            yield Case(getattr(ops.binary, name), reference, [x, other], 2)
        yield Case(getattr(ops.binary, name), reference, [row, x], 2)
    ties = [(ids(3, *x) - 1).double(), (ids(4, *x) - 1).double()]
    yield Case(ops.binary.min, torch.minimum, ties)
    yield Case(ops.binary.max, torch.maximum, ties)
    for other in (x, row, (2, 1, 37, 1)):
        yield Case(ops.binary.div, operator.truediv, [x, ids(32, *other).double() / 16 + 1], 2)
    yield Case(ops.binary.mul, operator.mul, [x, -2.5])

    for shape in (x, (1, 2, 70, 300), (5,)):
        yield Case(ops.unary.relu, F.relu, [shape])
        yield Case(ops.unary.gelu, F.gelu, [shape])
        yield Case(ops.unary.silu, F.silu, [shape])
        yield Case(ops.unary.sum, lambda t: reduced(t, ReduceType.SUM), [shape])
        yield Case(ops.unary.mean, lambda t: reduced(t, ReduceType.MEAN), [shape])
    yield Case(ops.unary.mean, torch.clone, [(1, 1, 1, 1)])
    for dim in (-1, 2, 0):
        yield Case(ops.unary.log_softmax, F.log_softmax, [x, dim])
    yield Case(ops.unary.broadcast_batch, lambda t, n: t.expand(n, -1, -1, -1), [(1, 2, 5, 33), 3])
    yield Case(ops.reshape.reshape, torch.reshape, [x, [1, 5, 18, 37]])

    def linear(t, w, b=None):
        return F.linear(t, w[0, 0], None if b is None else b.flatten())

    yield Case(ops.linear.linear, linear, [x, (1, 1, 70, 45), (1, 1, 1, 70)])
    yield Case(ops.linear.linear, linear, [(3, 1, 1, 45), (1, 1, 1, 45)])
    yield Case(ops.linear.linear, linear, [(70, 2, 32, 8), (1, 1, 3, 8), (1, 1, 1, 3)])
    yield Case(ops.linear.linear, linear, [(5, 45), (1, 1, 70, 45), (70,)])
    for ta in (False, True):
        for tb in (False, True):
            a, b = (45, 37) if ta else (37, 45), (20, 45) if tb else (45, 20)
            for left, right in [((2, 3), (2, 3)), ((2, 3), (1, 1)), ((1, 1), (2, 3)), ((2, 1), ())]:
                yield Case(ops.matmul.matmul_op, product, [left + a, right + b, ta, tb], 2)
    weights = [(1, 1, 45, 50), (1, 1, 50, 45), (1, 1, 45, 50)]
    yield Case(ops.swiglu.swiglu, lambda t, w1, w2, w3: (F.silu(t @ w1) * (t @ w3)) @ w2, [x, *weights], 6)

    yield Case(ops.embedding.embedding, lambda i, w: w[0, 0][i[:, 0]], [ids(50, 3, 1, 1, 37), (1, 1, 70, 145)])
    yield Case(ops.embedding.embedding, lambda i, w: w[0, 0][i[:, None]], [ids(2, 3, 37), (1, 1, 2, 5)])
    for shape in (x, (3, 1, 700, 5), (1, 1, 2, 2100)):
        gamma = (1, 1, 1, shape[-1])
        yield Case(ops.layernorm.layernorm, layer_norm, [shape, gamma, gamma])
        yield Case(ops.rmsnorm.rmsnorm, lambda t, g, e: F.rms_norm(t, t.shape[-1:], eps=e) * g, [shape, gamma, 0.25])
    yield Case(ops.layernorm.layernorm, layer_norm, [ids(9, *x).double() + 100, row])

    for reduce in ReduceType:
        yield Case(ops.loss.mse_loss, lambda a, b, r: reduced((a - b) ** 2, r), [x, x, reduce])
        yield Case(ops.loss.cross_entropy_loss, class_loss(F.cross_entropy), [x, ids(45, 2, 37), reduce])
        yield Case(ops.loss.nll_loss, class_loss(F.nll_loss), [x, ids(45, 74), reduce])
    huge = (ids(100, 4, 1, 1, 10).double() * 8, ids(10, 4, 1), ReduceType.MEAN)
    yield Case(ops.loss.cross_entropy_loss, class_loss(F.cross_entropy), list(huge))
    one_hot = Constant(F.one_hot(ids(45, 2, 1, 37), 45))
    yield Case(
        ops.loss.cross_entropy_loss,
        lambda t, p: reduced(-(t.log_softmax(-1) * p).sum(-1), ReduceType.MEAN),
        [x, one_hot],
        3,
    )

    heads = ops.multi_head_utils
    yield Case(heads.heads_creation, lambda t, n: split_heads(t, 3 * n).chunk(3, 1), [(2, 1, 37, 180), 3], 0)
    yield Case(heads.grouped_heads_creation, grouped_heads, [(2, 1, 37, 80), (2, 1, 37, 80), 4, 2], 0)
    yield Case(heads.heads_fusion, join_heads, [(2, 3, 37, 20)], 0)

    for q, k, v in [((2, 3, 70, 20),) * 3, ((2, 4, 33, 64), (2, 2, 33, 64), (2, 2, 33, 40)), ((1, 1, 1, 8),) * 3]:
        yield Case(SDPA, lambda *qkv: attend(*qkv, causal=True), [q, k, v])
    across = [(2, 4, 37, 20), (2, 1, 70, 20), (2, 1, 70, 20)]
    yield Case(ops.attention.scaled_dot_product_attention_composite, attend, across)
    for mask in (
        ids(2, 2, 4, 37, 70),
        ids(2, 2, 1, 37, 70),
        torch.ones(1, 1, 37, 70).tril(9),
        torch.ones(1, 1, 37, 70).tril(-34),
    ):
        yield Case(SDPA, attend, [*across, Constant(mask)])

    def tables():
        return ops.rope.build_rope_params(50, 140, 500.0)

    yield Case(ops.rope.rope, lambda t, _, first: rotate(t, 500.0, first), [(2, 3, 37, 140), tables, 13], 3)


CASES = list(cases())


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def check(case, layout):
    ours, theirs = [], []
    for given in case.inputs:
        given = normal(*given) if isinstance(given, tuple) else given() if callable(given) else given
        if isinstance(given, Constant):
            ours.append(ttml.autograd.create_tensor(on_device(given.values, layout), False))
            theirs.append(given.values)
        elif isinstance(given, torch.Tensor):
            ours.append(leaf(given, layout))
            theirs.append(given.clone().requires_grad_(given.is_floating_point()))
        else:
            ours.append(given)
            theirs.append(given)
    results, exact = as_tuple(case.op(*ours)), as_tuple(case.reference(*theirs))
    grads = [normal(*values.shape) for values in exact]
    for result, values, grad in zip(results, exact, grads, strict=True):
        assert_near(value_of(result), values, case.roundings, "the value")
        result.set_grad(on_device(grad))
    results[0].backward()
    torch.autograd.backward(exact, grads)
    for position, (tensor, values) in enumerate(zip(ours, theirs, strict=True)):
        if isinstance(values, torch.Tensor) and values.requires_grad:
            # A sum of rounded terms is allowed the error of a typical such sum, however small it comes out.
            if values.numel() < 4 and exact[0].numel() > 100:
                assert (grad_of(tensor) - values.grad).abs().max() <= 2**-6 * math.sqrt(exact[0].numel())
            else:
                assert_near(grad_of(tensor), values.grad, case.roundings, f"the gradient of input {position}")
        elif isinstance(values, torch.Tensor):
            assert not tensor.is_grad_initialized()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.op.__name__)
def test_an_op_and_its_gradients_match_pytorch(case):
    check(case, ttnn.TILE_LAYOUT)
    check(case, ttnn.ROW_MAJOR_LAYOUT)


def test_every_op_has_a_case():
    # Collectives need a mesh, and have tests of their own.
    families = [m for name, m in inspect.getmembers(ops, inspect.ismodule) if name != "distributed"]
    bound = {f for family in families for f in vars(family).values() if callable(f) and not inspect.isclass(f)}
    tested_below = {ops.dropout.dropout, ops.sample.sample_op, ops.rope.build_rope_params}
    assert bound - tested_below == {case.op for case in CASES}


def test_heads_that_get_no_gradient_count_as_zero():
    qkv = leaf(normal(1, 1, 5, 12))
    ops.unary.sum(ops.multi_head_utils.heads_creation(qkv, 2)[1]).backward()
    assert grad_of(qkv).flatten(0, 2).tolist() == [[0] * 4 + [1] * 4 + [0] * 4] * 5


def test_scaled_rope_follows_llama_3():
    scaling = ops.rope.RopeScalingParams()
    scaling.original_context_length, scaling.scaling_factor, scaling.high_freq_factor = 64, 8, 4
    plain = 10000.0 ** -(torch.arange(0, 32, 2).double() / 32)
    kept = ((64 * plain / math.tau - 1) / 3).clamp(0, 1)
    x = normal(1, 1, 90, 32)
    result = ops.rope.rope(leaf(x), ops.rope.build_rope_params(90, 32, 10000, scaling))
    assert_near(value_of(result), rotate(x, frequencies=plain * kept + plain / 8 * (1 - kept)), 3)


def test_dropout_drops_independently_and_its_gradient_drops_the_same(context):
    x = leaf(torch.ones(2, 1, 100, 300).double())
    context.set_seed(3)
    result = ops.dropout.dropout(x, 0.75)
    result.backward()
    values = value_of(result)
    assert values.unique().tolist() == [0, 4]
    assert torch.equal(grad_of(x), values)
    assert values.mean() == pytest.approx(1, abs=0.03)
    later = value_of(ops.dropout.dropout(x, 0.75))
    for other in (values.roll(1, 0), values.roll(1, 2), values.roll(1, 3), values.roll(128, 3), later):
        assert (values * other).mean() == pytest.approx(1, abs=0.08)
    context.set_seed(3)
    assert torch.equal(value_of(ops.dropout.dropout(x, 0.75)), values)
    assert value_of(ops.dropout.dropout(x, 1)).unique().tolist() == [0]


@pytest.mark.parametrize("per_device", [False, True])
def test_dropout_differs_between_chips_only_if_asked(context, per_device):
    context.close_device()
    context.open_device([1, 2])
    x = leaf(torch.ones(1, 1, 9, 40).double())
    result = ops.dropout.dropout(x, 0.5, per_device)
    result.backward()
    values, grads = (
        [ttnn.to_torch(t) for t in ttnn.get_device_tensors(both)] for both in (result.get_value(), x.get_grad())
    )
    assert torch.equal(*values) != per_device
    assert torch.equal(torch.stack(values), torch.stack(grads))


def test_sampling_follows_the_softmax():
    logits = torch.tensor([1.0, 0, 2, 9]).double()
    tensor, mask = leaf(logits.expand(1, 1, 4000, 4)), leaf(torch.tensor([0, 0, 0, 1e4]).double())
    drawn = value_of(ops.sample.sample_op(tensor, 2, 7, mask)).long().flatten()
    assert (drawn.bincount() / 4000).tolist() == pytest.approx((logits[:3] / 2).softmax(0).tolist(), abs=0.025)
    assert value_of(ops.sample.sample_op(tensor, 0, 7)).unique().tolist() == [3]


@pytest.mark.parametrize(
    ("call", "inputs", "message"),
    [
        (ops.linear.linear, [(1, 1, 2, 3), (1, 1, 3, 2)], r"linear: the weight must be \[1, 1, out, in\]"),
        (ops.linear.linear, [(1, 1, 2, 3), (1, 1, 2, 3), (3,)], "the bias must be one row of 2"),
        (ops.matmul.matmul_op, [(2, 3), (2, 3)], "width of the first tensor must be equal"),
        (ops.matmul.matmul_op, [(2, 1, 3, 3), (1, 2, 3, 3)], "batch dimensions"),
        (ops.layernorm.layernorm, [(2, 3), (2,)], "gamma must be one row of 3"),
        (ops.binary.add, [(2, 3), (2, 4)], "Broadcasting"),
        (ops.unary.relu, [torch.tensor([1])], "relu"),
        (ops.embedding.embedding, [torch.tensor([[0, 4]]), (1, 1, 4, 3)], "index 4 at position 1"),
        (ops.loss.cross_entropy_loss, [(1, 1, 2, 3), torch.tensor([[0, 3]])], "index 3 at position 1"),
        (ops.loss.cross_entropy_loss, [(2, 1, 3, 5), ids(5, 3, 2)], r"target must be \[B, S\]"),
        (SDPA, [(1, 3, 2, 4), (1, 2, 2, 4), (1, 2, 2, 4)], "3 heads do not divide into 2 groups"),
        (SDPA, [(1, 1, 2, 4), (1, 1, 3, 4), (1, 1, 3, 4)], "as many keys as queries"),
        (SDPA, [(1, 1, 2, 4)] * 4, "the mask must be"),
        (lambda t: ops.multi_head_utils.heads_creation(t, 0), [(1, 1, 2, 6)], "does not divide into 0 heads"),
        (lambda t: ops.dropout.dropout(t, math.nan), [(2,)], "from 0 to 1"),
        (lambda t: ops.rope.rope(t, ops.rope.build_rope_params(4, 2), 3), [(1, 1, 2, 2)], "does not fit tables"),
        (lambda: ops.unary.gelu(ttml.autograd.Tensor()), [], "not allocated"),
    ],
)
def test_bad_input_is_named(call, inputs, message):
    with pytest.raises(RuntimeError, match=message):
        call(*(leaf(normal(*given) if isinstance(given, tuple) else given) for given in inputs))


def test_gradients_do_not_depend_on_the_threads():
    script = textwrap.dedent("""
        import hashlib, numpy as np, ttml
        config = ttml.models.NanoGPTConfig(vocab_size=50, block_size=100, n_embd=96, n_layer=1, n_head=3)
        model = ttml.models.NanoGPT(config)
        tokens = ttml.autograd.Tensor.from_numpy(np.arange(700).reshape(7, 100) ** 2 % 50)
        ttml.ops.loss.cross_entropy_loss(model(tokens), tokens).backward()
        print([hashlib.sha1(p.get_grad().to_numpy().tobytes()).hexdigest() for p in model.parameters().values()])
    """)
    assert run_python(script, TILEWORK_THREADS="1").stdout == run_python(script, TILEWORK_THREADS="5").stdout


@pytest.mark.usefixtures("context")
@pytest.mark.parametrize("rank", [3, 8])
def test_a_gradient_drops_the_leading_ones_that_broadcasting_added(rank):
    values = normal(*[1] * (rank - 2), 3, 4)
    factor = leaf(normal(3, 4))
    ops.unary.sum(leaf(values) * factor).backward()
    assert torch.equal(grad_of(factor), values.reshape(3, 4))
