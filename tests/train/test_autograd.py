"""The graph, the context, and ops that users write."""

import numpy as np
import pytest
import torch
from support.gradients import grad_of, leaf, value_of

import ttnn
from ttml import models, ops
from ttml.autograd import Function, GradMode, PreferredPrecision, Tensor

pytestmark = pytest.mark.usefixtures("context")


def number(value):
    return leaf(torch.tensor([[float(value)]]))


def test_a_tensor_that_is_used_twice_gets_both_gradients():
    x = number(3)
    square = x * x
    (square * 2.0 + square / x - x).backward()
    assert grad_of(x).item() == 12


def test_a_retained_graph_adds_to_the_leaves_alone():
    x = number(3)
    result = (x * x) * 2.0
    result.backward(True)
    result.backward(False)
    assert grad_of(x).item() == 24
    with pytest.raises(RuntimeError, match="retain_graph"):
        result.backward()


def test_a_long_chain_needs_no_deep_stack():
    x = result = number(3)
    for _ in range(20_000):
        result = ops.reshape.reshape(result, [1, 1])
    result.backward()
    assert grad_of(x).item() == 1


def test_a_result_from_before_a_reset_is_a_leaf(context):
    x = number(3)
    old = x * x
    context.reset_graph()
    with pytest.raises(RuntimeError, match="reset_graph"):
        (x * 1.0, context.reset_graph())[0].backward()
    (old * 5.0).backward()
    assert grad_of(old).item() == 5
    assert not x.is_grad_initialized()


def test_nothing_is_recorded_without_need(context):
    constant = Tensor.from_numpy(np.ones((1, 1), np.float32))
    assert (constant * constant).get_node() is None
    context.set_gradient_mode(GradMode.DISABLED)
    with pytest.raises(RuntimeError, match="no gradient function"):
        (number(1) * 2.0).backward()


def test_a_step_leaves_no_memory_behind(context):
    model = models.NanoGPT(models.NanoGPTConfig(9, 8, 16, 1, 2))
    tokens, used = leaf(torch.randint(9, (2, 8))), []
    for _ in range(3):
        ops.loss.cross_entropy_loss(model(tokens), tokens).backward()
        context.reset_graph()
        used.append(ttnn.get_memory_view(context.get_device(), ttnn.BufferType.DRAM).total_bytes_allocated_per_bank)
    assert used[0] == used[2]


def test_a_float32_value_is_kept_beside_its_half():
    tensor = Tensor.from_numpy(np.array([[1.001]], np.float32))
    assert tensor.get_value().item() == 1
    assert tensor.get_value(PreferredPrecision.FULL).item() == tensor.to_numpy().item() == np.float32(1.001)
    tensor.assign(Tensor.from_numpy(np.array([[2.001]])))
    assert tensor.get_value().item() == 2


def test_arrays_keep_their_values_and_may_change_their_type():
    array = np.arange(-3, 3).reshape(2, 3).T
    tensor = Tensor.from_numpy(array, ttnn.ROW_MAJOR_LAYOUT)
    assert (tensor.shape(), tensor.dtype()) == ([3, 2], ttnn.int32)
    np.testing.assert_array_equal(tensor.to_numpy(ttnn.float32), array.astype(np.float32), strict=True)
    assert Tensor.from_numpy(array, new_type=ttnn.bfloat16).dtype() == ttnn.bfloat16


def test_integers_take_part_in_arithmetic_without_gradients():
    tensor = Tensor.from_numpy(np.array([[70001, -2]]))
    assert (tensor + tensor).to_numpy().tolist() == [[140002, -4]]
    tensor.set_requires_grad(True)
    with pytest.raises(RuntimeError, match="add"):
        tensor + tensor


def test_a_second_mesh_is_refused(context):
    with pytest.raises(RuntimeError, match="already open"):
        context.open_device([1, 2])


def test_a_mesh_opens_with_its_fabric_and_takes_mappers_and_composers(context):
    before = ttnn.get_fabric_config()
    context.close_device()
    context.open_device([1, 2], [1, 0])
    mesh, array = context.get_device(), np.arange(6, dtype=np.float32).reshape(2, 1, 1, 3)
    assert (mesh.get_device_ids(), ttnn.get_fabric_config()) == ([1, 0], before)
    tensor = Tensor.from_numpy(array, mapper=ttnn.shard_tensor_to_mesh_mapper(mesh, 0))
    joined = ops.distributed.all_reduce(tensor).to_numpy(composer=ttnn.concat_mesh_to_tensor_composer(mesh, 0))
    assert joined.reshape(2, 3).tolist() == [[3, 5, 7]] * 2


class SumAndProduct(Function):
    @staticmethod
    def forward(ctx, a, scale, b):
        ctx.save_for_backward(a, b)
        ctx.scale = scale
        return a.get_value() + b.get_value(), a.get_value() * b.get_value() * scale

    @staticmethod
    def backward(ctx, of_sum, of_product):
        a, b = ctx.saved_tensors
        return tuple(of_sum + of_product * other.get_value() * ctx.scale for other in (b, a))


def test_a_function_gives_its_own_gradients():
    a, b = number(3), number(5)
    _, product = SumAndProduct.apply(a * 2.0, 4, b)
    product.backward()
    assert (value_of(product).item(), grad_of(a).item(), grad_of(b).item()) == (120, 40, 24)


def test_a_function_may_pass_its_input_on_or_be_made_of_ops():
    class Reversed(Function):
        forward = staticmethod(lambda ctx, x: x)
        backward = staticmethod(lambda ctx, grad: ttnn.neg(grad))

    class Square(Function):
        forward = staticmethod(lambda ctx, x: x * x)

    x = number(3)
    Reversed.apply(Square.apply(x)).backward()
    assert grad_of(x).item() == -6


def test_a_functions_mistake_reaches_the_caller(context):
    class Short(SumAndProduct):
        backward = staticmethod(lambda ctx, first, second: first)

    with pytest.raises(RuntimeError, match=r"Short.backward\(\) returned 1 gradients but expected 2"):
        Short.apply(number(1), 1, number(2))[0].backward()
    assert context.get_gradient_mode() == GradMode.ENABLED
