"""The `moreh_*` ops, against PyTorch in float64."""

import pytest
import torch
import torch.nn.functional as F
from support.floats import assert_near, for_seeds, gradients, rows, tiles

import ttnn

# For a gradient that is computed from a rounded result.
ROUNDED = 2e-2


def on(device, *values):
    return [tiles(x, device) for x in values]


def room(device, *values):
    return [tiles(torch.full_like(x, 7), device) for x in values]


@for_seeds
def test_reductions(device, draw):
    x, dim = draw.values(2, 3, draw.pick(5, 33), draw.pick(17, 64)), draw.pick(0, 1, 2, 3)
    grad, along = draw.values(*x.sum(dim, True).shape), {"dim": dim, "keepdim": True}
    given, slopes = on(device, x, grad)
    assert_near(ttnn.moreh_sum(given, **along), x.sum(dim))
    assert_near(ttnn.moreh_mean(given, **along), x.mean(dim))
    assert_near(norm := ttnn.moreh_norm(given, 2.5, **along), x.norm(2.5, dim))
    assert_near(ttnn.moreh_sum_backward(slopes, input=given, **along), grad.expand_as(x))
    found = ttnn.moreh_mean_backward(slopes, input_grad_shape=given.shape, **along)
    assert_near(found, grad.expand_as(x) / x.shape[dim])
    exact = gradients(lambda x: x.norm(2.5, dim, True), grad, x)
    assert_near([ttnn.moreh_norm_backward(given, norm, slopes, 2.5, **along)], exact, ROUNDED)
    assert_near(ttnn.moreh_cumsum(given, dim % 2), x.cumsum(dim % 2))
    assert_near([ttnn.moreh_cumsum_backward(given, dim % 2)], gradients(lambda x: x.cumsum(dim % 2), x, x))
    assert_near(ttnn.moreh_abs_pow(given, 2.5), x.abs() ** 2.5)


@pytest.mark.parametrize(
    ("name", "function"), [("softmax", F.softmax), ("softmin", F.softmin), ("logsoftmax", F.log_softmax)]
)
@for_seeds
def test_softmaxes(device, name, function, draw):
    x, grad, dim = draw.values(3, 33, 17), draw.values(3, 33, 17), draw.pick(0, 1, 2)
    assert_near(result := getattr(ttnn, f"moreh_{name}")(tiles(x, device), dim), function(x, dim))
    found = getattr(ttnn, f"moreh_{name}_backward")(result, tiles(grad, device), dim)
    assert_near([found], gradients(lambda x: function(x, dim), grad, x), ROUNDED)


@for_seeds
def test_products(device, draw):
    height, depth, width = (draw.pick(5, 32, 47) for _ in range(3))
    a, b, grad = draw.values(2, height, depth), draw.values(2, depth, width), draw.values(2, height, width)
    assert_near(ttnn.moreh_bmm(*on(device, a, b)), a @ b)
    assert_near(ttnn.moreh_matmul(*on(device, a.mT, b[:1]), transpose_input=True), a @ b[:1])
    exact = gradients(torch.matmul, grad, a, b)
    first, second = room(device, a, b)
    assert_near(ttnn.moreh_bmm_backward(*on(device, grad, a, b), input_grad=first, mat2_grad=second), exact)
    first, second = room(device, a, b)
    assert_near(ttnn.moreh_matmul_backward(*on(device, grad, a, b), input_a_grad=first, input_b_grad=second), exact)

    weight, bias = draw.values(width, depth), draw.values(1, width)
    assert_near(ttnn.moreh_linear(*on(device, a, weight), bias=tiles(bias, device)), a @ weight.T + bias)
    outputs = dict(zip(("input_grad", "weight_grad", "bias_grad"), room(device, a, weight, bias), strict=True))
    found = ttnn.moreh_linear_backward(*on(device, grad, a, weight), bias=tiles(bias, device), **outputs)
    assert_near(found, gradients(lambda x, w, b: x @ w.T + b, grad, a, weight, bias))

    u, v, one = draw.values(1, 1, 1, depth), draw.values(1, 1, 1, depth), draw.values(1, 1, 1, 1)
    assert_near(ttnn.moreh_dot(*on(device, u, v)), (u * v).sum())
    first, second = room(device, u, v)
    assert_near(
        ttnn.moreh_dot_backward(*on(device, one, u, v), input_grad=first, other_grad=second), [one * v, one * u]
    )


@for_seeds
def test_layer_norm(device, draw):
    x, grad, gamma, beta = draw.values(2, 33, 40), draw.values(2, 33, 40), draw.values(1, 40), draw.values(1, 40)

    def norm(x, gamma, beta):
        return F.layer_norm(x, [40]) * gamma + beta

    mean, rstd = room(device, x[..., 0], x[..., 0])
    found = ttnn.moreh_layer_norm(tiles(x, device), 1, 1e-5, *on(device, gamma, beta), mean=mean, rstd=rstd)
    assert_near(found, [norm(x, gamma, beta), x.mean(-1), (x.var(-1, False) + 1e-5).rsqrt()])
    outputs = dict(zip(("input_grad", "gamma_grad", "beta_grad"), room(device, x, gamma, beta), strict=True))
    found = ttnn.moreh_layer_norm_backward(*on(device, grad, x), mean, rstd, 1, gamma=tiles(gamma, device), **outputs)
    assert_near(found, gradients(norm, grad, x, gamma, beta), ROUNDED)


