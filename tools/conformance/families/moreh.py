"""The `moreh_*` ops."""

from tools.conformance.draw import DEVICE, DRAM, L1, Draw, Json, call, config, make, tensor


def reductions(draw: Draw, x: Json) -> list[Json]:
    shape = x["tensor"]
    dim, keepdim = draw.randrange(len(shape)), draw.chance(0.6)
    kept = x | {"tensor": [1 if axis == dim else size for axis, size in enumerate(shape)]}
    along = {"dim": dim, "keepdim": keepdim}
    kinds = ("softmax", "softmin", "logsoftmax")
    return [
        call("moreh_sum", x, **along),
        call("moreh_sum", x),
        call("moreh_mean", x, **along),
        call("moreh_norm", x, draw.pick(2.0, 2.5), **along),
        call("moreh_sum_backward", kept, input=x, dim=dim, keepdim=True),
        call("moreh_mean_backward", kept, dim=dim, keepdim=True, input_grad_shape=make("Shape", shape)),
        call("moreh_norm_backward", x, kept, kept, 2.0, dim=dim, keepdim=True),
        call("moreh_cumsum", x, dim),
        call("moreh_cumsum_backward", x, dim),
        call(f"moreh_{draw.choice(kinds)}", x, dim),
        call(f"moreh_{draw.choice(kinds)}_backward", x, x, dim),
    ]


def products(draw: Draw, x: Json) -> list[Json]:
    batch, rows, depth, cols = draw.pick(1, 4), draw.side(256), draw.side(256), draw.side(256)
    a, b, c = (x | {"tensor": [batch, *sides]} for sides in ((rows, depth), (depth, cols), (rows, cols)))
    weight, bias = x | {"tensor": [cols, depth]}, x | {"tensor": [1, cols]}
    line, one = x | {"tensor": [1, 1, 1, depth]}, x | {"tensor": [1, 1, 1, 1]}
    return [
        call("moreh_matmul", a, b),
        call("moreh_bmm", a, b),
        call("moreh_linear", a, weight, bias=draw.maybe(0.5, bias)),
        call("moreh_dot", line, line),
        call("moreh_dot_backward", one, line, line, input_grad=line, other_grad=line),
        call("moreh_matmul_backward", c, a, b, input_a_grad=a, input_b_grad=b),
        call("moreh_bmm_backward", c, a, b, input_grad=a, mat2_grad=b),
        call("moreh_linear_backward", c, a, weight, bias=bias, input_grad=a, weight_grad=weight, bias_grad=bias),
    ]


def norms(draw: Draw, x: Json) -> list[Json]:
    shape = x["tensor"]
    moments, row = x | {"tensor": shape[:-1]}, x | {"tensor": [1, shape[-1]]}
    images = x | {"tensor": [2, 8, draw.side(64), draw.side(64)]}
    of_groups, channels = x | {"tensor": [1, 1, 2, 4]}, x | {"tensor": [1, 1, 1, 8]}
    gradients = {"input_grad": x, "gamma_grad": row, "beta_grad": row}
    return [
        call("moreh_layer_norm", x, 1, 1e-5, row, row, mean=draw.maybe(0.5, moments), rstd=draw.maybe(0.5, moments)),
        call("moreh_layer_norm_backward", x, x, moments, moments, 1, gamma=row, **gradients),
        call("moreh_group_norm", images, 4, 1e-5, channels, channels, are_required_outputs=[True, True, True]),
        call("moreh_group_norm_backward", images, images, of_groups, of_groups, 4, gamma=channels),
    ]


def training(draw: Draw, x: Json) -> list[Json]:
    rows, classes = draw.side(128), draw.side(128)
    scores, one, each = (x | {"tensor": shape} for shape in ([rows, classes], [1], [rows]))
    targets = tensor([rows], "int32")
    index = tensor([5], "int32", "row_major")
    return [
        call("moreh_adam", x, x, x, x, step=1),
        call("moreh_adamw", x, x, x, x, step=1),
        call("moreh_sgd", x, x, lr=0.1, momentum=draw.pick(0.0, 0.9), momentum_initialized=False),
        call("moreh_clip_grad_norm", [x, x], 1.0),
        call("moreh_nll_loss", scores, targets, "sum", output_tensor=one),
        call("moreh_nll_loss", scores, targets, "mean", divisor_tensor=one, output_tensor=one),
        call("moreh_nll_loss", scores, targets, "none"),
        call("moreh_nll_loss_backward", targets, one, False, input_grad_tensor=scores),
        call("moreh_nll_loss_unreduced_backward", targets, each, input_grad_tensor=scores),
        call("moreh_abs_pow", x, 2.5),
        call("moreh_full_like", x, 2.0),
        call("moreh_arange", 0.0, float(classes), 1.0, DEVICE, untilize_out=draw.chance(0.5)),
        call("moreh_getitem", tensor([rows, classes], layout="row_major"), [index], [0]),
        call("moreh_fold", tensor([2, 12, 49], layout="row_major"), output_size=[8, 8], kernel_size=[2, 2]),
    ]


def generate(draw: Draw) -> Json:
    dtype = draw.pick("float32", "bfloat8_b") if draw.chance(0.2) else "bfloat16"
    layout = "row_major" if dtype != "bfloat8_b" and draw.mistake(0.05) else "tile"
    x = tensor(draw.shape((2, 3, 4, 4), 1 << 18), dtype, layout, draw.pick(DRAM, DRAM, L1))
    made = draw.choice([*reductions(draw, x), *products(draw, x), *norms(draw, x), *training(draw, x)])
    if draw.chance(0.2) and not made["op"].endswith(("sgd", "bmm_backward", "linear_backward", "group_norm_backward")):
        made["kwargs"]["memory_config"] = config(L1)
    return made