@for_seeds
def test_group_norm(device, draw):
    x, grad, gamma, beta = draw.values(2, 8, 5, 33), draw.values(2, 8, 5, 33), *draw.values(2, 1, 1, 1, 8)

    def norm(x, gamma, beta):
        return F.group_norm(x, 4, gamma.flatten(), beta.flatten())

    each = {"are_required_outputs": [True] * 3}
    result, mean, rstd = ttnn.moreh_group_norm(tiles(x, device), 4, 1e-5, *on(device, gamma, beta), **each)
    assert_near([result, mean], [norm(x, gamma, beta), x.view(2, 4, -1).mean(-1)])
    found = ttnn.moreh_group_norm_backward(*on(device, grad, x), mean, rstd, 4, gamma=tiles(gamma, device), **each)
    assert_near(found, gradients(norm, grad, x, gamma, beta), ROUNDED)


@pytest.mark.parametrize(("name", "optimizer"), [("adam", torch.optim.Adam), ("adamw", torch.optim.AdamW)])
@for_seeds
def test_adam(device, name, optimizer, draw):
    weight, grad, mean, square = *draw.values(3, 33, 40), draw.values(33, 40, low=0.1)
    settings = {"lr": 0.25, "eps": 1e-3, "weight_decay": 0.5}
    found = getattr(ttnn, f"moreh_{name}")(
        *on(device, weight, grad, mean, square), beta1=0.5, beta2=0.75, step=3, **settings
    )
    weight = weight.clone()
    weight.grad = grad
    reference = optimizer([weight], betas=(0.5, 0.75), **settings)
    reference.state[weight] = {"step": torch.tensor(2.0), "exp_avg": mean, "exp_avg_sq": square}
    reference.step()
    assert_near(found[:3], [weight, mean, square])


@for_seeds
def test_sgd_and_clipping(device, draw):
    weight, grad, velocity = draw.values(3, 1, 1, 33, 40)
    settings = {"lr": 0.25, "momentum": 0.5, "weight_decay": 0.125, "nesterov": True}
    found = ttnn.moreh_sgd(*on(device, weight, grad, velocity), momentum_initialized=True, **settings)
    slope = grad + weight / 8
    assert_near(found, [weight - (slope + (velocity / 2 + slope) / 2) / 4, velocity / 2 + slope])
    clipped, total = on(device, weight, grad), torch.stack([weight, grad]).norm()
    assert_near(ttnn.moreh_clip_grad_norm(clipped, 2.0), total)
    assert_near(clipped, [weight * 2 / total, grad * 2 / total], ROUNDED)


@for_seeds
def test_negative_log_likelihood(device, draw):
    scores, classes, grad = draw.values(33, 10), draw.whole(10, 33), draw.values(33)
    given, targets = tiles(scores, device), tiles(classes, device, ttnn.int32)

    def loss(reduction):
        return lambda x: F.nll_loss(x, classes, ignore_index=3, reduction=reduction)

    divisor, output, slopes = room(device, grad[:1], grad[:1], scores)
    found = ttnn.moreh_nll_loss(given, targets, "mean", divisor_tensor=divisor, output_tensor=output, ignore_index=3)
    assert_near(found, loss("mean")(scores), ROUNDED)
    assert_near(ttnn.moreh_nll_loss(given, targets, "none", ignore_index=3), loss("none")(scores))
    into = {"input_grad_tensor": slopes, "ignore_index": 3}
    found = ttnn.moreh_nll_loss_backward(targets, tiles(grad[:1], device), True, divisor_tensor=divisor, **into)
    assert_near([found], gradients(loss("mean"), grad[0], scores))
    found = ttnn.moreh_nll_loss_unreduced_backward(targets, tiles(grad, device), **into)
    assert_near([found], gradients(loss("none"), grad, scores))


@for_seeds
def test_indexing_and_creation(device, draw):
    x, index, windows = draw.values(9, 40), draw.whole(9, 5), draw.values(2, 12, 49)
    assert_near(ttnn.moreh_getitem(rows(x, device), [rows(index, device, ttnn.int32)], [0]), x[index])
    assert_near(ttnn.moreh_fold(rows(windows, device), output_size=[8, 8], kernel_size=[2, 2]), F.fold(windows, 8, 2))
    assert_near(ttnn.moreh_arange(1.0, 20.0, 1.5, device), torch.arange(1, 20, 1.5))
    assert_near(ttnn.moreh_full_like(tiles(x, device), 2.0), torch.full_like(x, 2))
